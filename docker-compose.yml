# Two nodes behind a proxy, on one PostgreSQL and one Redis. See docs/guides/roll-out-to-a-team.md.
name: toolledger

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]

x-node: &node
  <<: *service
  build: .
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  stop_grace_period: 45s # longer than server.stop_grace_seconds
  env_file: [{ path: .env, required: false }] # providers' keys and the OIDC secret
  environment:
    TOOLLEDGER_CONFIG: /etc/toolledger.toml
    TOOLLEDGER_PUBLIC_URL: ${TOOLLEDGER_PUBLIC_URL:-http://localhost:8787}
    TOOLLEDGER_DATABASE_URL: postgresql://toolledger@postgres/toolledger
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/guides/roll-out-to-a-team.md shows}
    TOOLLEDGER_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env, as docs/guides/roll-out-to-a-team.md shows}@redis
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }

services:
  proxy:
    <<: *service
    image: caddy:2-alpine
    ports: ["${LISTEN_ADDRESS:-127.0.0.1}:8787:8787"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - proxy:/data
    stop_grace_period: 45s
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8787/healthz"]
      interval: 10s
    depends_on:
      node-1: { condition: service_healthy }
      node-2: { condition: service_healthy }

  node-1:
    <<: *node
    volumes: [./deploy/toolledger.toml:/etc/toolledger.toml:ro, node-1:/data]

  node-2:
    <<: *node
    volumes: [./deploy/toolledger.toml:/etc/toolledger.toml:ro, node-2:/data]

  postgres:
    <<: *service
    image: postgres:18
    command:
      - postgres
      - --max_connections=200
      - --shared_buffers=1GB
      - --max_wal_size=4GB
      - --wal_compression=lz4
      - --default_toast_compression=lz4
      - --random_page_cost=1.1
      - --log_error_verbosity=terse # with the next: no statement or value reaches the log
      - --log_min_error_statement=panic
    shm_size: 256mb
    environment:
      POSTGRES_USER: toolledger
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/guides/roll-out-to-a-team.md shows}
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8
    volumes: [postgres:/var/lib/postgresql]
    stop_grace_period: 1m
    healthcheck:
      # Over TCP, as the server that first sets the database up listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=toolledger]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:8-alpine
    # It holds the only copy of nothing, so it saves nothing.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env, as docs/guides/roll-out-to-a-team.md shows}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env, as docs/guides/roll-out-to-a-team.md shows}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

volumes:
  proxy:
  node-1:
  node-2:
  postgres:
