"""Cursor and Copilot, played by running the commands in their settings with the payloads that they document."""

import json
import subprocess

import pytest

from tests.support.processes import eventually
from tests.support.server import NOWHERE
from toolledger.laptop.connect.hook_entries import command_of

RULES = """
[[governance.rules]]
name = "locked"
effect = "write"
target = "locked.txt"
mode = "deny"

[[governance.rules]]
name = "ask-first"
effect = "program"
target = "uname"
mode = "ask"
"""
SETTINGS = {
    "cursor": ".cursor/hooks.json",
    "copilot": ".copilot/hooks/toolledger.json",
    "claude-code": ".claude/settings.json",
}
CURSOR = {"cursor_version": "3.12.29", "conversation_id": "s1", "generation_id": "g1", "workspace_roots": ["/shop"]}
VS_CODE = {"timestamp": "2027-01-04T10:00:00.000Z", "session_id": "s1", "cwd": "/shop"}


def before(client, command):
    if client == "cursor":
        return CURSOR | {"hook_event_name": "preToolUse", "tool_name": "Shell", "tool_input": {"command": command}}
    call = {"tool_name": "run_in_terminal", "tool_input": {"command": command}, "tool_use_id": f"{command}__vscode-1"}
    return VS_CODE | {"hook_event_name": "PreToolUse"} | call


@pytest.fixture(scope="module")
def server(new_server):
    with new_server(RULES) as server:
        yield server


@pytest.fixture
def connect(machine, server, workspace):
    return lambda client: machine.connect(client, server, server.token(workspace=workspace))


def run_hook(machine, client, event, payload):
    [entry] = machine.setting(SETTINGS[client], "hooks", event)
    sent = payload if isinstance(payload, str) else json.dumps(payload)
    done = subprocess.run(command_of(entry), shell=True, input=sent, env=machine.env, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "{}")


@pytest.mark.parametrize(
    ("client", "prompt_event", "prompt"),
    [
        ("cursor", "beforeSubmitPrompt", CURSOR | {"hook_event_name": "beforeSubmitPrompt", "prompt": "Go."}),
        ("copilot", "userPromptSubmitted", VS_CODE | {"hook_event_name": "UserPromptSubmit", "prompt": "Go."}),
    ],
)
def test_an_editor_that_runs_its_own_hooks_and_claude_codes_counts_once(
    machine, connect, server, workspace, client, prompt_event, prompt
):
    connect(client)
    connect("claude-code")

    run_hook(machine, client, prompt_event, prompt)
    run_hook(machine, "claude-code", "UserPromptSubmit", prompt)
    for command in ("ls", "pwd"):
        run_hook(machine, client, "preToolUse", before(client, command))
        run_hook(machine, "claude-code", "PreToolUse", before(client, command))

    def prompts():
        return server.sql("SELECT FROM plugin_usage_events WHERE workspace = $1 AND kind = 'prompt'", workspace)

    calls = server.graphql("{ toolCalls { nodes { client sightings { vantage } } } }", workspace=workspace)
    assert calls["toolCalls"]["nodes"] == [{"client": client, "sightings": [{"vantage": "HOOK"}]}] * 2
    assert len(eventually(prompts)) == 1


@pytest.mark.parametrize(
    ("client", "field", "asked"), [("cursor", "permission", "deny"), ("copilot", "permissionDecision", "ask")]
)
@pytest.mark.parametrize("server_is_away", [False, True])
def test_rules_deny_and_ask_in_the_editors_own_words(machine, connect, client, field, asked, server_is_away):
    connect(client)
    assert run_hook(machine, client, "preToolUse", before(client, "ls")) == {}
    if server_is_away:
        machine.write(".toolledger/connection.json", machine.setting(".toolledger/connection.json") | {"url": NOWHERE})

    assert run_hook(machine, client, "preToolUse", before(client, "touch locked.txt"))[field] == "deny"
    assert run_hook(machine, client, "preToolUse", before(client, "uname"))[field] == asked


@pytest.mark.parametrize("client", ["cursor", "copilot"])
def test_a_hook_succeeds_with_a_bad_payload_and_without_its_program(machine, connect, client):
    connect(client)
    assert run_hook(machine, client, "preToolUse", "not JSON") == {}

    settings = machine.home / SETTINGS[client]
    settings.write_text(settings.read_text().replace("/toolledger", "/gone"))
    assert run_hook(machine, client, "preToolUse", before(client, "touch locked.txt")) == {}


def test_disconnect_leaves_the_version_that_the_users_later_hooks_need(machine, connect):
    connect("cursor")
    settings = machine.setting(SETTINGS["cursor"])
    settings["hooks"]["stop"] = [{"command": "say done"}]
    machine.write(SETTINGS["cursor"], settings)
    assert "hooks    ok" in machine.run("doctor")

    machine.run("disconnect", "cursor")

    assert machine.setting(SETTINGS["cursor"]) == {"version": 1, "hooks": {"stop": [{"command": "say done"}]}}


@pytest.mark.parametrize("clients", [["claude-code"], ["claude-code", "copilot"]])
def test_copilots_cli_is_heard_through_claude_codes_hook_only_while_it_lacks_its_own(
    machine, keyed_server, workspace, clients
):
    for client in clients:
        machine.connect(client, keyed_server, keyed_server.token(workspace=workspace))
    call = {"hook_event_name": "PreToolUse", "session_id": "s-1", "tool_name": "Bash"}
    call["tool_input"] = {"command": "ls", "timestamp": 1}

    machine.hook("claude-code", call | {"timestamp": "2027-01-05T10:00:00.000Z"})
    machine.hook("claude-code", call | {"tool_use_id": "toolu_1", "permission_mode": "default"})

    heard = keyed_server.sql("SELECT client FROM tool_calls WHERE workspace = $1 ORDER BY id", workspace)
    assert [client for (client,) in heard] == (["claude-code"] if "copilot" in clients else ["copilot", "claude-code"])
