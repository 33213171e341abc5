import json
import os
import re
import signal
import socket
from pathlib import Path

import httpx
import pytest

from tests.support.processes import eventually, is_listening
from tests.support.server import Server, toolledger
from toolledger.store.embedded import EmbeddedPostgres

pytestmark = pytest.mark.slow

EVENT = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Bash", "tool_response": "ok"}


def report(server, call_id):
    return server.http.post("/hooks/claude-code", json=EVENT | {"tool_use_id": call_id}, headers=server.headers())


def recorded(server):
    return sorted(
        node["toolUseId"] for node in server.graphql("{ toolCalls { nodes { toolUseId } } }")["toolCalls"]["nodes"]
    )


def test_the_embedded_store_outlives_kills_of_either_process_and_stops_with_the_server(tmp_path):
    with Server(tmp_path / ("a long folder, with spaces " * 5).strip()) as server:
        link = eventually(lambda: re.search(r"http://\S+code=\S+", server.log))[0]
        assert httpx.get(link, trust_env=False).status_code == 303
        report(server, "before").raise_for_status()

        server.kill()
        server.start()
        report(server, "between").raise_for_status()

        os.kill(EmbeddedPostgres(server.data_dir).pid, signal.SIGKILL)
        eventually(lambda: "starting again" in server.log and report(server, "after").status_code == 200)

        assert recorded(server) == ["after", "before", "between"]
        assert server.stop() == 0
        assert not (server.data_dir / "postgres" / "postmaster.pid").exists()


def test_a_second_start_names_the_first(server):
    second = server.cli("serve", "--port", "0")

    assert second.returncode == 1
    assert f"already running on {server.data_dir} ({server.url})" in second.stderr
    assert server.is_healthy()


def test_a_busy_port_is_named(server, tmp_path):
    second = toolledger("serve", "--data-dir", tmp_path, "--port", server.port)

    assert second.returncode == 1
    assert f"port {server.port} on 127.0.0.1 is already in use" in second.stderr


def test_a_database_that_is_away_is_named_without_its_password(tmp_path):
    password = os.urandom(8).hex()

    start = toolledger(
        "serve", "--data-dir", tmp_path, "--port", 0, "--database-url", f"postgresql://u:{password}@127.0.0.1:9/x"
    )

    assert (start.returncode, "the database is unavailable" in start.stderr) == (1, True)
    assert password not in start.stderr


def test_a_stop_lets_a_request_under_way_finish(start_server):
    server = start_server()
    body = json.dumps(EVENT | {"tool_use_id": "slow"})
    head = f"POST /hooks/claude-code HTTP/1.1\r\nhost: localhost\r\nx-api-key: {server.token()}\r\n"

    with socket.create_connection(("127.0.0.1", server.port)) as client:
        client.sendall(f"{head}expect: 100-continue\r\ncontent-length: {len(body)}\r\n\r\n".encode())
        assert client.recv(1000).startswith(b"HTTP/1.1 100")
        server.process.terminate()
        eventually(lambda: not is_listening(server.port))
        client.sendall(body.encode())

        assert client.recv(1000).startswith(b"HTTP/1.1 200")
    assert server.process.wait() == 0
    assert [row[0] for row in server.sql("SELECT tool_use_id FROM tool_calls")] == ["slow"]


def test_workers_share_metrics_are_replaced_and_end_with_their_parent(start_server):
    server = start_server(arguments=["--workers", 2, "--log-format", "json"])
    eventually(lambda: "Listening" in server.log)
    workers = [int(path.stem.rpartition("_")[2]) for path in Path(server.data_dir, "metrics").glob("histogram_*")]
    for _ in range(20):
        httpx.post(f"{server.url}/hooks/codex", trust_env=False)

    os.kill(workers[0], signal.SIGKILL)
    eventually(lambda: "starting another" in server.log and server.is_healthy())

    metrics = server.http.get("/metrics", headers=server.headers(role="admin")).text
    assert 'toolledger_http_response_seconds_count{route="/hooks/",status="401"} 20.0' in metrics
    assert {json.loads(line)["level"] for line in server.log.splitlines()} == {"info", "warning"}
    server.kill()
    eventually(lambda: not is_listening(server.port))
