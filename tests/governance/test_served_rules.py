"""Rules on a running server: each client's answer, reloading, the hook on its own, and the API."""

import json
import re
from pathlib import Path

import pytest

from tests.support.hooks import report, shell_call
from tests.support.machine import Machine
from tests.support.processes import eventually
from tests.support.server import NOWHERE
from toolledger.laptop.spool import drain

RULES = """
[[governance.rules]]
name = "others-only"
user = "dev-2"
mode = "deny"

[[governance.rules]]
name = "elsewhere"
workspace = "elsewhere"
mode = "deny"

[[governance.rules]]
name = "no-force-push"
risk = "history-rewrite"
mode = "deny"

[[governance.rules]]
name = "ask-to-publish"
risk = "publish"
mode = "ask"
"""
ADDED = '[[governance.rules]]\nname = "no-uname"\neffect = "program"\ntarget = "uname"\nmode = "deny"\n'
PUBLISH = {"command": "npm publish"}
BOOK = "{ rulebook { configError awaitingRestart rules { name hitCount recentHits { toolUseId } } } }"
TRIAL = """query($draft: RuleDraft!) { tryRule(draft: $draft) {
    toml count stoppedAt calls { toolUseId } users { name calls } projects { name calls } } }"""


@pytest.fixture(scope="module")
def server(new_server):
    with new_server(RULES) as server:
        yield server


@pytest.fixture
def rewrite(server):
    """Puts text before the config file's own."""
    original = server.config_file.read_text()
    yield lambda text: server.config_file.write_text(text + original)
    server.config_file.write_text(original)
    eventually(
        lambda: (
            (book := server.graphql(BOOK)["rulebook"])["rules"][0]["name"] == "others-only" and not book["configError"]
        )
    )


@pytest.fixture
def machine(tmp_path, server, workspace):
    machine = Machine(tmp_path)
    machine.connect("claude-code", server, server.token(workspace=workspace))
    return machine


def verdict_in(answer):
    return answer.get("decision") or answer.get("hookSpecificOutput", {}).get("permissionDecision")


def verdict(server, command, **options):
    return verdict_in(report(server, command, "PreToolUse", **options).json())


def hook_verdict(machine, command):
    return verdict_in(machine.hook("claude-code", shell_call(command, "PreToolUse", cwd=str(machine.home))))


def point_at(machine, url):
    name = ".toolledger/connection.json"
    machine.write(name, json.loads((machine.home / name).read_text()) | {"url": url})


def pi_call(**context):
    event = {"type": "tool_call", "toolName": "bash", "toolCallId": "c", "input": PUBLISH}
    return {"event": event, "ctx": {"sessionId": "s", **context}}


@pytest.mark.parametrize(
    ("client", "payload", "expected"),
    [
        ("claude-code", shell_call("npm publish", "PreToolUse"), "ask"),
        (
            "gemini-cli",
            {"hook_event_name": "BeforeTool", "tool_name": "run_shell_command", "tool_input": PUBLISH},
            "ask",
        ),
        ("pi", pi_call(hasUI=True), "ask"),
        ("pi", pi_call(hasUI=False), "deny"),
        ("codex", shell_call("npm publish", "PreToolUse"), "deny"),
        ("claude-code", shell_call("npm publish", "PreToolUse", cursor_version="3"), "deny"),
    ],
)
def test_a_client_asks_if_it_can_and_else_denies_with_the_reason(machine, server, workspace, client, payload, expected):
    answer = machine.hook(client, payload)

    assert verdict_in(answer) == expected
    assert "ask-to-publish" in json.dumps(answer)
    assert "toolledgerRules" not in answer
    [call] = server.graphql("{ toolCalls { nodes { decision { verdict } } } }", workspace=workspace)["toolCalls"][
        "nodes"
    ]
    assert call["decision"]["verdict"] == expected.upper()


def test_an_earlier_hook_command_is_told_to_deny_since_it_would_drop_a_question(server, workspace):
    headers = server.headers(workspace=workspace) | {"x-toolledger-delivery": "n"}

    answer = server.http.post("/hooks/claude-code", json=shell_call("npm publish", "PreToolUse"), headers=headers)

    assert verdict_in(answer.json()) == "deny"


def test_a_changed_file_takes_effect_and_a_wrong_one_leaves_the_last_good(server, workspace, rewrite):
    assert verdict(server, "uname", workspace=workspace) is None

    rewrite('[retention]\nmax_body_age = "300d"\n' + ADDED)
    eventually(lambda: verdict(server, "uname", workspace=workspace) == "deny")
    assert server.graphql(BOOK)["rulebook"]["awaitingRestart"] == ["retention"]

    rewrite(ADDED.replace("program", "programme"))
    error = eventually(lambda: server.graphql(BOOK)["rulebook"]["configError"])
    assert "did you mean `program`" in error
    assert error in server.log
    assert "programme" not in server.graphql(BOOK, workspace=workspace)["rulebook"]["configError"]
    assert verdict(server, "uname", workspace=workspace) == "deny"


