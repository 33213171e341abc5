"""`connect --managed`, under another root. live/test_managed.py has the real clients obey it."""

import json
import os
import subprocess
from functools import partial

import pytest

from tests.support.hooks import shell_call
from toolledger.laptop.connect import MANAGED_PLANNERS, changes, checkup, managed
from toolledger.laptop.hook import answering

pytestmark = pytest.mark.skipif(os.uname().sysname != "Linux", reason="the paths are Linux's")

OWN = {
    "etc/codex/requirements.toml": '# ours\nallowed_sandbox_modes = ["read-only"]\n\n[features]\napps = false\n',
    "etc/gemini-cli/settings.json": '{\n  // ours\n  "hooksConfig": {"enabled": false}\n}\n',
    "etc/cursor/hooks.json": '{"version": 1, "hooks": {"preToolUse": [{"command": "audit"}]}}\n',
    "etc/opencode/opencode.jsonc": '{"plugin": ["audit"]}\n',
}


@pytest.fixture
def root(machine):
    return machine.home / "root"


@pytest.fixture
def in_force(machine, root, monkeypatch, keyed_server):
    """As if the files under the root had been put on this machine."""
    machine.run("connect", "--managed", "--root", root, "--url", keyed_server.url)
    for module in (changes, checkup):
        monkeypatch.setattr(module, "is_managed", partial(changes.is_managed, root=root))
    monkeypatch.setattr(managed, "_SERVER_FILE", root / "etc/toolledger/server.url")
    monkeypatch.setattr(answering, "SYSTEM_HOME", str(root / "etc/toolledger"))
    monkeypatch.setattr(answering, "COPILOTS_MANAGED_HOOKS", f"{root}{answering.COPILOTS_MANAGED_HOOKS}")


def contents(root):
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}


def test_twice_is_once_and_disconnect_restores_an_organisations_own_settings(machine, root):
    for name, text in OWN.items():
        machine.write(f"root/{name}", text)

    machine.run("connect", "--managed", "--root", root)
    written = contents(root)

    assert "need no change" in machine.run("connect", "--managed", "--root", root)
    assert (contents(root), [name for name in OWN if written[name] == OWN[name]]) == (written, [])
    for client in MANAGED_PLANNERS:
        machine.run("disconnect", client, "--managed", "--root", root)
    assert contents(root) == OWN


def test_the_files_are_for_all_to_read_and_name_no_person_and_no_root(machine, connect, root):
    connect("claude-code")
    former = os.umask(0o077)
    try:
        machine.run("connect", "--managed", "--root", root)
    finally:
        os.umask(former)

    assert {path.stat().st_mode & 0o777 for path in root.rglob("*")} == {0o644, 0o755}
    assert [text for text in contents(root).values() if "eyJ" in text or str(machine.home) in text] == []
    assert subprocess.check_output([root / "etc/toolledger/bin/toolledger", "--check"]) == b"ready\n"


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--dry-run"], 0, "/etc/claude-code/managed-settings.d/toolledger.json"),
        (["--token", "t"], 2, "no token"),
        (["pi"], 1, "pi has no system-wide settings"),
        (["--url", "ledger"], 1, "must look like"),
    ],
)
def test_these_write_nothing(machine, root, arguments, status, said):
    assert said in machine.run("connect", "--managed", "--root", root, *arguments, status=status)
    assert not root.exists()


def test_an_installation_that_other_users_cannot_rely_on_is_named(machine, root, monkeypatch):
    machine.write("python", "")
    monkeypatch.setattr("sys.executable", str(machine.home / "python"))

    assert "Install the client under /usr/local" in machine.run("connect", "--managed", "--root", root, "--dry-run")


def test_one_damaged_file_stops_all(machine, root):
    machine.write("root/etc/cursor/hooks.json", "{")

    machine.run("connect", "--managed", "--root", root, status=1)

    assert list(contents(root)) == ["etc/cursor/hooks.json"]


def test_a_person_needs_no_url_and_no_trust_and_a_project_is_no_gap(machine, in_force, keyed_server, monkeypatch):
    machine.write("project/.claude/settings.json", {"disableAllHooks": True})
    monkeypatch.chdir(machine.home / "project")

    said = [machine.run("connect", client, "--token", keyed_server.token()) for client in ("claude-code", "codex")]

    assert [keyed_server.url in each and "To do" not in each for each in said] == [True, True]
    assert machine.run("doctor").count("installed for all users") >= 2


def test_whoever_has_not_signed_in_is_told_at_a_sessions_start(machine, in_force, monkeypatch):
    monkeypatch.setenv("HOME", str(machine.home))

    answer = answering.answer_for(["codex"], b'{"hook_event_name":"SessionStart"}', None)

    assert "run `toolledger connect`" in json.loads(answer)["systemMessage"]


def test_an_event_that_both_hooks_report_counts_once(machine, in_force, keyed_server, workspace, monkeypatch):
    machine.connect("gemini-cli", keyed_server, keyed_server.token(workspace=workspace))
    monkeypatch.setenv("HOME", str(machine.home))
    call = shell_call("unused", "AfterTool", tool_name="run_shell_command")
    del call["tool_use_id"]

    for second, nonce in enumerate("abcd"):
        payload = call | {"timestamp": f"2026-01-01T00:00:0{second // 2}Z"}
        answering.answer_for(["gemini-cli"], json.dumps(payload).encode(), nonce)

    assert len(keyed_server.sql("SELECT 1 FROM tool_calls WHERE workspace = $1", workspace)) == 2


def test_copilots_managed_hook_is_not_doubled_by_claude_codes(machine, in_force, keyed_server, workspace, monkeypatch):
    machine.connect("claude-code", keyed_server, keyed_server.token(workspace=workspace))
    monkeypatch.setenv("HOME", str(machine.home))
    call = {"hook_event_name": "PreToolUse", "session_id": "s-1", "tool_name": "Bash", "tool_input": {"command": "ls"}}

    for own_field in ({"timestamp": "2027-01-05T10:00:00.000Z"}, {"tool_use_id": "toolu_1"}):
        answering.answer_for(["claude-code"], json.dumps(call | own_field).encode(), None)

    heard = keyed_server.sql("SELECT client FROM tool_calls WHERE workspace = $1", workspace)
    assert [client for (client,) in heard] == ["claude-code"]
