"""From a client's hook or transcript in a real repository to `calls`, `blame` and our MCP server."""

import json
import os
import subprocess

import pytest

from tests.places.doings import NOTES, PROJECT, ago, shell
from tests.places.test_repository import URL, git, new_repository
from tests.support.hooks import shell_call
from tests.support.machine import Machine
from tests.support.server import TOOLLEDGER, environment
from tests.support.transcripts import lines
from toolledger.common.places import Place
from toolledger.common.sightings import Outcome, Refusal
from toolledger.record.followers.rollup.job import catch_up

WHERE = "project cwd branch machine"
AT = "2026-09-01T10:00:00Z"


@pytest.fixture
def app(tmp_path):
    return new_repository(tmp_path / "app")


@pytest.fixture
def machine(tmp_path, server, workspace):
    machine = Machine(tmp_path / "home")
    machine.connect("claude-code", server, server.token(workspace=workspace))
    return machine


@pytest.fixture
def reviewer(server, workspace):
    return "--url", server.url, "--token", server.token("reviewer-1", "reviewer", workspace)


@pytest.fixture
def review(tmp_path, reviewer):
    return lambda *arguments, **expected: Machine(tmp_path).run(*arguments, *reviewer, **expected)


@pytest.mark.parametrize(
    ("client", "event", "payload"),
    [
        ("claude-code", "PostToolUse", shell_call("ls")),
        ("codex", "PostToolUse", shell_call("ls")),
        ("gemini-cli", "BeforeTool", shell_call("ls", "BeforeTool", tool_name="run_shell_command")),
        ("opencode", "tool.execute.before", {"input": {"tool": "bash", "callID": "c"}, "output": {"args": {}}}),
        ("pi", "tool_call", {"event": {"type": "tool_call", "toolName": "bash", "toolCallId": "c", "input": {}}}),
    ],
)
def test_the_hook_command_reports_the_repository_of_its_folder(here, machine, app, client, event, payload):
    machine.hook(client, payload | {"cwd": f"{app}/src"}, "--event", event)

    assert here.calls(WHERE) == [
        {"project": PROJECT, "cwd": f"{app}/src", "branch": "feature/x", "machine": os.uname().nodename}
    ]


def claude_code_transcript(cwd):
    call = {"type": "tool_use", "id": "toolu_01AAAAAAAAAAAAAAAAAAAAAA", "name": "Bash", "input": {"command": "ls"}}
    record = {"type": "assistant", "sessionId": "s", "uuid": "u", "timestamp": AT, "message": {"content": [call]}}
    return lines(record | ({"cwd": str(cwd), "gitBranch": "then"} if cwd else {})).decode()


def test_an_import_takes_the_branch_of_the_time_and_adds_places_to_an_earlier_import(here, machine, app):
    for cwd, where in ((None, [None] * 4), (app, [PROJECT, str(app), "then", os.uname().nodename])):
        machine.write(".claude/projects/app/s.jsonl", claude_code_transcript(cwd))
        machine.run("import")

        assert [list(call.values()) for call in here.calls(WHERE)] == [where]


def test_codex_names_its_repository_even_where_the_folder_is_gone(here, machine):
    head = {"id": "thread", "cwd": "/gone/app", "git": {"branch": "then", "repository_url": URL}}
    call = {"type": "function_call", "name": "shell", "call_id": "c", "arguments": '{"command": ["touch", "a"]}'}
    records = [("session_meta", head), ("turn_context", {"cwd": "/gone/app/web"}), ("response_item", call)]
    machine.write("copied.jsonl", lines(*({"timestamp": AT, "type": k, "payload": v} for k, v in records)).decode())

    machine.run("import", machine.home / "copied.jsonl")

    assert here.calls(WHERE) == [{"project": PROJECT, "cwd": "/gone/app/web", "branch": "then", "machine": None}]


def test_blame_finds_a_files_changes_in_every_worktree_with_their_prompts(machine, app, reviewer, tmp_path):
    git(app, "worktree", "add", "-b", "other", tree := tmp_path / "tree")
    for folder, prompt, event in (
        (app, "Add a tax", "PostToolUse"),
        (tree, "Drop\x1b[2J it", "PostToolUse"),
        (app, "Fail", "PostToolUseFailure"),
    ):
        session = {"session_id": prompt, "cwd": str(folder)}
        machine.hook("claude-code", session | {"hook_event_name": "UserPromptSubmit", "prompt": prompt})
        machine.hook("claude-code", shell_call(prompt, event, tool_input={"command": "echo 1 > src/tax.py"}) | session)

    text = machine.run("blame", app / "src/tax.py", *reviewer)
    listed = machine.run("blame", "src/tax.py", "--project", PROJECT, "-o", "json", *reviewer).splitlines()

    assert text.index(f"{PROJECT} on other") < text.index("Prompt: Drop\\x1b[2J it") < text.index("Prompt: Add a tax")
    assert "Fail" not in text
    assert [json.loads(line)["branch"] for line in listed] == ["other", "feature/x"]
    assert "No recorded call changed" in machine.run("blame", app / "src/other.py", *reviewer)


