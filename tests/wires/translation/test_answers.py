import base64
import json
import re

import pytest
from anthropic.types import Message, RawMessageStreamEvent
from anthropic.types.shared import ErrorResponse
from pydantic import TypeAdapter

from tests.support.gemini import call, chunk, events
from toolledger.wires.translation import Translator, translate_error

HELLO = [{"role": "user", "content": "Hello"}]
THINKING = {"type": "enabled", "budget_tokens": 2000}
LONG_SIGNATURE = base64.b64encode(bytes(range(256)) * 12).decode()
EVENT = TypeAdapter(RawMessageStreamEvent)
STREAM = events(
    chunk({"text": "Pondering", "thought": True}),
    chunk({"text": "東京"}),
    chunk({"text": "🙂"}),
    chunk(call("look", {"city": "東京🙂"}, LONG_SIGNATURE), call("look", {}), finish="STOP"),
)


def translation(model="gemini-3-flash", **body):
    return Translator().translate({"messages": HELLO, "model": "m", **body}, "gemini", model=model, request_id="r")


def answered(document, **body):
    return Message.model_validate_json(translation(**body).answer(json.dumps(document).encode()).body)


def streamed(*pieces, **body):
    stream = translation(stream=True, **body).stream()
    return b"".join(map(stream.feed, pieces)) + stream.finish()


def parsed(stream):
    return [json.loads(line[6:]) for line in stream.splitlines() if line.startswith(b"data: ")]


def replayed(blocks, **body):
    """The model's parts as a new translator sends them back."""
    messages = [*HELLO, {"role": "assistant", "content": blocks}, *HELLO]
    return translation(messages=messages, **body).body["contents"][1]["parts"]


def blocks_of(message):
    return [block.model_dump(exclude_none=True) for block in message.content]


def test_a_whole_answer_has_its_text_calls_and_usage():
    message = answered(chunk({"text": "On "}, {"text": "it."}, call("f", {"n": 1}), call("f", {"n": 1}), finish="STOP"))

    text, first, second = message.content
    assert (text.text, first.name, first.input, message.stop_reason) == ("On it.", "f", {"n": 1}, "tool_use")
    assert first.id != second.id
    assert (message.usage.input_tokens, message.usage.cache_read_input_tokens) == (40, 60)
    assert message.usage.output_tokens == 12


def test_a_stream_is_a_run_of_anthropics_events():
    run = [EVENT.validate_python(event) for event in parsed(streamed(STREAM, thinking=THINKING))]

    started = [event.content_block.type for event in run if event.type == "content_block_start"]
    assert started == ["thinking", "text", "thinking", "tool_use", "tool_use"]
    assert [event.index for event in run if event.type == "content_block_stop"] == [0, 1, 2, 3, 4]
    assert (run[0].type, run[-2].delta.stop_reason, run[-1].type) == ("message_start", "tool_use", "message_stop")


@pytest.mark.parametrize("size", [1, 2, 3, 7, 64, 1000])
def test_a_stream_is_the_same_wherever_it_is_cut(size):
    pieces = [STREAM[start : start + size] for start in range(0, len(STREAM), size)]

    assert streamed(*pieces, thinking=THINKING) == streamed(STREAM, thinking=THINKING)


def test_thoughts_are_shown_only_when_asked_for():
    assert b"thinking_delta" not in streamed(STREAM)


def test_a_call_is_given_back_under_the_clients_name_and_values():
    tools = [{"name": "set level", "input_schema": {"type": "object", "properties": {"to": {"enum": [10, 20]}}}}]
    alias = translation(tools=tools).prepared_tools[0]["functionDeclarations"][0]["name"]

    message = answered(chunk(call(alias, {"to": "20"}), finish="STOP"), tools=tools)

    assert (message.content[0].name, message.content[0].input) == ("set level", {"to": 20})
    assert replayed(blocks_of(message), tools=tools) == [call(alias, {"to": "20"}, "skip_thought_signature_validator")]


def test_only_one_call_is_given_where_parallel_calls_are_forbidden():
    choice = {"type": "auto", "disable_parallel_tool_use": True}

    assert len(answered(chunk(call("f", {}), call("g", {}), finish="STOP"), tool_choice=choice).content) == 1


@pytest.mark.parametrize("signature", ["c2lnLTE=", LONG_SIGNATURE], ids=["short", "long"])
@pytest.mark.parametrize("thinking", [None, THINKING], ids=["plain", "thinking"])
def test_signatures_and_call_ids_come_back_on_their_own_parts(signature, thinking):
    parts = [call("f", {"n": 1}, signature, id="call-1"), call("f", {"n": 2})]

    blocks = blocks_of(answered(chunk(*parts, finish="STOP"), thinking=thinking))

    assert replayed(blocks) == parts
    assert all(re.fullmatch(r"[A-Za-z0-9_-]+", block["id"]) for block in blocks if "id" in block)


