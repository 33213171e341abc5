import json

import pytest

from tests.support.otlp import log_record, span, tool_span

CLAUDE_CODE = "com.anthropic.claude_code.events"


def text_of(call):
    return call["artifact"]["body"]["blocks"][0]["text"]


def test_content_that_was_not_sent_is_unknown_not_empty(send, calls):
    send(tool_span(arguments=None, result=None))

    assert calls("ran", "failed", "input", "inputMissing", "artifact") == [("YES", False, None, "NOT_SENT", None)]


def test_arguments_that_were_cut_short_say_so(send, calls):
    send(tool_span(arguments='{"number": 7, "detail": "a lo'))

    assert calls("inputIsPartial", "effectsUnknown") == [(True, "Only a part of its input was reported.")]


def test_a_failure_has_its_exceptions_words(send, calls):
    send(tool_span(result=None, error="LookupError", events={"exception": {"exception.message": "no order 7"}}))

    assert [(call["failed"], text_of(call)) for call in calls()] == [(True, "no order 7")]


def test_a_call_that_waits_for_approval_is_not_said_to_have_run(send, calls):
    send(tool_span(result=None, more={"pydantic_ai.tool.deferral.name": "ApprovalRequired"}))

    assert calls("ran") == [("UNKNOWN",)]


def test_the_session_is_a_parents_or_else_the_trace_stands_for_it(send, calls):
    agent = span("invoke_agent", {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "named"})
    nameless = {"gen_ai.conversation.id": None}

    send(tool_span(parent=agent, more=nameless), agent)
    send(*(tool_span(call_id=id, more=nameless, trace="ab" * 16) for id in ("call_2", "call_3")))

    assert calls("sessionId") == [("named",), (None,), (None,)]
    assert len({id for (id,) in calls("conversationId") if id}) == 2


def test_langchains_sole_argument_gets_its_name_and_its_result_is_unwrapped(send, calls):
    asked = [{"id": "call_9", "name": "cancel_order", "args": {"reference": "x9"}}]
    node = span("tools", {"openinference.span.kind": "CHAIN", "input.value": json.dumps(asked)})
    message = {"type": "tool", "data": {"content": "too late", "tool_call_id": "call_9", "status": "error"}}
    told = {"openinference.span.kind": "TOOL", "input.value": "x9", "output.value": json.dumps(message)}

    send(span("cancel_order", told, parent=node), node)

    [call] = calls()
    assert (call["input"], call["failed"], text_of(call)) == ({"reference": "x9"}, True, "too late")


def test_claude_codes_record_gives_the_input_and_its_span_the_output(send, calls):
    told = {"tool_name": "Bash", "tool_use_id": "toolu_1", "session.id": "s"}
    input = {"command": "ls", "description": "List"}

    send(span("claude_code.tool", told, events={"tool.output": {"output": "a.txt"}}), scope=CLAUDE_CODE)
    send(log_record("tool_result", told | {"success": "true", "tool_input": json.dumps(input)}), scope=CLAUDE_CODE)

    [call] = calls()
    assert (call["client"], call["input"], call["ran"]) == ("claude-code", input, "YES")
    assert "a.txt" in str(call["artifact"])


def test_a_call_that_claude_codes_user_turned_down_did_not_run(send, calls):
    told = {"tool_name": "Bash", "tool_use_id": "toolu_1", "session.id": "s"}
    outer = span("claude_code.tool", told | {"full_command": "rm -rf ."})

    send(log_record("tool_decision", told | {"decision": "reject"}), scope=CLAUDE_CODE)
    send(span("claude_code.tool.blocked_on_user", {"decision": "reject"}, parent=outer), outer, scope=CLAUDE_CODE)

    assert calls("ran", "runEvidence", "input") == [("NO", "DENIED_BY_CLIENT", {"command": "rm -rf ."})]


@pytest.mark.parametrize("code", [0, 3])
def test_codexs_outcome_is_in_the_words_around_the_output(send, calls, code):
    output = f"Chunk ID: a1\nWall time: 0.0100 seconds\nProcess exited with code {code}\nOutput:\ndone\n"
    told = {"tool_name": "exec_command", "call_id": "call_1", "conversation.id": "s", "success": "true"}

    send(log_record("codex.tool_result", told | {"arguments": '{"cmd":"make"}', "output": output}))

    assert calls("client", "input", "failed") == [("codex", {"cmd": "make"}, bool(code))]


def test_gemini_clis_record_and_span_pair_by_their_input(send, calls):
    arguments, session = {"command": "ls"}, {"session.id": "s"}
    answer = {"responseParts": [{"functionResponse": {"response": {"output": "a.txt"}}}]}
    ending = json.dumps({"status": "success", "request": {"args": arguments}, "response": answer})
    traced = {"gen_ai.operation.name": "tool_call", "gen_ai.agent.name": "gemini-cli", "gen_ai.output.messages": ending}
    logged = {"function_name": "run_shell_command", "function_args": json.dumps(arguments), "success": True}

    send(log_record("gemini_cli.tool_call", logged | session))
    send(span("tool_call", traced | session | {"gen_ai.tool.name": "run_shell_command"}))

    assert calls("client", "input", "ran") == [("gemini-cli", arguments, "YES")]
    assert "a.txt" in str(calls("artifact"))
