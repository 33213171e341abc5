"""A call counts once, however many spans and vantage points tell of it, and in whatever order."""

from itertools import permutations

import pytest

from tests.support.hooks import report
from tests.support.otlp import CLIENT, SERVER, log_record, span, tool_span
from tests.support.processes import eventually

USAGE = "{ usage(by: MODEL) { key requests inputTokens outputTokens cacheReadTokens } }"
CLAUDE_CODE = "com.anthropic.claude_code.events"


def mcp_spans(parent, name="find_order"):
    call = {"mcp.method.name": "tools/call"}
    client = span(f"MCP send tools/call {name}", call, parent=parent, kind=CLIENT)
    served = call | {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return client, span(f"tools/call {name}", served, parent=client, kind=SERVER)


@pytest.mark.parametrize("call_id", ["call_1", None])
def test_a_resent_span_changes_nothing(send, calls, call_id):
    sent = tool_span(call_id=call_id)

    send(sent, sent)
    send(sent)

    assert calls("sightings") == [([{"vantage": "TELEMETRY"}],)]


@pytest.mark.parametrize("ids", [(None, None), ("call_1", "call_2"), ("call_0", "call_0")])
def test_two_like_calls_are_two(send, calls, ids):
    for call_id in ids:
        send(tool_span(call_id=call_id, lasts_ms=0.001))

    assert len(calls()) == 2


@pytest.mark.parametrize("call_id", ["call_1", None])
def test_two_instrumentations_tell_of_one_call(send, calls, call_id):
    outer = tool_span(call_id=call_id)
    attributes = {"openinference.span.kind": "TOOL", "tool.name": "find_order", "tool.id": call_id}

    send(outer)
    send(span("find_order", attributes | {"input.value": '{"number":7}', "output.value": "shipped"}, parent=outer))

    assert calls("tool", "sessionId") == [("find_order", "s")]


def test_a_tool_its_mcp_client_and_the_server_are_one_call_in_any_order(send, calls):
    for number, order in enumerate(permutations(range(3))):
        outer = tool_span(call_id=f"call_{number}")
        spans = outer, *mcp_spans(outer)
        for place in order:
            send(spans[place])

    assert calls("tool", "input", "sessionId") == [("find_order", {"number": 7}, "s")] * 6


def test_an_error_that_only_the_mcp_servers_span_tells_is_the_calls(send, calls):
    client, served = mcp_spans(outer := tool_span())

    send(outer, client, served | {"status": {"code": 2}})

    assert calls("failed") == [(True,)]


def test_a_span_within_another_with_the_same_id_is_the_same_call(send, calls):
    send(outer := tool_span(), tool_span(arguments='{"number": 7, "detail": "few"}', parent=outer))

    assert len(calls()) == 1


@pytest.mark.parametrize("other", [{"arguments": '{"number": 8}'}, {"name": "cancel_order"}])
def test_parallel_calls_to_which_a_provider_gave_one_id_are_two(send, calls, other):
    turn = span("turn", {})
    spans = tool_span(parent=turn), tool_span(parent=turn, **other)

    send(*spans)
    send(*reversed(spans))

    assert len(calls()) == 2


def test_an_mcp_call_that_a_tool_makes_on_its_own_is_another_call(send, calls):
    outer = tool_span("investigate")

    send(*mcp_spans(outer), outer)

    assert sorted(calls("tool")) == [("find_order",), ("investigate",)]


@pytest.mark.parametrize("hook_first", [True, False])
def test_a_hooks_whole_copy_is_shown_before_a_shortened_one(server, workspace, send, calls, hook_first):
    told = {"tool_name": "Bash", "tool_use_id": "toolu_1", "session.id": "s", "success": "true"}
    record = log_record("tool_result", told | {"tool_input": '{"command":"to…"}', "tool_input_size_bytes": "900"})
    steps = [lambda: report(server, "toolu_1", workspace=workspace), lambda: send(record, scope=CLAUDE_CODE)]

    for step in steps if hook_first else reversed(steps):
        step()

    assert calls("input", "inputIsPartial", "correlation") == [({"command": "toolu_1"}, False, "EXACT")]
    assert "said toolu_1" in str(calls("artifact"))


def test_a_model_request_counts_once_and_an_agents_sum_not_at_all(server, workspace, send):
    counts = {"gen_ai.usage.input_tokens": 1100, "gen_ai.usage.output_tokens": 20, "gen_ai.request.model": "gpt-5"}
    counts |= {"gen_ai.usage.cache_read.input_tokens": 1000}
    named = {"gen_ai.operation.name": "chat", "gen_ai.response.id": "resp_68af0c1d9e7b4c3a8f21d5e6"}
    unnamed = span("chat", counts | {"gen_ai.operation.name": "chat"})

    send(span("chat", counts | named), span("chat", counts | named), unnamed)
    send(unnamed, span("invoke_agent", counts | {"gen_ai.operation.name": "invoke_agent"}))

    expected = {"key": "gpt-5", "requests": 2, "inputTokens": 200, "outputTokens": 40, "cacheReadTokens": 2000}
    eventually(lambda: server.graphql(USAGE, workspace=workspace)["usage"] == [expected])
