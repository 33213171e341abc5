"""Copilot CLI's, Gemini CLI's, OpenCode's and Pi's history, in today's formats and in older ones."""

import hashlib
import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from tests.support import usage
from tests.support.histories import HOMES, found_in, restore, write_opencode
from tests.support.machine import Machine
from tests.support.usage import as_lines, stamp
from toolledger.laptop import transcripts

RAN, FAILED, DENIED = ("run", "succeeded"), ("run", "failed"), ("denied", "cancelled")
FIRST_TURNS = [
    RAN,
    FAILED,
    DENIED,
    ("unknown_tool", "failed"),
    ("bad_input", "failed"),
    RAN,
    RAN,
    RAN,
    FAILED,
    RAN,
    FAILED,
]
each_client = pytest.mark.parametrize("client", HOMES)


@pytest.fixture
def disk(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    return Machine(tmp_path)


def endings(found):
    return [(call.refusal or call.kind, call.outcome) for call in found.calls]


@each_client
def test_each_call_ends_as_it_really_did(client, disk):
    disk.write(".config/opencode/opencode.jsonc", '{"mcp": {"shop": {}}} // mine')
    found = found_in(restore(client, disk.home))

    # OpenCode keeps a plugin's reason like a tool's error.
    assert endings(found)[:11] == [FAILED if (client, one) == ("opencode", DENIED) else one for one in FIRST_TURNS]
    assert endings(found)[-1] == ("start", "unknown")
    assert [call.tool.name for call in found.calls if call.tool.server == "shop"] == ["echo", "fail"]
    assert {event.place.cwd for event in found.events} == {"/home/dev/project"}
    assert found.faults == []
    assert {request.tokens for request in found.requests} == {1120}


@pytest.mark.parametrize("client", ["copilot", "gemini-cli", "opencode"])
def test_a_sub_agent_is_named_by_its_call_and_its_task_is_no_prompt(client, disk):
    found = found_in(restore(client, disk.home))

    [spawned] = [call.spawned_agent_id for call in found.calls if call.spawned_agent_id]
    [inside] = [call for call in found.calls if "echo inside" in str(call.tool.input)]
    assert (inside.agent_id or inside.session_id) == spawned
    assert ("notice", "Look around.") in found.said


@pytest.mark.parametrize("client", ["copilot", "pi"])
def test_a_damaged_first_line_costs_no_call(client, disk):
    folder = restore(client, disk.home)
    whole = [(call.call_id, call.session_id) for call in found_in(folder).calls]
    largest = max((path for path in folder.rglob("*.jsonl") if "parentSession" not in path.read_text()), key=size_of)
    largest.write_text(largest.read_text()[20:])

    found = found_in(folder)

    assert ([(call.call_id, call.session_id) for call in found.calls], len(found.faults)) == (whole, 1)


def size_of(path):
    return path.stat().st_size


@pytest.mark.parametrize(
    ("client", "variable", "below"),
    [
        ("copilot", "COPILOT_HOME", ".copilot"),
        ("copilot", "XDG_STATE_HOME", ""),
        ("gemini-cli", "GEMINI_CLI_HOME", ""),
        ("opencode", "XDG_DATA_HOME", ".local/share"),
        ("pi", "PI_CODING_AGENT_DIR", ".pi/agent"),
        ("pi", "PI_CODING_AGENT_SESSION_DIR", ".pi/agent/sessions"),
    ],
)
def test_a_clients_own_variable_leads_to_its_history(client, variable, below, tmp_path):
    calls = found_in(restore(client, tmp_path / "moved")).calls
    places = transcripts.usual_places(tmp_path / "home", {variable: str(tmp_path / "moved" / below)})
    assert found_in(*places).calls == calls != []


def test_a_database_and_a_folder_of_the_users_choice_are_found(disk):
    (restore("opencode", disk.home) / "opencode.db").rename(disk.home / HOMES["opencode"] / "work.db")
    (restore("pi", disk.home) / "sessions").rename(disk.home / "kept")
    disk.write(".pi/agent/settings.json", {"sessionDir": str(disk.home / "kept")})
    found = found_in(*transcripts.usual_places(disk.home, {"OPENCODE_DB": "work.db"}))
    assert {call.client for call in found.calls} == {"opencode", "pi"}


def copilot_event(seconds, kind, **data):
    return {"type": kind, "id": f"e-{seconds}", "timestamp": stamp(seconds), "data": data}


def copilot_totals(seconds, requests, **more):
    used = {"inputTokens": 1001 * requests, "outputTokens": 5, "cacheReadTokens": 900 * requests}
    metrics = {"claude-sonnet-4.5": {"requests": {"count": requests}, "usage": used}}
    return copilot_event(seconds, "session.shutdown", modelMetrics=metrics, **more)


@pytest.mark.parametrize(
    ("second", "output"), [(copilot_totals(5, 1), 10), (copilot_totals(5, 3, eventsFileSizeBytes=9), 5)]
)
def test_older_copilots_totals_count_once_and_an_answer_without_any_is_unknown(disk, second, output):
    answers = [copilot_event(seconds, "assistant.message", content="Ok.") for seconds in (1, 4, 6)]
    disk.write("session-state/s-1.jsonl", as_lines(answers[0], copilot_totals(2, 2), answers[1], second, answers[2]))

    requests = found_in(disk.home).requests

    used = [request.usage for request in requests if request.usage]
    assert (len(requests), [(one.input, one.cache_read) for one in used]) == (4, [(101, 900)] * 3)
    assert sum(one.output for one in used) == output


def test_what_a_copilot_fork_copied_stays_with_its_parent(disk):
    parent, context = "c4686cc3-56de-4a02-a20f-7261925e9487", {"cwd": "/home/dev/shop", "branch": "main"}
    context |= {"repository": "acme/shop", "repositoryHost": "github.com"}
    events = [
        copilot_event(5, "session.start", sessionId="fork", context=context),
        copilot_event(1, "user.message", content="One."),
        copilot_event(6, "session.info", message=f'Forked from "One." ({parent}) as "One. (fork)" (fork).'),
        copilot_event(7, "user.message", content="Two."),
        copilot_event(8, "skill.invoked", name="greet", trigger="user-invoked"),
        copilot_event(9, "user.message", content="Say hello.", source="skill-greet"),
        copilot_event(10, "tool.execution_complete", toolCallId="c-1", isUserRequested=True),
    ]
    disk.write("session-state/fork/events.jsonl", as_lines(*events))
    disk.write("session-state/fork/files/data.jsonl", "the agent's own")

    found = found_in(disk.home)

    told = [(event.session_id, event.skill or event.kind) for event in found.events]
    assert told == [(parent, "prompt"), ("fork", "prompt"), ("fork", "greet"), ("fork", "notice")]
    assert {(event.place.branch, event.place.remote) for event in found.events} == {("main", "github.com/acme/shop")}
    assert (found.faults, found.left_out.total()) == ([], 1)


@pytest.mark.parametrize("has_timeline", [True, False])
def test_the_first_copilots_document_is_read_until_copilot_moves_it(disk, has_timeline):
    call = {"id": "toolu_1", "function": {"name": "bash", "arguments": '{"command": "false"}'}}
    chat = [{"role": "user", "content": "Go."}, {"role": "assistant", "content": "On it.", "tool_calls": [call]}]
    chat += [{"role": "tool", "tool_call_id": "toolu_1", "content": "<exited with exit code 1>"}]
    ran = {"type": "tool_call_completed", "callId": "toolu_1", "name": "bash", "arguments": {"command": "false"}}
    items = [
        {"type": "user", "text": "Go."},
        {"type": "copilot", "text": "On it."},
        ran | {"result": {"type": "success"}},
    ]
    timeline = [item | {"timestamp": stamp(seconds)} for seconds, item in enumerate(items) if has_timeline]
    document = {"sessionId": "s-1", "startTime": stamp(0), "chatMessages": chat, "timeline": timeline}
    disk.write("history-session-state/session_s-1_1.json", document)

    found = found_in(disk.home)

    assert found.said == [("prompt", "Go."), ("reply", "On it.")]
    assert (endings(found), found.calls[0].tool.input) == ([FAILED], {"command": "false"})
    disk.write("session-state/s-1.jsonl", as_lines(copilot_event(0, "user.message", content="Go.")))
    assert found_in(disk.home).said == [("prompt", "Go.")]


def gemini_message(seconds, kind, content, **more):
    return {"id": f"m-{seconds}", "timestamp": stamp(seconds), "type": kind, "content": content} | more


def gemini_call(status, response, id="read_file-1772877601000-3fa2", **arguments):
    result = [{"functionResponse": {"id": id, "name": "read_file", "response": response}}]
    return {"id": id, "name": "read_file", "args": arguments, "status": status, "result": result}


def test_an_older_gemini_document_and_its_upgraded_copy_are_one_session_in_its_project(disk):
    head = usage.gemini_head(projectHash=hashlib.sha256(b"/home/dev/shop").hexdigest())
    call = gemini_call("success", {"output": "one"}, absolute_path="/home/dev/shop/src/a.txt")
    messages = [gemini_message(0, "user", "/model"), gemini_message(1, "user", "/home/dev is full")]
    messages += [usage.gemini_reply(2) | {"toolCalls": [call]}]
    disk.write("chats/session-1.json", head | {"messages": messages})
    alone = found_in(disk.home)
    disk.write("chats/session-1.jsonl", as_lines(head, *messages))

    assert found_in(disk.home) == alone
    assert alone.said == [("notice", "/model"), ("prompt", "/home/dev is full"), ("reply", "Ok.")]
    assert (endings(alone), len(alone.requests)) == ([RAN], 1)
    assert {event.place.cwd for event in alone.events} == {"/home/dev/shop"}


def test_a_gemini_calls_title_names_its_server(disk):
    call = gemini_call("success", {"output": "one"}) | {"displayName": "read_file (my_files MCP Server)"}
    disk.write("a.jsonl", as_lines(usage.gemini_head(), usage.gemini_reply() | {"toolCalls": [call]}))
    assert [(call.tool.server, call.tool.name) for call in found_in(disk.home).calls] == [("my_files", "read_file")]


def test_what_gemini_rewrites_for_its_model_changes_nothing(disk):
    answer = usage.gemini_reply(2) | {"toolCalls": [gemini_call("success", {"output": "whole"})]}
    masked = answer | {"toolCalls": [gemini_call("success", {"output": "masked"})]}
    copies = [gemini_message(9, "user", [{"text": "Go."}]), gemini_message(9.001, "gemini", [{"text": "Ok."}])]
    later = [{"$set": {"messages": [masked]}}, {"$rewindTo": "m-1"}, *copies]
    disk.write("a.jsonl", as_lines(usage.gemini_head(), gemini_message(1, "user", "Go."), answer, *later))

    found = found_in(disk.home)

    assert (found.said, found.left_out.total()) == ([("prompt", "Go."), ("reply", "Ok.")], 2)
    assert [call.result["content"][0]["text"] for call in found.calls] == ["whole"]


def test_an_ending_under_a_later_gemini_message_is_of_the_same_call(disk):
    asked, ended = ({"toolCalls": [gemini_call(status, {"output": "one"})]} for status in ("scheduled", "success"))
    disk.write("a.jsonl", as_lines(usage.gemini_head(), usage.gemini_reply(1) | asked, usage.gemini_reply(2) | ended))
    assert endings(found_in(disk.home)) == [RAN]


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        ("Reason: User denied execution.", DENIED),
        ("Reason: User did not allow tool call", DENIED),
        ("Reason: User cancelled operation", ("incomplete", "cancelled")),
        ("Reason: Operation cancelled by user", ("start", "unknown")),
        ("User cancelled tool execution.", ("run", "cancelled")),
    ],
)
def test_a_call_that_gemini_cancelled_ran_only_if_it_says_so(disk, error, ending):
    call = gemini_call("cancelled", {"error": f"[Operation Cancelled] {error}"})
    disk.write("a.jsonl", as_lines(usage.gemini_head(), usage.gemini_reply() | {"toolCalls": [call]}))
    assert endings(found_in(disk.home)) == [ending]


