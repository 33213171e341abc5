"""`connect` with no name."""

import os
import pty
import subprocess

import pytest

from tests.support.server import TOOLLEDGER
from toolledger.laptop.connect import PLANNERS

TRACES = {
    "claude-code": ("claude", ".claude/history.jsonl"),
    "codex": ("codex", ".codex/version.json"),
    "opencode": ("opencode", ".config/opencode/package.json"),
    "gemini-cli": ("gemini", ".gemini/installation_id"),
    "pi": ("pi", ".pi/agent/sessions/project/1.jsonl"),
    "copilot": ("copilot", ".copilot/logs/1.log"),
    "cursor": ("cursor-agent", ".cursor/argv.json"),
}


@pytest.fixture
def arguments(machine, keyed_server):
    machine.env["PATH"] = str(machine.home / "bin")
    return ["connect", "--url", keyed_server.url, "--token", keyed_server.token()]


def install(machine, *clients):
    for client in clients:
        machine.write(f"bin/{TRACES[client][0]}", "")
        (machine.home / "bin" / TRACES[client][0]).chmod(0o755)


def connected(machine):
    return {path.stem for path in machine.home.glob(".toolledger/clients/*.json")}


@pytest.mark.parametrize("client", PLANNERS)
@pytest.mark.parametrize("by_program", [True, False])
def test_a_client_is_found_by_its_program_or_its_files(machine, arguments, client, by_program):
    install(machine, client) if by_program else machine.write(TRACES[client][1], "{}")

    machine.run(*arguments)

    assert connected(machine) == {client}


def test_what_disconnect_leaves_is_no_client(machine, arguments):
    machine.run(*arguments, "copilot")
    machine.run("disconnect", "copilot")

    assert "no client was found" in machine.run(*arguments, status=1)


def test_one_clients_damaged_settings_do_not_stop_the_others(machine, arguments):
    install(machine, "codex", "pi")
    machine.write(".claude/settings.json", "{")

    assert "could not connect claude-code" in machine.run(*arguments, status=1)
    assert connected(machine) == {"codex", "pi"}


def test_in_a_terminal_each_can_be_declined_and_doctor_names_it(machine, arguments):
    install(machine, "claude-code", "pi")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"n\n\n")

    subprocess.run([*TOOLLEDGER, *arguments], stdin=terminal, env=machine.env, check=True, capture_output=True)

    os.close(keyboard), os.close(terminal)
    assert connected(machine) == {"pi"}
    assert "not recorded; run `toolledger connect claude-code`" in machine.run("doctor")
