"""How other companies' servers differ from OpenAI on its Chat wire."""

import pytest

from tests.support import streams as s
from tests.wires.test_response import asked, read, whole

USAGE = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
LAST = {"choices": [{"delta": {}, "finish_reason": "stop"}]}


def streamed(*deltas, last=LAST):
    return read(
        "chat",
        [*(s.frame({"choices": [{"delta": delta}]}, named=False) for delta in deltas), s.frame(last, named=False)],
    )


@pytest.mark.parametrize(
    ("fields", "counts"),
    [
        ({"usage": USAGE | {"completion_tokens_details": {"reasoning_tokens": 6}}}, (100, 0, 0, 10)),
        ({"usage": USAGE | {"total_tokens": 410}}, (100, 0, 0, 310)),
        ({"usage": USAGE | {"total_tokens": 410, "prompt_tokens_details": {"audio_tokens": 300}}}, (400, 0, 0, 10)),
        ({"usage": USAGE | {"total_tokens": 410, "cache_read_input_tokens": 300}}, (100, 300, 0, 10)),
        ({"usage": USAGE | {"prompt_tokens_details": {"cached_tokens": 160}}}, (0, 100, 0, 10)),
        ({"x_groq": {"usage": USAGE}}, (100, 0, 0, 10)),
        ({"choices": [{"usage": USAGE | {"cached_tokens": 30}}]}, (70, 30, 0, 10)),
        ({"usage": USAGE | {"num_cached_tokens": 64}}, (36, 64, 0, 10)),
        ({"usage": USAGE | {"prompt_cache_hit_tokens": 64}}, (36, 64, 0, 10)),
        (
            {"usage": USAGE | {"prompt_tokens_details": {"cached_tokens": 90, "cache_write_tokens": 90}}},
            (10, 90, 0, 10),
        ),
        ({"usage": dict.fromkeys(USAGE, 0)}, None),
        ({"usage": {name: float(count) for name, count in USAGE.items()}}, (100, 0, 0, 10)),
        ({"usage": USAGE | {"completion_tokens": -1}}, None),
        ({"usage": USAGE | {"completion_tokens": "10"}}, None),
        ({"usage": {"queue_time": 1}}, None),
    ],
)
def test_the_counts_add_up_to_the_servers_total_or_are_unknown(fields, counts):
    usage = streamed(last=LAST | fields).reply.usage

    assert (usage and (usage.input, usage.cache_read, usage.cache_write, usage.output)) == counts


@pytest.mark.parametrize(
    ("stated", "microdollars"),
    [
        ({"cost_in_usd_ticks": 1_230_000}, 123),
        ({"cost": 0.002}, 2000),
        ({"cost": {"total_cost": 0.002}}, 2000),
        ({"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}}, 21_000),
        ({"cost": 0.001, "is_byok": True}, None),
        ({"cost": "free"}, None),
    ],
)
def test_a_cost_that_the_server_states(stated, microdollars):
    assert whole("chat", {"usage": USAGE | stated}).reply.usage.charged_microdollars == microdollars


def test_empty_fields_are_no_call_and_hide_none():
    blank = {"function_call": {"name": "", "arguments": ""}, "tool_calls": None}
    entry = {"id": "c1", "function": {"name": "f", "arguments": "{}"}, "custom": {"name": "", "input": ""}}

    for message, calls in ((blank, []), (blank | {"tool_calls": [entry]}, [("c1", "f", {}, False)])):
        assert asked(whole("chat", {"choices": [{"message": message}]})) == asked(streamed(message)) == calls


def test_a_tool_that_groq_runs_is_one_call_with_its_result():
    begun = {"index": 0, "type": "search", "arguments": '{"query": "tides"}'}

    response = streamed({"executed_tools": [begun]}, {"executed_tools": [begun | {"output": "High at six."}]})

    assert asked(response) == [(None, "search", {"query": "tides"}, False)]
    assert [result.name for result in response.reply.messages[0].results] == ["search"]


def test_mistrals_content_parts_are_kept_from_a_stream():
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}

    [message] = streamed({"content": [thought, {"type": "text", "text": "Fo"}]}, {"content": "ur."}).reply.messages

    assert (message.thinking, message.text) == ("Hm.", "Four.")


def test_a_finish_reason_of_error_is_a_failure():
    assert "finish reason" in streamed(last={"choices": [{"delta": {}, "finish_reason": "error"}]}).error
    assert streamed().error is None
