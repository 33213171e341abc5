"""Starting each peer: on loopback, in an empty environment, with its telemetry off and the mock as its upstream."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx

from bench import usage
from bench.peers.install import installed
from tests.support.processes import free_port
from tests.support.streams import CLAUDE

START_SECONDS = 240

# Portkey has no option for its host.
_ON_LOOPBACK = """const { prototype } = require("node:net").Server;
const original = prototype.listen;
prototype.listen = function (port, ...rest) {
  return original.call(this, { port, host: "127.0.0.1" }, rest.find((given) => given instanceof Function));
};"""
# The wheel has the Rust gateway, which picks a port on loopback by itself.
_TENSORZERO = """import pathlib, signal, tensorzero.tensorzero as native
stores = dict.fromkeys(["clickhouse_url", "postgres_url", "valkey_url"])
gateway = native._start_http_gateway(config_file="gateway.toml", async_setup=False, **stores)
pathlib.Path("url").write_text(gateway.base_url)
signal.pause()"""
_TENSORZERO_CONFIG = """gateway = {{ disable_pseudonymous_usage_analytics = true, observability.enabled = false }}
[models.mock]
routing = ["mock"]
providers.mock = {{ type = "anthropic", model_name = "{model}", api_base = "{mock}/v1/" }}"""
# Phoenix's gRPC listener would bind every interface.
_PHOENIX = """from unittest import mock
from phoenix.server import grpc_server, main
if __name__ == "__main__":
    with mock.patch.object(grpc_server.GrpcServer, "__aenter__", mock.AsyncMock()):
        main.main()"""


class Peer:
    def __init__(self, name, folder, postgres=None):
        self.name, self.package, self.home, self._postgres = name, installed(name), folder / name, postgres
        self.home.mkdir(exist_ok=True)
        self.bin, self.port, self.headers = self.package / "venv" / "bin", free_port(), {}
        self.url = f"http://127.0.0.1:{self.port}"

    def write(self, name, content):
        (self.home / name).write_text(content)
        return self.home / name

    def answers(self, path):
        with suppress(httpx.TransportError):
            return httpx.get(self.url + path, trust_env=False, verify=False).is_success
        return False

    @contextmanager
    def started(self, command, env, is_ready):
        self.env = {"PATH": f"{self.bin}:{os.defpath}", "HOME": self.home, "LANG": "C.UTF-8", "DO_NOT_TRACK": 1} | env
        self.env = {name: str(value) for name, value in self.env.items()}
        log_file, began = self.home / "log", time.perf_counter()
        with log_file.open("w") as log:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.process = subprocess.Popen([*map(str, command)], env=self.env, cwd=self.home, process_group=0, **pipes)
        try:
            while not is_ready():
                if self.process.poll() is not None or time.perf_counter() - began > START_SECONDS:
                    raise RuntimeError(f"it did not start: {log_file.read_text()[-400:]}")
                time.sleep(0.05)
            self.start_seconds = time.perf_counter() - began
            yield self
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def processes(self):
        return usage.family(self.process.pid), usage.family(self._postgres.pid) if self._postgres else []

    def settle(self):
        time.sleep(1)  # for work that it defers


def portkey(folder, mock):
    peer = Peer("Portkey", folder)
    peer.headers = {"x-portkey-provider": "anthropic", "x-portkey-custom-host": f"{mock}/v1", "x-api-key": "mock"}
    script = peer.package / "node_modules/@portkey-ai/gateway/build/start-server.js"
    node = shutil.which("node"), "--require", peer.write("loopback.cjs", _ON_LOOPBACK)
    command = *node, script, f"--port={peer.port}", "--headless"
    return peer.started(command, {"NODE_ENV": "production"}, lambda: peer.answers("/"))


def tensorzero(folder, mock):
    peer = Peer("TensorZero", folder)
    peer.write("gateway.toml", _TENSORZERO_CONFIG.format(model=CLAUDE, mock=mock))
    announced = peer.write("url", "")

    def is_ready():
        peer.url = announced.read_text().rstrip("/")
        return peer.url

    return peer.started([peer.bin / "python", "-c", _TENSORZERO], {"ANTHROPIC_API_KEY": "mock"}, is_ready)


def litellm(folder, mock):
    peer, key = Peer("LiteLLM", folder), f"sk-{secrets.token_hex(20)}"
    peer.headers = {"x-api-key": key}
    model = {"model": f"anthropic/{CLAUDE}", "api_base": mock, "api_key": "mock"}
    config = {"model_list": [{"model_name": CLAUDE, "litellm_params": model}]}
    config |= {"litellm_settings": {"telemetry": False}, "general_settings": {"master_key": key}}
    local = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
    env = {f"LITELLM_LOCAL_{name}": True for name in local} | {"LITELLM_MODE": "PRODUCTION", "LITELLM_LOG": "ERROR"}
    env |= {"HF_HUB_OFFLINE": 1, "ANTHROPIC_API_BASE": mock, "ANTHROPIC_API_KEY": "mock"}
    command = [peer.bin / "litellm", "--config", peer.write("config.yaml", json.dumps(config)), "--telemetry", False]
    command += ["--host", "127.0.0.1", "--port", peer.port, "--num_workers", 1]
    return peer.started(command, env, lambda: peer.answers("/health/liveliness"))


@contextmanager
def contextforge(folder, mock, postgres):
    """With stateful sessions, its faster mode. Gives it with the mock registered."""
    peer = Peer("ContextForge", folder, postgres)
    made_up = ("JWT_SECRET_KEY", "AUTH_ENCRYPTION_SECRET", "CSRF_SECRET_KEY")
    made_up += ("PLATFORM_ADMIN_PASSWORD", "DEFAULT_USER_PASSWORD", "BASIC_AUTH_PASSWORD")
    off = ("RATE_LIMITING_ENABLED", "RATE_LIMITING_REDIS_ENABLED", "OTEL_ENABLE_OBSERVABILITY")
    off += ("MCPGATEWAY_CATALOG_ENABLED", "MCPGATEWAY_CATALOG_AUTO_HEALTH_CHECK")
    on = ("SSRF_ALLOW_LOCALHOST", "MCPGATEWAY_UI_AIRGAPPED", "USE_STATEFUL_SESSIONS")
    env = {name: f"Zz9_{secrets.token_urlsafe(36)}" for name in made_up}
    env |= dict.fromkeys(off, "false") | dict.fromkeys(on, "true")
    env |= {"HOST": "127.0.0.1", "PORT": peer.port, "APP_DOMAIN": peer.url, "CACHE_TYPE": "memory", "DB_POOL_SIZE": 60}
    env |= {"DATABASE_URL": postgres.url.replace("postgresql:", "postgresql+psycopg:")}
    env |= {"REDIS_URL": f"redis://127.0.0.1:{free_port()}"}
    command = peer.bin / "mcpgateway", "--host", "127.0.0.1", "--port", peer.port, "--no-access-log"
    with peer.started(command, env, lambda: peer.answers("/health")):
        issue = peer.bin / "python", "-m", "mcpgateway.utils.create_jwt_token", "--username", "admin@example.com"
        token = subprocess.run([*issue, "--admin"], env=peer.env, cwd=peer.home, capture_output=True, text=True).stdout
        peer.headers = {"authorization": f"Bearer {token.split()[-1]}"}
        server = {"name": "mock", "url": f"{mock}/mcp", "transport": "STREAMABLEHTTP"}
        answer = httpx.post(f"{peer.url}/gateways", json=server, headers=peer.headers, timeout=60, trust_env=False)
        if not answer.is_success:
            raise RuntimeError(f"it did not register the mock: {answer.text[:300]}")
        yield peer


def phoenix(folder, postgres):
    peer = Peer("Phoenix", folder, postgres)
    settings = {"HOST": "127.0.0.1", "PORT": peer.port, "GRPC_PORT": free_port(), "SQL_DATABASE_URL": postgres.url}
    settings |= {"TELEMETRY_ENABLED": "false", "ALLOW_EXTERNAL_RESOURCES": "false"}
    settings |= {"DISABLE_AGENT_ASSISTANT": "true", "ALLOWED_SANDBOX_PROVIDERS": "NONE"}
    command = peer.bin / "python", peer.write("launch.py", _PHOENIX), "serve"
    env = {f"PHOENIX_{name}": value for name, value in settings.items()}
    return peer.started(command, env, lambda: peer.answers("/healthz"))
