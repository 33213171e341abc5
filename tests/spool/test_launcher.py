"""The hook command that `connect` installs, and the relay behind it."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.hooks import shell_call
from tests.support.machine import Machine
from tests.support.processes import eventually
from toolledger.laptop.connect.changes import connecting
from toolledger.laptop.connect.server import Server
from toolledger.laptop.spool import Spool, drain

STOP = {"hook_event_name": "Stop", "session_id": "s"}


@pytest.fixture(scope="module")
def server(new_server):
    with new_server('[governance.tool_blocklist]\nmode = "deny"\ninputs = ["^forbidden$"]\n') as server:
        yield server


@pytest.fixture
def machine(tmp_path, server, workspace):
    machine = Machine(tmp_path / "a home")
    machine.connect("claude-code", server, server.token(workspace=workspace))
    yield machine
    machine.stop_relays()


@pytest.fixture
def relay(machine):
    machine.installed_hook({"hook_event_name": "SessionStart", "session_id": "s"})
    return eventually(machine.relays)[0]


@pytest.fixture
def calls(server, workspace):
    query = "{ toolCalls { nodes { toolUseId } } }"
    return lambda: sorted(c["toolUseId"] for c in server.graphql(query, workspace=workspace)["toolCalls"]["nodes"])


@pytest.fixture
def held(machine):
    """A server that takes reports and answers none, until the test ends."""
    arrived, released = threading.Event(), threading.Event()

    class Holding(BaseHTTPRequestHandler):
        def do_POST(self):
            arrived.set()
            released.wait()

    saved, real = machine.home / ".toolledger/connection.json", machine.connection
    with ThreadingHTTPServer(("127.0.0.1", 0), Holding) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        saved.write_text(saved.read_text().replace(real.url, f"http://127.0.0.1:{listener.server_port}"))
        yield arrived, real
        released.set()
        listener.shutdown()


def is_denied(answer):
    return answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_the_verdict_is_the_same_before_a_relay_runs_and_through_it(machine, calls):
    forbidden = {"tool_input": {"command": "forbidden"}}
    assert is_denied(machine.installed_hook(shell_call("first", "PreToolUse", **forbidden)))
    eventually(machine.relays)

    assert is_denied(machine.installed_hook(shell_call("second", "PreToolUse", **forbidden)))
    assert machine.installed_hook(shell_call("third", "PreToolUse")) == {}
    assert calls() == ["first", "second", "third"]


def test_with_a_relay_a_hook_imports_next_to_nothing(machine, relay):
    command = [sys.executable, "-IS", "-Ximporttime", machine.home / ".toolledger/bin/toolledger", "hook", "codex"]

    ran = subprocess.run(command, input=json.dumps(STOP), env=machine.env, capture_output=True, text=True)

    imported = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "toolledger.laptop.hook.entry" in imported
    assert not {"os", "re", "json", "socket", "site"} & imported


def test_by_the_end_of_a_turn_all_its_results_are_committed(machine, relay, calls):
    names = [f"call-{number:02}" for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: machine.installed_hook(shell_call(name, tool_response="text " * 40_000)), names))

    machine.installed_hook(STOP)

    assert calls() == names


def test_a_result_does_not_wait_for_the_server_and_outlasts_the_relays_end(machine, relay, held, calls):
    arrived, real = held

    assert machine.installed_hook(shell_call("kept")) == {}
    assert arrived.wait(60)
    machine.stop_relays()

    assert len(Spool(real.spool).waiting()) == 1
    drain(real)
    assert calls() == ["kept"]


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP])
def test_a_relay_that_is_dead_or_stuck_costs_no_verdict_and_no_report(machine, relay, calls, blow):
    relay.send_signal(blow)

    answer = machine.installed_hook(shell_call("judged", "PreToolUse", tool_input={"command": "forbidden"}))

    if blow == signal.SIGSTOP:
        relay.resume()
    assert is_denied(answer)
    assert calls() == ["judged"]
    assert eventually(machine.relays)


def test_a_hook_with_another_proxy_gets_a_relay_of_its_own(machine, relay):
    machine.env["no_proxy"] = "*"

    machine.installed_hook(STOP)

    assert eventually(lambda: len(machine.relays()) == 2)


@pytest.mark.parametrize("tail", ["< /dev/null", "<&-", "--what ever", ">&-", "2>&- <&-"])
def test_a_hook_exits_with_0_whatever_it_is_given(machine, tail):
    ran = subprocess.run(f"{machine.hook_command()} {tail}", shell=True, env=machine.env, input=b"\xff{")

    assert ran.returncode == 0


def test_a_hook_lets_the_agent_go_on_once_toolledger_is_uninstalled(machine):
    launcher = machine.home / ".toolledger/bin/toolledger"
    launcher.write_text(launcher.read_text().replace("append('", "append('/gone").replace("execv('", "execv('/gone"))

    assert machine.installed_hook(STOP) == {}
    assert "hooks    broken" in machine.run("doctor", status=1)


def test_python_may_lie_in_a_folder_with_a_space(machine, server, workspace, monkeypatch, calls):
    (machine.home / "my env").symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(machine.home / "my env/bin/python"))
    machine.connect("claude-code", server, server.token(workspace=workspace))

    machine.installed_hook(shell_call("spaced"))

    assert calls() == ["spaced"]


def test_hooks_that_run_the_program_itself_are_still_sound(machine, monkeypatch):
    monkeypatch.setattr(os, "environ", machine.env)
    saved = Server.saved()
    connecting("claude-code", saved, gateway=False, tap=False, launcher=False)[1].save(saved)
    monkeypatch.undo()

    assert ".toolledger" not in machine.hook_command()
    assert "hooks    ok" in machine.run("doctor")


def test_a_relay_ends_with_its_folder(machine, relay):
    next(machine.home.glob(".toolledger/relays/*/door")).unlink()

    assert eventually(lambda: not machine.is_alive(relay))
