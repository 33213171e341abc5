import json
import random
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from tests.support import streams as s
from toolledger.common import jsondoc
from toolledger.wires.response import ResponseReader
from toolledger.wires.table import WIRES

AT = datetime(2027, 1, 1, tzinfo=UTC)
CALLS = [("c1", "weather", '{"city":"東京🙂"}'), ("c2", "read", '{"path":"/srv/a"}')]
ASKED = [("c1", "weather", {"city": "東京🙂"}, False), ("c2", "read", {"path": "/srv/a"}, False)]


def read(wire, chunks, is_event_stream=True, step=timedelta(0)):
    reader = ResponseReader(WIRES[wire], is_event_stream=is_event_stream)
    for number, chunk in enumerate(chunks):
        reader.feed(chunk, AT + number * step)
    return replace(reader.finish(AT + len(chunks) * step), content_size=0)


def whole(wire, document):
    return read(wire, [json.dumps(document).encode()], is_event_stream=False)


def asked(response):
    return [(one.call.id, one.call.name, one.call.input, one.incomplete) for one in response.intents]


@pytest.mark.parametrize("wire", WIRES)
def test_a_stream_adds_up_to_what_the_whole_response_says(wire):
    streamed, at_once = read(wire, s.STREAMS[wire]("Hello.", *CALLS)), whole(wire, s.WHOLES[wire]("Hello.", *CALLS))

    assert asked(streamed) == asked(at_once) == ASKED
    assert streamed.reply == at_once.reply
    assert streamed.reply.messages[0].text == "Hello."
    assert (streamed.reply.usage.input, streamed.reply.usage.cache_read, streamed.reply.usage.output) == (100, 1000, 20)
    assert streamed.is_whole


@pytest.mark.parametrize("wire", WIRES)
def test_a_stream_reads_the_same_wherever_it_is_cut(wire):
    stream = b"".join(s.STREAMS[wire]("Grüß.", *CALLS))
    expected = read(wire, [stream])

    assert read(wire, [bytes([byte]) for byte in stream]) == expected
    for cut in range(len(stream)):
        assert read(wire, [stream[:cut], stream[cut:]]) == expected


@pytest.mark.parametrize("wire", WIRES)
def test_a_call_has_the_time_at_which_it_was_complete(wire):
    frames = s.STREAMS[wire]("Hi.", *CALLS)

    first, second = read(wire, frames, step=timedelta(seconds=1)).intents

    assert first.at < second.at < AT + timedelta(seconds=len(frames) - 1)


@pytest.mark.parametrize("wire", ["anthropic", "chat", "responses"])
def test_a_stream_that_breaks_off_keeps_whole_calls_and_marks_the_cut_one(wire):
    frames = s.STREAMS[wire]("Hi.", CALLS[0], ("c2", "read", '{"path":"/srv/app/a.py"}'))
    last = next(number for number, frame in enumerate(frames) if b'/sr"' in frame)

    response = read(wire, [*frames[: last + 1], frames[last + 1][:20]])

    assert asked(response) == [ASKED[0], ("c2", "read", '{"path":"/sr', True)]
    assert (response.is_whole, response.unreadable) == (False, 0)


@pytest.mark.parametrize(
    "pieces",
    [
        [(0, "c1", "f", '{"p":'), (1, "c2", "f", '{"p":'), (0, None, None, '"a"}'), (1, None, None, '"b"}')],
        [(0, "c1", "f", '{"p":"a"}'), (0, "c2", "f", '{"p":"b"}')],
        [(0, "c1", "f", '{"p":'), (0, "c2", "f", '{"p":'), (0, "c1", "f", '"a"}'), (0, "c2", "f", '"b"}')],
        [(0, None, "f", '{"p":"a"}'), (0, None, "f", '{"p":"b"}')],
        [(0, "c1", "f", '{"p":"a"}'), (1, "c1", "f", '{"p":"b"}')],
    ],
)
def test_parallel_chat_calls_stay_apart(pieces):
    response = read("chat", [*(s.chat_piece(*piece) for piece in pieces), *s.chat_end()])

    assert [(call.name, call.input) for call in response.reply.messages[0].calls] == [
        ("f", {"p": "a"}),
        ("f", {"p": "b"}),
    ]


def test_a_character_whose_two_escapes_are_in_two_events_is_whole_again():
    delta = b'data: {"choices":[{"delta":{"content":"%b"}}]}\n\n'

    assert read("chat", [delta % rb"\ud83d", delta % rb"\ude42"]).reply.messages[0].text == "🙂"


def test_a_call_cut_by_the_token_limit_is_incomplete():
    frames = s.anthropic_around(*s.anthropic_call(0, "c1", "write", '{"text":"ab'), stop_reason="max_tokens")

    assert asked(read("anthropic", frames)) == [("c1", "write", '{"text":"ab', True)]


def test_thinking_is_kept_with_its_signature_and_is_no_call():
    deltas = [{"type": "thinking_delta", "thinking": "Hm"}, {"type": "signature_delta", "signature": "c2ln"}]
    frames = s.anthropic_block(0, {"type": "thinking", "thinking": ""}, deltas[0], *deltas)
    frames += s.anthropic_block(1, {"type": "redacted_thinking", "data": "xyz"})

    response = read("anthropic", s.anthropic_around(*frames))

    assert response.document["content"][0] == {"type": "thinking", "thinking": "HmHm", "signature": "c2ln"}
    assert (response.reply.messages[0].thinking, response.intents) == ("HmHm", [])


