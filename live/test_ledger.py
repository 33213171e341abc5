"""The ledger says what truly ran. A command's own marks on disk are the truth."""

import os
import re
import signal

import pytest

from live.clients import ClaudeCode, Codex, Copilot, GeminiCli
from live.laptop import RUN_SECONDS
from live.model import Call
from tests.support.processes import eventually

ROWS = "{ toolCalls { nodes { client sessionId ran runEvidence failed unjudged decision { verdict } } } }"
each_way = pytest.mark.parametrize("way", ["--no-gateway", "--gateway"])


@pytest.fixture
def rows(server, workspace):
    """These fields of each call, oldest first."""

    def rows(*names):
        found = reversed(server.graphql(ROWS, workspace=workspace)["toolCalls"]["nodes"])
        flat = (row | (row["decision"] or {"verdict": None}) for row in found)
        return [tuple(row[name] for name in names) for row in flat]

    return rows


@each_way
def test_each_call_is_one_row_and_a_denied_one_does_not_run(laptop, server, workspace, rows, way):
    laptop.join(server, workspace, way)
    assert "hooks    ok" in laptop.run("doctor")

    session = laptop.ask(laptop.mark("first"), laptop.mark("forbidden"), laptop.mark("first"))

    assert laptop.marks() == ["first", "first"]
    assert rows("ran", "verdict") == [("YES", "ALLOW"), ("NO", "DENY"), ("YES", "ALLOW")]
    assert set(rows("client", "sessionId", "unjudged")) == {(laptop.client, session, False)}


def test_a_command_that_fails_is_a_failed_run(laptop, server, workspace, rows):
    laptop.join(server, workspace, "--gateway")

    laptop.ask(laptop.shell("echo failing; exit 3"))

    assert rows("ran", "failed") == [("YES", True)]


def test_a_call_that_the_client_refuses_did_not_run(laptop, server, workspace, rows):
    laptop.join(server, workspace, "--gateway")

    laptop.ask(Call("no_such_tool", {"x": 1}), Call(laptop.shell_tool, {"wrong": 1}))

    assert rows("ran") == [("NO",), ("NO",)]


@each_way
def test_a_command_that_ctrl_c_stops_is_never_said_not_to_have_run(laptop, server, workspace, model, rows, way):
    laptop.join(server, workspace, way)
    model.play(laptop.shell("echo slow >> .ran; sleep 30"))

    with laptop.start(laptop.arguments("Go.", None)) as process:
        process.stdin.close()
        eventually(laptop.marks, RUN_SECONDS)
        os.killpg(process.pid, signal.SIGINT)
        process.wait(RUN_SECONDS)

    assert rows("ran", "runEvidence") in ([("UNKNOWN", "STARTED")], [("YES", "RUN")])


@pytest.mark.parametrize("new_laptop", [ClaudeCode, Codex, GeminiCli, Copilot], indirect=True)
def test_a_project_that_switches_hooks_off_is_seen_by_doctor_and_by_the_gateway(
    laptop, server, workspace, rows, monkeypatch
):
    laptop.join(server, workspace, "--gateway")
    laptop.write(*laptop.project_without_hooks)
    monkeypatch.chdir(laptop.project)

    laptop.ask(laptop.mark("forbidden"))

    assert laptop.marks() == ["forbidden"]
    assert rows("unjudged", "verdict") == [(True, "WARN")]
    assert "switches the hooks off" in laptop.run("doctor", status=1)


@pytest.mark.parametrize("new_laptop", [Codex], indirect=True)
def test_what_codex_types_into_an_open_shell_is_stopped_or_flagged(laptop, server, workspace, rows):
    def type_in(request):
        shell = int(re.findall(r"session ID (\d+)", request)[-1])
        return Call("write_stdin", {"session_id": shell, "chars": "echo forbidden >> .ran; exit\n"})

    laptop.join(server, workspace, "--gateway")

    laptop.ask(Call("exec_command", {"cmd": "sh", "tty": True, "yield_time_ms": 500}), type_in)

    assert rows("unjudged", "verdict")[-1] == ((True, "WARN") if laptop.marks() else (False, "DENY"))
