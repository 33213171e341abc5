"""`toolledger hook`, with the server up, away and back."""

import json
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import time
from datetime import datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.hooks import shell_call
from tests.support.machine import Machine
from tests.support.processes import eventually
from toolledger.laptop.spool import Connection, Report, Spool, deliver, drain

CALLS = "{ toolCalls { edges { node { toolUseId createdAt execution { outcome } } } } }"


@pytest.fixture(scope="module")
def server(new_server):
    with new_server('[governance.tool_blocklist]\nmode = "deny"\ninputs = ["^forbidden$"]\n') as server:
        yield server


@pytest.fixture
def machine(tmp_path, server, workspace):
    """Connected as from another machine: the server cannot see its spool."""
    machine = Machine(tmp_path)
    machine.connect("gemini-cli", server, server.token(workspace=workspace))
    shutil.rmtree(server.data_dir / "connections")
    return machine


@pytest.fixture
def calls(server, workspace):
    return lambda: [edge["node"] for edge in server.graphql(CALLS, workspace=workspace)["toolCalls"]["edges"]]


@pytest.fixture
def answering():
    """Something at the server's address that gives one answer to everything."""

    class Fixed(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(self.server.body)

    def url(status, body=b"{}", host="127.0.0.1"):
        listener.status, listener.body = status, body
        return f"http://{host}:{listener.server_port}"

    with HTTPServer(("127.0.0.1", 0), Fixed) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        yield url
        listener.shutdown()


def after_tool(output="hello"):
    return {"hook_event_name": "AfterTool", "tool_name": "echo", "tool_response": {"llmContent": output}}


def report(payload=None, **fields):
    return Report("/hooks/gemini-cli", json.dumps(payload or after_tool()).encode(), **fields)


def changed(connection, **fields):
    return Connection(**{name: getattr(connection, name) for name in Connection.__slots__} | fields)


def waiting(machine):
    return Spool(machine.connection.spool).waiting()


def keep(machine, kept):
    Spool(machine.connection.spool).add(kept.sealed(machine.connection.public_key), kept.at)


def test_a_hook_answers_with_a_deny_or_nothing(machine):
    def before(text):
        return machine.hook(
            "gemini-cli", {"hook_event_name": "BeforeTool", "tool_name": "t", "tool_input": {"a": text}}
        )

    assert before("fine") == {}
    assert before("forbidden")["decision"] == "deny"


def test_a_hook_passes_no_approval_on(machine, answering):
    path = machine.home / ".toolledger" / "connection.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"url": answering(200, b'{"decision":"allow"}')}))

    assert machine.hook("gemini-cli", after_tool()) == {}


def test_a_hook_without_a_connection_says_so_and_lets_the_agent_go_on(tmp_path):
    process = Machine(tmp_path).start_hook("pi")

    answer, errors = process.communicate("{}")

    assert (process.returncode, answer) == (0, "{}\n")
    assert "toolledger connect pi" in errors


def test_a_hook_imports_nothing_that_is_slow_to_load():
    script = "import sys, toolledger.cli.hook; print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()

    assert not {"click", "msgspec", "nacl", "http", "ssl", "asyncio", "dataclasses", "subprocess"} & set(loaded)


@pytest.mark.slow
def test_hooks_outlast_a_stopped_server_sealed_and_are_counted_once_with_no_further_hook(tmp_path, start_server):
    server, machine, secret = start_server(), Machine(tmp_path), secrets.token_hex(16)
    machine.connect("gemini-cli", server, server.token())
    server.stop()

    hooks = [machine.start_hook("gemini-cli") for _ in range(6)]
    for hook in hooks:
        hook.stdin.write(json.dumps(after_tool(secret)))
        hook.stdin.flush()
    assert [hook.communicate()[0] for hook in hooks] == ["{}\n"] * 6
    assert not any(secret.encode() in path.read_bytes() for path in machine.home.rglob("*") if path.is_file())
    assert "6 report(s) wait" in machine.run("doctor", status=1)
    machine.run("disconnect", "gemini-cli")
    assert machine.settings() == {}

    server.start()
    eventually(lambda: not waiting(machine))
    assert len(server.graphql(CALLS)["toolCalls"]["edges"]) == 6


def test_the_next_hook_brings_what_waits_with_its_own_time(machine, calls):
    yesterday = time.time() - 86400
    keep(machine, report(at=yesterday))

    machine.hook("gemini-cli", {"hook_event_name": "SessionEnd"})

    eventually(lambda: not waiting(machine))
    [call] = calls()
    assert datetime.fromisoformat(call["createdAt"]).timestamp() == pytest.approx(yesterday, abs=0.01)


def test_a_report_whose_answer_was_lost_is_counted_once(machine, calls):
    sent = report()
    assert deliver(machine.connection, sent) == b"{}"
    keep(machine, sent)

    drain(machine.connection)

    assert (len(calls()), waiting(machine)) == (1, [])


@pytest.mark.parametrize("host", ["127.0.0.1", "127.1"], ids=["own client", "urllib"])
@pytest.mark.parametrize("status", [302, 401, 404, 429, 500, 503])
def test_a_report_is_kept_until_the_server_takes_it(machine, answering, calls, monkeypatch, status, host):
    monkeypatch.setenv("no_proxy", "*")
    troubled = changed(machine.connection, url=answering(status, host=host))

    assert deliver(troubled, report()) is None
    drain(troubled)
    assert len(waiting(machine)) == 1

    drain(machine.connection)
    assert (len(calls()), waiting(machine)) == (1, [])


@pytest.fixture
def strict_proxy(server):
    """In front of the server; it takes no body over 1 MiB."""

    class Strict(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            if len(body) > 2**20:
                return self.send_error(413)
            headers = {name: value for name, value in self.headers.items() if name != "host"}
            answer = server.http.post(self.path, content=body, headers=headers)
            self.send_response(answer.status_code)
            self.end_headers()
            return self.wfile.write(answer.content)

    with HTTPServer(("127.0.0.1", 0), Strict) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{listener.server_port}"
        listener.shutdown()


def test_a_report_that_a_proxy_finds_too_large_keeps_its_row_and_its_verdict(machine, strict_proxy, calls):
    connection, bulk = changed(machine.connection, url=strict_proxy), "a line of text\n" * 200_000
    ran = shell_call("ran", tool_response={"stdout": bulk})
    asked = shell_call("asked", "PreToolUse", tool_input={"command": "forbidden", "description": bulk})

    answers = [
        deliver(connection, Report("/hooks/claude-code", json.dumps(each).encode()), 60) for each in (ran, asked)
    ]

    assert [b'"deny"' in answer for answer in answers] == [False, True]
    assert {call["toolUseId"] for call in calls()} == {"ran", "asked"}


def test_a_report_that_the_server_refuses_is_counted_as_lost(machine):
    assert deliver(machine.connection, Report("/hooks/gemini-cli", b"not JSON"), 60) is None

    assert "1 were lost" in machine.run("doctor")


@pytest.mark.parametrize("verdict", [{"permission": "deny", "user_message": "No."}, {"permissionDecision": "deny"}])
def test_an_editors_form_of_a_deny_is_passed_on(machine, answering, verdict):
    saved = machine.home / ".toolledger" / "connection.json"
    saved.write_text(saved.read_text().replace(machine.connection.url, answering(200, json.dumps(verdict).encode())))

    assert machine.hook("claude-code", {"hook_event_name": "preToolUse", "cursor_version": "3.12.29"}) == verdict


def test_a_server_that_never_answers_is_not_waited_for(machine):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        connection = changed(machine.connection, url=f"http://127.0.0.1:{silent.getsockname()[1]}")

        assert deliver(connection, report(), seconds=0.05) is None

    assert len(waiting(machine)) == 1


def test_a_report_that_can_never_be_read_holds_up_no_other(machine, calls):
    Spool(machine.connection.spool).add(b"damaged", 1)
    keep(machine, Report("/hooks/gemini-cli", b"not JSON"))
    keep(machine, Report("/hooks/nobody", b"{}"))
    keep(machine, report())

    drain(machine.connection)

    assert (len(calls()), waiting(machine)) == (1, [])
    assert "3 were lost" in machine.run("doctor")


def test_one_users_reports_are_never_delivered_as_anothers(machine, server, workspace):
    first = machine.connection

    machine.connect("gemini-cli", server, server.token("dev-2", workspace=workspace))

    assert machine.connection.spool != first.spool


def test_the_spool_route_needs_a_token_that_may_record(server):
    assert server.http.post("/spool", content=b"").status_code == 401
    assert server.http.get("/spool", headers=server.headers(role="reviewer")).status_code == 403


def test_a_report_that_is_too_large_to_send_keeps_its_row_and_its_verdict(machine, server, workspace):
    too_much = "a line\n" * (10 * 2**20)
    before = {"hook_event_name": "BeforeTool", "tool_name": "echo", "tool_input": {"text": f"{too_much}forbidden"}}

    machine.hook("gemini-cli", after_tool(too_much))
    machine.hook("gemini-cli", before)
    drain(machine.connection)

    query = "{ toolCalls { nodes { inputMissing decision { policy } artifact { bodyMissing } } } }"
    assert server.graphql(query, workspace=workspace)["toolCalls"]["nodes"] == [
        {"inputMissing": "TOO_LARGE", "decision": {"policy": "tool_blocklist"}, "artifact": None},
        {"inputMissing": None, "decision": None, "artifact": {"bodyMissing": "TOO_LARGE"}},
    ]