def mcp_calls(here, **arguments):
    call = {"name": "list_tool_calls", "arguments": arguments}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    result = here.server.http.post("/mcp/toolledger", json=message, headers=here.headers()).json()["result"]
    return result["structuredContent"]["items"]


def test_calls_and_the_mcp_server_take_the_consoles_filters(here, tmp_path, reviewer):
    for command in ("touch a", "git push -f", "curl https://a.example"):
        here.hook(tool_input={"command": command}, cwd="/app", toolledger_place={"root": "/app", "remote": PROJECT})
    fetch, push, _ = here.ids()
    run = Machine(tmp_path).run

    def ids(*arguments):
        return [json.loads(line)["id"] for line in run("calls", "-o", "json", *arguments, *reviewer).splitlines()]

    def through_mcp(**arguments):
        return [call["input"] for call in mcp_calls(here, **arguments)]

    assert ids("--project", PROJECT, "--since", "1h", "-n", "2") == [push, fetch]
    assert ids("--risk", "any") == ids("--risk", "history-rewrite", "--ran", "yes") == [push]
    assert ids("--effect", "host", "--target", "*.example") == ids("--where", "effect.kind=HOST") == [fetch]
    assert "[history-rewrite] git push -f" in run("calls", *reviewer)
    assert "ISO 8601" in run("calls", "--since", "lately", *reviewer, status=2)
    assert "colour" in run("calls", "--where", "colour=red", *reviewer, status=1)
    assert through_mcp(risk="any") == ["git push -f"]
    assert through_mcp(effect="host", target="*.example") == ["curl https://a.example"]
    assert through_mcp(project=PROJECT, file="a") == ["touch a"]


async def test_a_send_after_a_secret_is_marked_in_calls_the_export_and_the_mcp_server(here, review):
    post = "curl -d text https://a.example"
    read, _ = await here.record(shell("cat .env", at=ago(minutes=2)), shell(post))

    assert f"[secret-then-send] {post}" in review("calls", "--risk", "any")
    assert json.loads(review("export").splitlines()[0])["sentAfterSecretId"] == read
    assert [call["risks"] for call in mcp_calls(here, risk="any")] == ["secret-then-send", "credential-file"]


async def test_a_project_may_be_named_by_its_end_unless_several_share_it(here, review):
    await here.record(
        shell("touch a"),
        shell("touch b", Place(cwd="/fork", root="/fork", remote="github.com/fork/app"), session_id="fork"),
        shell("touch c", NOTES, session_id="notes"),
    )
    await catch_up(here.services.database)

    assert review("calls", "--project", "notes").endswith("touch c\n")
    assert "touch a" in review("blame", "a", "--project", "acme/app")
    assert f"{PROJECT}, github.com/fork/app" in review("usage", "--project", "app", status=1)
    assert [call["input"] for call in mcp_calls(here, project="fork/app")] == ["touch b"]


async def test_blame_lists_the_deletion_of_a_files_folder(here, review):
    await here.record(shell("mkdir src; rm old"), shell("rm -r src"))

    for arguments in (["src/deep/a.py", "--project", PROJECT], ["/home/dev/app/src/deep/a.py"]):
        listed = review("blame", *arguments, "-o", "json").splitlines()
        assert [json.loads(line)["inputSummary"] for line in listed] == ["rm -r src"]


async def test_a_refused_call_is_listed_as_not_run_in_aligned_columns(here, review):
    refused = shell("rm -r /srv", outcome=Outcome.FAILED)
    refused.refuse(Refusal.BAD_INPUT)
    await here.record(refused, user="a-long-user-name")
    await here.record(shell("ls"))

    first, second = review("calls").splitlines()

    assert first.index("not run") == second.index("ran")


def test_following_prints_what_is_there_and_then_what_arrives(here, reviewer):
    here.hook(tool_input={"command": "git push -f"})
    command = [*TOOLLEDGER, "calls", "--follow", "--risk", "any", *reviewer]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, text=True) as following:
        try:
            first = following.stdout.readline()
            here.hook(tool_input={"command": "ls"})
            here.hook(tool_input={"command": "sudo ls"})
            second = following.stdout.readline()
        finally:
            following.terminate()

    assert first.endswith("[history-rewrite] git push -f\n")
    assert second.endswith("[privilege] sudo ls\n")