def test_while_the_server_is_away_the_hook_applies_its_last_rules(machine, server, workspace):
    assert hook_verdict(machine, "ls") is None
    assert not re.search("others-only|elsewhere", Path(machine.connection.spool, "rules").read_text())
    point_at(machine, NOWHERE)

    verdicts = [hook_verdict(machine, command) for command in ("git push -f", "npm publish", "echo git push -f")]

    assert verdicts == ["deny", "ask", None]
    point_at(machine, server.url)
    drain(machine.connection)
    query = "{ toolCalls(filter: {verdict: DENY}) { nodes { ran unjudged decision { policy reason } } } }"
    [call] = eventually(lambda: server.graphql(query, workspace=workspace)["toolCalls"]["nodes"])
    assert (call["ran"], call["unjudged"], call["decision"]["policy"]) == ("NO", False, "no-force-push")
    assert "server was away" in call["decision"]["reason"]


def test_the_hook_gets_changed_rules_with_its_next_answer(machine, server, workspace, rewrite):
    hook_verdict(machine, "ls")
    rewrite(ADDED)
    eventually(lambda: verdict(server, "uname", workspace=workspace))
    hook_verdict(machine, "pwd")

    point_at(machine, NOWHERE)

    assert hook_verdict(machine, "uname -a") == "deny"


def test_damaged_rules_on_disk_break_no_call(machine):
    hook_verdict(machine, "ls")
    Path(machine.connection.spool, "rules").write_text("abc\n[{")
    point_at(machine, NOWHERE)

    assert hook_verdict(machine, "git push -f") is None


def test_each_rule_has_its_workspaces_own_hits(server, workspace):
    for command in ("git push -f", "git reset --hard", "npm publish", "ls"):
        verdict(server, command, workspace=workspace)
    verdict(server, "git clean -f", workspace=f"{workspace}-2")

    rules = server.graphql(BOOK, workspace=workspace)["rulebook"]["rules"]

    assert [(rule["name"], rule["hitCount"]) for rule in rules] == [
        ("others-only", 0),
        ("no-force-push", 2),
        ("ask-to-publish", 1),
    ]
    assert {hit["toolUseId"] for hit in rules[1]["recentHits"]} == {"git push -f", "git reset --hard"}


@pytest.mark.parametrize(
    ("draft", "matches"),
    [
        ({"risk": ["privilege"]}, {"sudo id"}),
        ({"risk": ["privilege", "credential-file"]}, {"sudo id", "cat .env"}),
        ({"effect": ["host"], "target": ["*.example"]}, {"curl a.example"}),
        ({"effect": ["read"], "target": [".env*"], "project": ["*/app"]}, {"cat .env"}),
        ({"effect": ["host"]}, {"curl a.example", "curl $URL"}),
        ({"target": ["db/*"]}, {"touch db/*.sql"}),
        ({"tool": ["bash"], "user": ["nobody"]}, set()),
    ],
)
def test_a_draft_is_tried_against_the_workspaces_history(server, workspace, draft, matches):
    for command in ("sudo id", "cat .env", "curl a.example", "echo sudo a.example", "curl $URL", "touch db/*.sql"):
        report(server, command, workspace=workspace, cwd="/home/dev/app")
    report(server, "sudo ls", workspace=f"{workspace}-2", cwd="/home/dev/app")

    trial = server.graphql(TRIAL, {"draft": draft}, workspace=workspace)["tryRule"]

    assert ({call["toolUseId"] for call in trial["calls"]}, trial["count"]) == (matches, len(matches))
    assert trial["projects"] == [{"name": "/home/dev/app", "calls": len(matches)}] * bool(matches)
    assert trial["stoppedAt"] is None


def test_a_drafts_text_can_be_pasted_into_the_config_file(server, workspace, rewrite):
    draft = {"name": "pasted", "effect": ["write"], "target": ['a"\\b', "c"]}

    rewrite(server.graphql(TRIAL, {"draft": draft})["tryRule"]["toml"])

    eventually(lambda: verdict(server, """touch 'a"\\b'""", workspace=workspace) == "deny")


def test_a_wrong_draft_is_told_what_to_change(server):
    body = {"query": TRIAL, "variables": {"draft": {"risk": ["history-rewite"]}}}

    answer = server.http.post("/graphql", json=body, headers=server.headers("admin-1", "admin")).json()

    assert "did you mean `history-rewrite`" in answer["errors"][0]["message"]