def test_claude_code_gets_ids_short_enough_to_name_a_file():
    metadata = {"user_id": json.dumps({"device_id": "d", "session_id": "s"})}

    thinking, use = answered(chunk(call("f", {}, LONG_SIGNATURE), finish="STOP"), metadata=metadata).content

    assert (thinking.type, thinking.thinking) == ("thinking", "")
    assert len(use.id) < 64


def test_a_signature_on_the_thought_before_a_call_goes_on_the_call():
    message = answered(chunk({"text": "Hm", "thought": True, "thoughtSignature": "c2ln"}, call("f", {}), finish="STOP"))

    assert replayed(blocks_of(message)) == [call("f", {}, "c2ln")]


def test_signed_text_comes_back_signed():
    part = {"text": "Hi", "thoughtSignature": "c2ln"}

    assert replayed(blocks_of(answered(chunk(part, finish="STOP"), thinking=THINKING))) == [part]


def test_a_lost_damaged_or_foreign_signature_becomes_googles_placeholder():
    signed = chunk(call("f", {}, LONG_SIGNATURE), finish="STOP")
    without_its_block = blocks_of(answered(signed, thinking=THINKING))[1]
    (whole,) = blocks_of(answered(signed))

    for use in without_its_block, whole | {"id": whole["id"][:64]}, whole | {"id": "toolu_01abc"}:
        assert replayed([use]) == [call("f", {}, "skip_thought_signature_validator")]
        assert replayed([use], model="gemini-2.5-pro") == [call("f", {})]


@pytest.mark.parametrize(
    ("document", "reason"),
    [
        (chunk({"text": "a"}, finish="STOP"), "end_turn"),
        (chunk(finish="STOP"), "end_turn"),
        (chunk({"text": "a"}, finish="MAX_TOKENS"), "max_tokens"),
        (chunk({"text": "a"}, finish="CONTINUATION"), "max_tokens"),
        ({"candidates": [{"finishReason": "SAFETY"}]}, "refusal"),
        ({"candidates": [{"finishReason": "ESCALATION"}]}, "refusal"),
        ({"candidates": [{"finishReason": "PUP_LIMITED_DISABLED"}]}, "refusal"),
        ({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, "refusal"),
    ],
)
def test_stop_reasons(document, reason):
    assert answered(document).stop_reason == reason
    assert parsed(streamed(events(document)))[-2]["delta"]["stop_reason"] == reason


BUSY = {"error": {"code": 503, "message": "The model is overloaded.", "status": "UNAVAILABLE"}}


@pytest.mark.parametrize(
    ("tail", "kind", "cause"),
    [
        (events(BUSY, chunk({"text": "late"}, finish="STOP")), "overloaded_error", "overloaded"),
        (json.dumps(BUSY, indent=2).encode(), "overloaded_error", "overloaded"),
        (b"", "api_error", "ended before it was finished"),
        (b'data: {"candidates": [{"cont', "api_error", "cannot be read"),
        (events({"candidates": "none"}), "api_error", "cannot be read"),
        (events(chunk(finish="MALFORMED_FUNCTION_CALL")), "api_error", "MALFORMED_FUNCTION_CALL"),
    ],
)
def test_a_stream_that_fails_ends_with_one_error_event(tail, kind, cause):
    *_, before, last = parsed(streamed(events(chunk({"text": "So far"})), tail))

    error = ErrorResponse.model_validate(last).error
    assert before["delta"]["text"] == "So far"
    assert error.type == kind
    assert cause in error.message


@pytest.mark.parametrize("body", [b"<html>", b"{}", b"[]", b"3"])
def test_a_success_that_holds_no_answer_is_a_bad_gateway(body):
    assert translation().answer(body).status == 502


def test_a_rate_limit_keeps_its_status_and_delay():
    error = {"code": 429, "message": "Quota exceeded.", "details": [{"@type": "x"}, {"retryDelay": "12.3s"}]}

    answer = translate_error(429, json.dumps([{"error": error}]).encode())

    assert (answer.status, answer.headers) == (429, {"retry-after": "13"})
    assert json.loads(answer.body)["error"] == {"type": "rate_limit_error", "message": "Quota exceeded."}


def test_a_prompt_that_is_too_long_is_named_in_the_words_that_make_clients_compact():
    words = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."

    answer = translate_error(400, json.dumps({"error": {"message": words}}).encode())

    assert b"prompt is too long: 1200000 tokens > 1048576 maximum" in answer.body


def test_an_error_page_that_is_not_json_is_quoted():
    assert json.loads(translate_error(502, b"<h1>Bad gateway</h1>").body)["error"]["message"] == "<h1>Bad gateway</h1>"
