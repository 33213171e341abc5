"""Anthropic's own SDK, routed to Gemini and Vertex."""

import base64

import anthropic
import pytest

from tests.support.gemini import call, chunk, events
from tests.support.provider import RESET
from toolledger.wires.gemini_rules import check_tools, tools_in

SIGNATURE = base64.b64encode(bytes(range(256)) * 12).decode()
HELLO = [{"role": "user", "content": "Hello"}]
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "properties": {"mode": {"const": "fast"}, "note": {"type": ["string", "null"]}, "level": {"enum": [10, 20]}},
    "additionalProperties": False,
}
ASK = {"model": "gemini-3-flash", "max_tokens": 4000, "tools": [{"name": "set level", "input_schema": SCHEMA}]}


def sdk(user):
    return anthropic.Anthropic(base_url=user.server.url, api_key=user.token, max_retries=0)


def results(message):
    uses = [block for block in message.content if block.type == "tool_use"]
    return {
        "role": "user",
        "content": [{"type": "tool_result", "tool_use_id": use.id, "content": "ok"} for use in uses],
    }


@pytest.fixture(scope="module")
def routed(new_server, mock_provider, provider_key):
    config = "".join(
        f'[providers.{name}]\nbase_url = "{mock_provider.url}"\napi_key_env = "MOCK_KEY"\n'
        f'[[routes]]\nmodel = "{name}-*"\nprovider = "{name}"\nupstream_model = "gemini-3-flash"\n'
        for name in ("gemini", "vertex")
    )
    with new_server(config, env={"MOCK_KEY": provider_key}) as server:
        yield server
        assert "Traceback" not in server.log


@pytest.fixture
def user(routed, user_of):
    return user_of(routed)


@pytest.fixture
def claude(user):
    with sdk(user) as client:
        yield client


@pytest.mark.parametrize(
    ("name", "models", "rules"),
    [
        ("gemini", "/v1beta/models", {"additional-properties", "enum-on-non-string"}),
        ("vertex", "/v1/publishers/google/models", {"missing-type"}),
    ],
)
def test_the_offered_tool_has_hits_and_what_reaches_the_provider_has_none(claude, provider, user, name, models, rules):
    provider.answer(chunk({"text": "Hi."}, finish="STOP"))

    message = claude.messages.create(messages=HELLO, **ASK | {"model": f"{name}-model"})

    (received,) = provider.received
    (request,) = user.requests("toolSchemas { offered prepared rewritten geminiHits { rule } }")
    (pair,), (declaration,) = request["toolSchemas"], tools_in(received.json())
    everywhere = {"name-pattern", "unknown-keyword", "const-keyword", "type-array", "enum-value-not-string"}
    assert (message.content[0].text, received.path) == ("Hi.", f"{models}/gemini-3-flash:generateContent")
    assert (pair["offered"], pair["prepared"], pair["rewritten"]) == (SCHEMA, declaration["parameters"], True)
    assert {hit["rule"] for hit in pair["geminiHits"]} == everywhere | rules
    assert check_tools([declaration], name).hits == ()


def test_streamed_calls_reach_the_client_and_the_ledger_as_the_tool_was_offered(claude, provider, user):
    provider.answer(chunk(finish="STOP"))
    claude.messages.create(messages=HELLO, **ASK)
    alias = tools_in(provider.received[0].json())[0]["name"]
    calls = call(alias, {"level": "20", "note": "東京🙂"}, SIGNATURE), call(alias, {"level": "10"})
    stream = events(chunk({"text": "On it."}), chunk(*calls, finish="STOP"))
    provider.stream(*(stream[start : start + 7] for start in range(0, len(stream), 7)))

    with claude.messages.stream(messages=HELLO, **ASK) as answer:
        message = answer.get_final_message()

    request = user.requests()[-1]
    given = [(use.id, use.name, use.input) for use in message.content[1:]]
    assert [each[1:] for each in given] == [
        ("set level", {"level": 20, "note": "東京🙂"}),
        ("set level", {"level": 10}),
    ]
    assert [(each["toolUseId"], each["tool"], each["input"]) for each in request["toolCalls"]] == given
    assert (message.stop_reason, message.usage.input_tokens, message.usage.output_tokens) == ("tool_use", 40, 12)
    assert (request["inputTokens"], request["cacheReadTokens"], request["outputTokens"]) == (40, 60, 12)


def test_signatures_survive_a_restart_whatever_the_client_returns(provider, user):
    parts = [call("look", {"n": 1}, SIGNATURE, id="call-1"), call("look", {"n": 2})]
    provider.stream(events(chunk({"text": "Hm.", "thought": True}), chunk(*parts, finish="STOP")))
    provider.answer(chunk(*parts, finish="STOP"))
    with sdk(user) as claude:
        with claude.messages.stream(messages=HELLO, thinking={"type": "adaptive"}, **ASK) as answer:
            thought = answer.get_final_message()
        plain = claude.messages.create(messages=HELLO, **ASK)
    only_calls = [use.model_dump(include={"type", "id", "name", "input"}) for use in plain.content]

    user.server.restart()
    with sdk(user) as claude:
        for message, content in (thought, thought.content), (plain, only_calls):
            provider.answer(chunk({"text": "Done."}, finish="STOP"))
            claude.messages.create(
                messages=[*HELLO, {"role": "assistant", "content": content}, results(message)], **ASK
            )

    assert [received.json()["contents"][1]["parts"] for received in provider.received[2:]] == [parts, parts]
    assert [each["artifact"] is not None for request in user.requests() for each in request["toolCalls"]] == [True] * 4


def test_tokens_are_counted(claude, provider):
    provider.answer({"totalTokens": 31})

    assert claude.messages.count_tokens(model="gemini-3-flash", messages=HELLO).input_tokens == 31
    assert provider.received[0].path.endswith(":countTokens")


def test_a_providers_error_is_raised_as_anthropics(claude, provider):
    provider.answer({"error": {"code": 429, "message": "Quota exceeded.", "details": [{"retryDelay": "7s"}]}}, 429)

    with pytest.raises(anthropic.RateLimitError, match="Quota exceeded") as raised:
        claude.messages.create(messages=HELLO, stream=True, **ASK)

    assert raised.value.response.headers["retry-after"] == "7"


@pytest.mark.parametrize(
    "ending", [events({"error": {"code": 503, "message": "Busy."}}), b"", RESET], ids=["error", "early", "reset"]
)
def test_a_stream_that_breaks_raises_and_keeps_its_calls(claude, provider, user, ending):
    provider.stream(events(chunk(call("look", {"n": 1}))), ending)
    error = anthropic.APIConnectionError if ending is RESET else anthropic.APIStatusError

    with pytest.raises(error), claude.messages.stream(messages=HELLO, **ASK) as answer:
        answer.get_final_message()

    (request,) = user.requests()
    assert request["status"] != "COMPLETED"
    assert [(each["tool"], each["incomplete"]) for each in request["toolCalls"]] == [("look", False)]


def test_what_cannot_be_translated_is_refused_before_the_provider_is_called(claude, provider):
    with pytest.raises(anthropic.BadRequestError, match="web_search_20250305"):
        claude.messages.create(
            messages=HELLO, **ASK | {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}
        )

    assert provider.received == []