@pytest.mark.parametrize("is_first_layout", [False, True])
def test_opencodes_older_files_give_what_its_database_does(disk, is_first_layout):
    database = restore("opencode", disk.home) / "opencode.db"
    with closing(sqlite3.connect(database)) as rows:
        top = "old/storage/session" if is_first_layout else "old/storage"
        for id, parent, folder, at in rows.execute("SELECT * FROM session"):
            session = {"id": id, "parentID": parent, "directory": folder, "time": {"created": at}}
            disk.write(f"old/storage/session/{'info' if is_first_layout else 'global'}/{id}.json", session)
        for id, session, _, data in rows.execute("SELECT * FROM message"):
            disk.write(f"{top}/message/{session}/{id}.json", data)
        for id, message, session, _, data in rows.execute("SELECT * FROM part"):
            disk.write(f"{top}/part/{session if is_first_layout else ''}/{message}/{id}.json", data)

    assert found_in(disk.home / "old").events == found_in(database).events == found_in(disk.home).events != []


def test_each_step_of_an_older_opencode_answer_is_a_request_and_a_damaged_part_is_named(disk):
    steps = [{"type": "step-finish", "tokens": {"input": input, "output": 10}} for input in (40, 100)]
    state = {"status": "error", "error": "Error: The user rejected permission to use this specific tool call."}
    parts = [*steps, '{"type": "te', {"type": "tool", "tool": "bash", "callID": "call_0", "state": state}]
    write_opencode(disk.home / "opencode.db", usage.opencode_reply() | {"id": "msg_1", "parts": parts})

    found = found_in(disk.home)

    assert ([request.tokens for request in found.requests], endings(found)) == ([50, 110], [DENIED])
    assert [fault.partition(":")[0] for fault in found.faults] == ["msg_1-2"]


