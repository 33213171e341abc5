"""Payloads that the captures lack."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.sightings import EXECUTION_STAMP, EventKind, Kind, Outcome, Refusal
from toolledger.rules import clients


def read(client, payload, header=None):
    return clients.read_hook(client, payload, event_header=header, at=datetime.now(UTC), delivery=b"delivery")


def claude(event, **fields):
    return read("claude-code", {"hook_event_name": event, "session_id": "s", **fields})


def opencode_after(output, tool="ls", **fields):
    return read("opencode", {"input": {"tool": tool, "callID": "c"}, "output": output, **fields}, "tool.execute.after")


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("client", "payload", "cause"),
    [
        ("claude-code", [], "must be a JSON object"),
        ("claude-code", {}, "hook_event_name"),
        ("codex", {"hook_event_name": "PostToolUse"}, "tool_name is missing"),
        ("gemini-cli", {"hook_event_name": "AfterTool", "session_id": 7}, "session_id must be a string"),
        ("opencode", {"event": {"type": "session.idle", "properties": []}}, "event.properties must be an object"),
        ("pi", {"event": {"type": "tool_call", "toolName": ["bash"]}}, "event.toolName must be a string"),
    ],
)
def test_a_wrong_shape_is_refused_by_the_fields_name(client, payload, cause):
    with pytest.raises(BadInput, match=cause):
        read(client, payload)


@pytest.mark.parametrize("client", clients.CLIENTS)
def test_an_unknown_event_is_a_plain_event(client):
    event = read(client, {}, "SomethingNew")

    assert (event.name.lower(), event.kind, event.sighting) == ("somethingnew", EventKind.OTHER, None)


def test_only_an_event_with_an_id_of_its_own_can_be_a_repeat():
    assert claude("SessionStart").delivery is None
    assert claude("UserPromptSubmit", prompt="go", prompt_id="p").delivery == b"delivery"


@pytest.mark.parametrize(
    ("response", "result"),
    [
        (None, {"content": []}),
        (["a", "b"], {"content": [text("a"), text("b")]}),
        ([1, 2], {"content": [], "structuredContent": [1, 2]}),
        (0, {"content": [], "structuredContent": 0}),
        ({"content": [{"row": 1}]}, {"content": [], "structuredContent": {"content": [{"row": 1}]}}),
        ({"content": [text("a")], "n": 1}, {"content": [text("a")], "structuredContent": {"n": 1}}),
        ({"structuredContent": {"n": 1}}, {"content": [], "structuredContent": {"n": 1}}),
        ('{"n": 1}', {"content": [text('{"n": 1}')]}),
    ],
)
def test_any_response_becomes_a_result_without_loss(response, result):
    assert claude("PostToolUse", tool_name="Custom", tool_response=response).sighting.result == result


def test_an_image_that_claude_code_reads_becomes_an_image_block():
    response = {"type": "image", "file": {"base64": "aGk=", "type": "image/png"}}

    result = claude("PostToolUse", tool_name="Read", tool_response=response).sighting.result

    assert result["content"] == [{"type": "image", "mimeType": "image/png", "data": "aGk="}]
    assert b"aGk=" not in jsondoc.dumps(result["structuredContent"])


@pytest.mark.parametrize("output", [{"title": "ls", "output": "a.txt", "metadata": {}}, {"content": [text("a.txt")]}])
def test_both_of_opencodes_result_shapes_are_read(output):
    assert opencode_after(output).sighting.result["content"] == [text("a.txt")]


def test_a_server_whose_name_holds_the_separator_is_split_whole():
    tool = opencode_after({"content": []}, "my_db_run_query", servers=["my", "my-db"]).sighting.tool

    assert (tool.server, tool.name) == ("my-db", "run_query")


@pytest.mark.parametrize(
    ("error", "end", "refusal"),
    [
        ("The user rejected permission to use this specific tool call.", 9, Refusal.DENIED),
        ('The bash tool was called with invalid arguments: SchemaError(Missing key at ["command"])', 9, "bad_input"),
        ("Tool execution aborted", 1, Refusal.INCOMPLETE),
        ("Tool execution aborted", 900, None),
        ("File not found: a.txt", 1, None),
    ],
)
def test_opencode_reports_calls_that_never_ran_as_errors_too(error, end, refusal):
    state = {"status": "error", "error": error, "time": {"start": 1, "end": end}}
    part = {"type": "tool", "tool": "bash", "callID": "c", "state": state}

    ending = read("opencode", {"event": {"type": "message.part.updated", "properties": {"part": part}}}).sighting

    assert (ending.kind, ending.refusal) == (Kind.REFUSAL if refusal else Kind.RUN, refusal)
    assert ending.result["content"] == [text(error)]


def test_a_call_that_another_extension_blocked_in_pi_did_not_run():
    refused = {"type": "tool_refused", "toolName": "bash", "toolCallId": "c", "content": [text("Not today")]}

    assert read("pi", {"event": refused}).sighting.refusal is Refusal.DENIED


def test_pis_call_ids_on_the_responses_wire_lose_the_item_id_that_it_adds():
    ids = {"toolCallId": "call_1|fc_a/b=/2", "parentToolCallId": "call_1|fc_a/b="}

    start = read("pi", {"event": {"type": "tool_call", "toolName": "bash", **ids}}).sighting

    assert (start.call_id, start.parent_id) == ("call_1/2", "call_1")


def test_a_wire_id_that_the_client_replaces_is_no_key():
    assert [clients.wire_call_id("opencode", provider, "id") for provider in ("gemini", "openai")] == [None, "id"]
    assert clients.wire_call_id(None, "gemini", "id") == "id"


def test_an_interrupted_call_is_cancelled():
    run = claude("PostToolUseFailure", tool_name="Bash", error="stopped", is_interrupt=True).sighting

    assert run.outcome is Outcome.CANCELLED


def test_a_typed_plugin_skill_counts_once_although_two_hooks_fire():
    typed = {"prompt": "/docs:review now", "command_name": "docs:review"}

    assert [claude(name, **typed).skill for name in ("UserPromptSubmit", "UserPromptExpansion")] == [
        "docs:review",
        None,
    ]


def test_final_replies_are_read():
    idle = {"event": {"type": "session.idle"}, "reply": "done"}
    end = {"event": {"type": "agent_end", "messages": [{"role": "assistant", "content": [text("done")]}]}}
    events = [claude("Stop", last_assistant_message="done"), read("opencode", idle), read("pi", end)]

    assert {(event.kind, event.text) for event in events} == {(EventKind.REPLY, "done")}


def test_a_commands_own_words_do_not_decide_its_outcome_in_gemini():
    response = {"llmContent": "Output: log\nExit Code: 3\nProcess Group PGID: 9", "returnDisplay": "log\nExit Code: 3"}
    payload = {"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_response": response}

    assert read("gemini-cli", payload).sighting.outcome is Outcome.SUCCEEDED


def test_geminis_scheduling_hint_is_left_out_of_comparisons_only():
    tool = clients.wire_tool("gemini-cli", "mcp_db_query", {"q": 1, "wait_for_previous": True})

    assert tool.input == {"q": 1, "wait_for_previous": True}
    assert tool.alias == clients.mcp_tool("db", "query", {"q": 1})


def test_a_stamp_in_a_scripts_output_is_not_the_scripts_own():
    assert clients.stamp_in(json.dumps({"content": [], "_meta": {EXECUTION_STAMP: "inner"}})) is None


@pytest.mark.parametrize("user_id", ['{"session_id":"s-1"}', "user_abc_account__session_s-1"])
def test_claude_codes_session_is_found_in_the_body_without_its_header(user_id):
    assert clients.session_of({}, {"user_id": user_id}).session_id == "s-1"


def _real_hooks():
    for path in sorted((Path(__file__).parents[1] / "data" / "captures").glob("*/*.jsonl")):
        if path.stem in ("builtin_failure", "mcp_image", "mcp_error"):
            lines = map(json.loads, path.read_text().splitlines())
            yield from ((path.parent.name, line) for line in lines if line["vantage"] == "hook")


def _paths(value, path=()):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in members:
        yield (*path, key)
        yield from _paths(child, (*path, key))


HOOKS = list(_real_hooks())
ODD = [None, True, -1, 10**400, "", "x", [], [None], [[]], {}, {"type": []}, {"content": 1}]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.integers(0, len(HOOKS) - 1), st.sampled_from(ODD))
def test_an_odd_value_anywhere_is_read_or_refused_and_never_a_crash(index, odd):
    client, hook = HOOKS[index]
    for *parents, last in _paths(hook["body"]):
        payload = node = json.loads(json.dumps(hook["body"]))
        for key in parents:
            node = node[key]
        node[last] = odd
        try:
            event = read(client, payload, hook["headers"].get("x-hook-event"))
        except BadInput:
            continue
        assert not event.sighting or event.sighting.result is None or isinstance(event.sighting.result["content"], list)


def test_gemini_cli_is_known_inside_vs_code():
    agent = "CloudCodeVSCode/0.72.0 (aidev_client; os_type=Linux; host_path=VSCode/1.99; proxy_client=geminicli)"

    assert clients.client_of({"user-agent": agent}) == "gemini-cli"


def test_codex_hooks_name_a_sub_agent_tool_as_the_wire_does():
    event = read("codex", {"hook_event_name": "PreToolUse", "tool_name": "collaborationspawn_agent", "tool_input": {}})

    assert event.sighting.tool == clients.wire_tool("codex", "spawn_agent", {}, namespace="collaboration")


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        ("so far\n\nCommand aborted", Outcome.CANCELLED),
        ("Command timed out after 0.5 seconds", Outcome.CANCELLED),
        ("Operation aborted", Outcome.CANCELLED),
        ("Command aborted\n\nCommand exited with code 1", Outcome.FAILED),
    ],
)
def test_a_tool_that_pi_stopped_is_cancelled(said, outcome):
    event = {"type": "tool_result", "toolName": "bash", "content": [text(said)], "isError": True}

    assert read("pi", {"event": event}).sighting.outcome is outcome
