"""The real Caddy with deploy/Caddyfile, in front of two real nodes. Only the addresses differ."""

import subprocess
import threading
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from tests.support.hooks import shell_call
from tests.support.processes import eventually, free_port, is_listening
from tests.support.provider import HANG
from tests.support.streams import anthropic_stream, request_to
from tests.support.tail import live_tail
from tests.support.upstreams import Upstreams
from toolledger.store import programs

pytestmark = pytest.mark.slow

DEPLOY = Path(__file__).parents[2] / "deploy"
FRAMES = anthropic_stream("On it.", ("toolu_1", "Bash", "{}"))


@pytest.fixture(scope="module")
def stack(new_server, databases, redis_url, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("proxy"), free_port()
    url, log = f"http://localhost:{port}", folder / "log"
    with Upstreams() as upstreams:
        config = (DEPLOY / "toolledger.toml").read_text() + upstreams.config
        options = {"database_url": databases.migrated(), "arguments": ["--redis-url", redis_url, "--public-url", url]}

        def node():
            return new_server(config, port=free_port(), env=upstreams.env, **options)

        with node() as first, node() as second, log.open("w") as output:
            text = (DEPLOY / "Caddyfile").read_text().replace("admin off", "admin off\n\tdefault_bind 127.0.0.1")
            text = text.replace("node-1:8787", f"127.0.0.1:{first.port}").replace(
                "node-2:8787", f"127.0.0.1:{second.port}"
            )
            (folder / "Caddyfile").write_text(text.replace("\n:8787", f"\n:{port}"))
            command = [programs.bin_dir("caddy") / "caddy", "run", "--config", folder / "Caddyfile"]
            with (
                subprocess.Popen(command, env={"HOME": str(folder)}, stderr=output) as proxy,
                httpx.Client(base_url=url, headers=first.headers(), timeout=60, trust_env=False) as http,
            ):
                try:
                    eventually(lambda: proxy.poll() or is_listening(port))
                    assert proxy.poll() is None, log.read_text()
                    yield SimpleNamespace(url=url, http=http, nodes=(first, second), model=upstreams.model, log=log)
                finally:
                    proxy.kill()


def ask_model(stack):
    path, body = request_to("anthropic", stream=True)
    return stack.http.stream("POST", path, json=body)


def test_a_stream_is_passed_on_before_it_ends(stack):
    may_end = threading.Event()
    stack.model.stream(FRAMES[0], may_end, *FRAMES[1:])

    with ask_model(stack) as response:
        chunks = response.iter_bytes()
        assert next(chunks) == FRAMES[0]
        may_end.set()
        assert b"".join(chunks) == b"".join(FRAMES[1:])


def test_a_client_that_hangs_up_ends_its_request_to_the_provider(stack):
    stack.model.stream(FRAMES[0], HANG)

    with ask_model(stack) as response:
        next(response.iter_bytes())

    assert stack.model.received[-1].closed.wait(60)


def test_a_websocket_sees_the_calls_of_both_nodes(stack):
    with live_tail(stack.url, stack.nodes[0].headers(role="reviewer")) as next_burst:
        for call_id in ("one", "other"):
            stack.http.post("/hooks/claude-code", json=shell_call(call_id)).raise_for_status()
            eventually(lambda call_id=call_id: call_id in next_burst())

    for node in stack.nodes:
        assert 'route="/hooks/",status="200"' in node.http.get("/metrics", headers=node.headers(role="admin")).text


def test_one_clients_mcp_requests_are_spread_over_the_nodes(stack):
    for number in range(4):
        stack.http.post("/mcp/rig", json={"jsonrpc": "2.0", "id": number, "method": "tools/list"}).raise_for_status()

    metrics = [node.http.get("/metrics", headers=node.headers(role="admin")).text for node in stack.nodes]
    assert all('route="/mcp/"' in text for text in metrics)


def test_a_body_of_64_mib_passes(stack):
    body = httpx.Request("POST", stack.url, json=shell_call("large")).read().ljust(64 << 20)

    assert stack.http.post("/hooks/claude-code", content=body).status_code == 200


def test_a_host_that_is_not_ours_is_refused(stack):
    assert stack.http.post("/hooks/claude-code", json=shell_call("x"), headers={"host": "x.test"}).status_code == 400


def test_one_node_is_enough_and_with_none_the_log_holds_no_credential(stack):
    token = stack.nodes[0].token()

    def status(call_id):
        where = {"params": {"key": token}, "headers": {"x-toolledger-token": token}}
        return stack.http.post("/hooks/claude-code", json=shell_call(call_id), **where).status_code

    try:
        stack.nodes[0].stop()
        assert [status(f"alone-{n}") for n in range(4)] == [200] * 4
        stack.nodes[1].stop()
        assert status("nobody") == 502
    finally:
        for node in stack.nodes:
            node.restart()

    assert "connection refused" in stack.log.read_text()
    assert token not in stack.log.read_text()