def test_only_the_session_that_changed_in_a_database_has_a_new_version(disk):
    database = restore("opencode", disk.home) / "opencode.db"
    before = {one.version for one in transcripts.find([database], pytest.fail)}
    with closing(sqlite3.connect(database)) as rows, rows:
        rows.execute("UPDATE part SET time_updated = time_updated + 999999 WHERE data LIKE '%sleep 60%'")
        rows.execute("CREATE TABLE session_message AS SELECT 'ses_2' AS session_id, 'user' AS type")

    assert len({one.version for one in transcripts.find([database], pytest.fail)} & before) == len(before) - 1 == 3
    assert found_in(database).left_out["sessions of OpenCode 2, whose format is not read"] == 1


def pi_message(seconds, role, content, **more):
    return {"type": "message", "timestamp": stamp(seconds), "message": {"role": role, "content": content} | more}


def pi_call(id, name="bash"):
    return {"type": "toolCall", "id": id, "name": name, "arguments": {"command": "ls"}}


def test_pis_first_format_is_read_and_its_upgrade_adds_nothing(disk):
    def failure(id, text):
        return pi_message(3, "toolResult", [{"type": "text", "text": text}], toolCallId=id, isError=True)

    entries = [
        pi_message(1, "user", "Go."),
        usage.pi_reply(2, content=[pi_call("a"), pi_call("b")], responseId=None),
        failure("a", "Tool bash not found\n\nCommand exited with code 1"),
        failure("b", "Skipped due to queued user message."),
        pi_message(4, "assistant", [pi_call("c")], stopReason="aborted", errorMessage="Request was aborted"),
        {"type": "compaction", "timestamp": stamp(5), "summary": "So far."},
    ]
    disk.write("a.jsonl", as_lines(usage.pi_head(), *entries))
    first = found_in(disk.home)
    disk.write("b.jsonl", as_lines(usage.pi_head(), *(one | {"id": f"new-{n}"} for n, one in enumerate(entries))))

    assert found_in(disk.home) == first
    assert endings(first) == [FAILED, ("incomplete", "cancelled"), ("incomplete", "cancelled")]
    assert (first.said, len(first.requests)) == ([("prompt", "Go."), ("notice", "So far.")], 1)