def test_compaction_is_kept_and_its_tokens_are_counted():
    frames = s.anthropic_block(0, {"type": "compaction"}, {"type": "compaction_delta", "content": "So far."})
    steps = [
        {"type": "compaction", "input_tokens": 5000, "output_tokens": 300},
        {"type": "message", "input_tokens": 100},
    ]

    response = read("anthropic", s.anthropic_around(*frames, iterations=steps, input_tokens=None))

    assert response.document["content"] == [{"type": "compaction", "content": "So far."}]
    assert (response.reply.usage.input, response.reply.usage.output) == (5100, 320)


def test_a_compacted_history_asks_for_nothing():
    assert whole("responses", s.responses_whole("Hi.", *CALLS) | {"object": "response.compaction"}).intents == []


@pytest.mark.parametrize(
    ("item", "call"),
    [
        ({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": "x()"}, ("c", "exec", "x()", False)),
        ({"type": "tool_search_call", "call_id": "c", "arguments": {"q": 1}}, ("c", "tool_search", {"q": 1}, False)),
        ({"type": "shell_call", "call_id": "c", "action": ["ls"]}, ("c", "shell", {"action": ["ls"]}, False)),
        ({"type": "web_search_call", "id": "w", "action": {}}, ("w", "web_search", {"action": {}}, True)),
        ({"type": "mcp_call", "id": "m", "name": "f", "arguments": "{}", "output": "ok"}, ("m", "f", {}, True)),
    ],
)
def test_every_kind_of_responses_call_is_an_intent(item, call):
    [intent] = whole("responses", s.responses_whole("Hi.", items=[item])).intents

    assert (intent.call.id, intent.call.name, intent.call.input, intent.call.by_provider) == call


def test_a_last_event_without_the_items_loses_none():
    frames = [
        *s.responses_stream("Hi.", *CALLS)[:-1],
        s.frame({"type": "response.completed", "response": {"output": []}}),
    ]

    assert asked(read("responses", frames)) == ASKED


def test_arguments_that_vertex_streams_by_path_are_put_together():
    pieces = [
        {"name": "edit", "willContinue": True},
        {"partialArgs": [{"jsonPath": "$.edits[0].text", "stringValue": "ab"}], "willContinue": True},
        {"partialArgs": [{"jsonPath": "$.edits[0].text", "stringValue": "c"}], "willContinue": True},
        {"partialArgs": [{"jsonPath": "$.dry", "boolValue": False}], "willContinue": True},
        {},
    ]
    frames = s.gemini_frames(*(s.gemini_event({"functionCall": piece}) for piece in pieces))

    assert asked(read("gemini", frames)) == [(None, "edit", {"edits": [{"text": "abc"}], "dry": False}, False)]
    assert asked(read("gemini", frames[:2])) == [(None, "edit", {"edits": [{"text": "ab"}]}, True)]


def test_geminis_array_of_events_is_read_also_when_it_breaks_off():
    events = [s.gemini_event({"functionCall": {"id": "c", "name": "f"}}), s.gemini_event(finish="STOP")]
    body = b"[" + b"\n,\r\n".join(json.dumps(event, indent=1).encode() for event in events) + b"\n]"

    complete, cut = read("gemini", [body], False), read("gemini", [body[:-30]], False)

    assert asked(complete) == asked(cut) == [("c", "f", {}, False)]
    assert (complete.is_whole, cut.is_whole) == (True, False)


@pytest.mark.parametrize("wire", WIRES)
def test_an_error_in_a_stream_ends_it_with_its_message(wire):
    response = read(wire, [s.STREAMS[wire]("Hi.")[0], WIRES[wire].error_frame(529, "Overloaded")])

    assert (response.error, response.is_whole) == ("Overloaded", False)


ODD = [None, True, -1, 10**30, 1.5, "", "x", "\ud83d", [], {}, [None], [[]], {"type": []}, [{"type": "tool_result"}]]


def mutated(value, rng):
    if rng.random() < 0.06:
        return json.loads(json.dumps(rng.choice(ODD)))
    if isinstance(value, dict):
        return {key: mutated(child, rng) for key, child in value.items() if rng.random() > 0.03}
    return [mutated(child, rng) for child in value] if isinstance(value, list) else value


@pytest.mark.parametrize("wire", WIRES)
def test_no_shape_of_json_breaks_a_reader(wire):
    rng = random.Random(3)
    lines = b"".join(s.STREAMS[wire]("Hi.", *CALLS)).splitlines()
    events = [json.loads(line[6:]) for line in lines if line.startswith(b"data: {")]
    history = s.HISTORIES[wire]((CALLS[0], "sunny"))[WIRES[wire].messages_key]
    tools = [{"type": "namespace", "tools": [{"type": "function", "function": {}}], "functionDeclarations": [{}]}]
    for _ in range(600):
        order = rng.sample(events, len(events)) if rng.random() < 0.2 else events
        stream = b"".join(b"data: %b\n\n" % json.dumps(mutated(event, rng)).encode() for event in order)
        cut = rng.randrange(len(stream))

        response = read(wire, [stream])

        assert response == read(wire, [stream[:cut], stream[cut:]])
        assert jsondoc.loads(jsondoc.dumps(response.document)) == response.document
        assert whole(wire, mutated(s.WHOLES[wire]("Hi.", *CALLS), rng)).size
        assert all(WIRES[wire].read_message(mutated(message, rng)).speaker for message in history)
        assert all(type(tool.name) is str for tool in WIRES[wire].read_tools(mutated(tools, rng)))
