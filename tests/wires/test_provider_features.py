"""Fields that the providers' SDKs declare and the captures lack."""

import pytest

from tests.support import streams as s
from tests.wires.test_response import asked, read, whole
from toolledger.wires.table import WIRES


def test_a_call_that_anthropic_closes_as_incomplete_is_incomplete_though_its_input_parses():
    begun = s.anthropic_call(0, "c1", "read", "", stop=False)
    closed = s.frame({"type": "content_block_stop", "index": 0, "incomplete": True})

    response = read("anthropic", s.anthropic_around(*begun, closed, stop_reason="refusal"))

    assert asked(response) == [("c1", "read", {}, True)]


def test_a_call_that_anthropic_leaves_out_of_a_whole_response_is_an_incomplete_intent():
    left_out = {"type": "incomplete_tool_use", "tool_use_id": "c1", "name": "write", "partial_json": '{"pa'}

    response = whole("anthropic", s.anthropic_message(incomplete_content=[left_out], stop_reason="max_tokens"))

    assert asked(response) == [("c1", "write", '{"pa', True)]


@pytest.mark.parametrize(("status", "failed"), [("completed", [False]), ("failed", [True]), ("running", [])])
def test_a_results_status_says_whether_and_how_its_call_ended(status, failed):
    block = {"type": "tool_result", "tool_use_id": "c1", "content": "text", "status": status}

    message = WIRES["anthropic"].read_message({"role": "user", "content": [block]})

    assert [result.failed for result in message.results] == failed


def test_a_stream_is_served_by_the_model_that_it_falls_back_to():
    switch = s.anthropic_block(0, {"type": "fallback", "from": {"model": s.CLAUDE}, "to": {"model": "second"}})
    steps = [
        {"type": "message", "model": s.CLAUDE, "input_tokens": 7, "output_tokens": 3},
        {"type": "message", "model": "second", "input_tokens": 40},
        {"type": "fallback_message", "model": "second", "input_tokens": 60},
    ]

    reply = read("anthropic", s.anthropic_around(*switch, iterations=steps)).reply

    assert reply.model == "second"
    assert [(model, used.input, used.output) for model, used in reply.usage_of_others] == [(s.CLAUDE, 7, 3)]


@pytest.mark.parametrize("code", [0, 2])
def test_a_hosted_command_fails_by_its_exit_code(code):
    ran = {"type": "bash_code_execution_tool_result", "tool_use_id": "c", "content": {"return_code": code}}
    output = {"type": "shell_call_output", "call_id": "c", "output": [{"outcome": {"type": "exit", "exit_code": code}}]}

    replies = whole("anthropic", s.anthropic_message([ran])), whole("responses", s.responses_whole("", items=[output]))

    assert [bool(one.reply.messages[-1].results[0].failed) for one in replies] == [code != 0] * 2


def test_openai_charges_for_a_search_but_not_for_reading_a_page():
    items = [{"type": "web_search_call", "action": {"type": kind}} for kind in ("search", "open_page", "find_in_page")]

    assert whole("responses", s.responses_whole("", items=items)).reply.usage.web_searches == 1


def test_a_tool_that_gemini_runs_has_one_name_in_its_call_and_its_result():
    hosted = {"toolType": "URL_CONTEXT"}
    event = s.gemini_event({"toolCall": hosted}, {"toolResponse": hosted | {"response": {}}}, finish="STOP")

    [message] = whole("gemini", event).reply.messages

    assert message.calls[0].name == message.results[0].name == "url_context"


@pytest.mark.parametrize(("model", "searches"), [("gemini-2.5-pro", 1), ("gemini-3-flash-preview", 2)])
def test_geminis_grounding_is_charged_by_the_prompt_or_by_the_query(model, searches):
    event = s.gemini_event({"text": "Found."}, finish="STOP") | {"modelVersion": model}
    event["candidates"][0]["groundingMetadata"] = {"webSearchQueries": ["a", "b", "a", ""]}

    assert whole("gemini", event).reply.usage.web_searches == searches


@pytest.mark.parametrize("said", [{"serviceTier": "flex"}, {"trafficType": "ON_DEMAND_FLEX"}])
def test_gemini_and_vertex_each_name_the_tier_in_their_own_way(said):
    event = s.gemini_event(finish="STOP")
    event["usageMetadata"] |= said

    assert whole("gemini", event).reply.usage.tier == (("service_tier", "flex"),)


def test_a_tool_search_whose_call_id_changes_on_the_way_is_one_call():
    begun = {"type": "tool_search_call", "id": "ts", "call_id": "draft", "execution": "client", "arguments": {}}
    done = begun | {"call_id": "final", "arguments": {"query": "invoices"}}
    events = [
        {"type": "response.output_item.added", "item": begun},
        {"type": "response.output_item.done", "item": done},
    ]

    assert asked(read("responses", list(map(s.frame, events)))) == [("final", "tool_search", done["arguments"], False)]


def test_hosted_tool_searches_are_answered_in_order():
    kinds = ["tool_search_call"] * 2 + ["tool_search_output"] * 2
    items = [{"type": kind, "id": f"i{n}", "execution": "server", "tools": []} for n, kind in enumerate(kinds)]

    messages = whole("responses", {"output": items}).reply.messages

    assert [message.results[0].call_id for message in messages[2:]] == ["i0", "i1"]


@pytest.mark.parametrize(
    ("item", "failed"),
    [
        ({"type": "apply_patch_call_output", "call_id": "c", "status": "failed"}, [True]),
        ({"type": "apply_patch_call_output", "call_id": "c", "status": "completed"}, [False]),
        ({"type": "code_interpreter_call", "id": "c", "status": "failed", "outputs": None}, [True]),
        ({"type": "mcp_call", "id": "c", "output": "", "error": "refused"}, [True]),
        ({"type": "web_search_call", "id": "c", "status": "searching"}, []),
        ({"type": "function_call", "call_id": "c", "status": "completed"}, []),
        ({"type": "function_call_output", "call_id": "c", "status": "completed", "output": "Error"}, [None]),
    ],
)
def test_an_items_status_is_an_outcome_only_where_it_is_about_the_run(item, failed):
    assert [result.failed for result in WIRES["responses"].read_message(item).results] == failed


def test_an_incomplete_item_of_a_whole_response_is_an_incomplete_intent():
    item = {"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": "x(", "status": "incomplete"}

    assert asked(whole("responses", {"output": [item]})) == [("c", "exec", "x(", True)]


def test_anthropic_names_a_calls_toolset_and_the_script_that_made_it():
    block = {"type": "tool_use", "id": "c", "name": "click", "toolset_name": "browser", "caller": {"tool_id": "outer"}}

    [intent] = whole("anthropic", s.anthropic_message([block])).intents

    assert (intent.call.name, intent.call.parent_id) == ("browser.click", "outer")


def test_a_usage_without_counts_is_unknown_and_replaces_none():
    blank = {"usageMetadata": {"trafficType": "ON_DEMAND"}}
    counted = s.gemini_event(finish="STOP")
    frames = [s.frame(event, named=False) for event in (counted, blank)]

    assert whole("gemini", blank).reply.usage is None
    assert read("gemini", frames).reply.usage == whole("gemini", counted).reply.usage
