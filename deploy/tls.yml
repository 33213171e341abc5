# Serves https://$TLS_HOST with a certificate that the proxy fetches by itself. See docs/guides/roll-out-to-a-team.md.
services:
  proxy:
    ports: ["80:80", "443:443"]
    environment:
      TLS_HOST: ${TLS_HOST:?set it in .env to this machine's public name}