def test_the_calls_inside_a_script_of_pis_are_its_children(disk):
    inner = [{"id": f"s|fc_1/{n}", "name": "bash", "status": status} for n, status in enumerate(["ok", "unfinished"])]
    result = pi_message(2, "toolResult", [], toolCallId="s|fc_1", nestedCalls={"calls": inner, "complete": False})
    disk.write(
        "a.jsonl", as_lines(usage.pi_head(), pi_message(1, "assistant", [pi_call("s|fc_1", "codemode")]), result)
    )

    found = found_in(disk.home)

    told = [(call.call_id, call.parent_id, call.kind) for call in found.calls]
    assert (told, found.left_out.total()) == ([("s", None, "run"), ("s/0", "s", "run"), ("s/1", "s", "start")], 1)


def test_a_fork_of_pis_names_its_parent_even_when_that_file_is_gone(disk):
    folder = restore("pi", disk.home)
    sessions = Counter(event.session_id for event in found_in(folder).events)
    min(folder.rglob("*.jsonl")).unlink()
    assert Counter(event.session_id for event in found_in(folder).events) == sessions


@pytest.mark.parametrize(
    "records",
    [
        [usage.gemini_head(), gemini_message(0, "user", [{"video": 1}]), usage.gemini_reply(input="many")],
        [
            usage.pi_head(),
            pi_message(0, "user", [{"type": "video"}]),
            usage.pi_reply(content="Ok.", usage={"input": "many"}),
        ],
    ],
    ids=["gemini-cli", "pi"],
)
def test_a_prompt_or_a_count_that_cannot_be_read_is_not_passed_over_in_silence(disk, records):
    disk.write("a.jsonl", as_lines(*records))
    found = found_in(disk.home)
    assert (found.left_out.total(), [request.usage for request in found.requests]) == (1, [None])
