import pytest

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.wires.request import join_request, split_request
from toolledger.wires.table import WIRES, Action, endpoint_of


@pytest.mark.parametrize(
    ("wire", "body"),
    [
        ("anthropic", b'{"system": "s", "tools": [], "messages": [ {"a": 1.10}, "\\ud83d"], "new": 1e400}'),
        ("anthropic", b'\xef\xbb\xbf{"messages": []}'),
        ("anthropic", b'{"messages": null, "tools": null}'),
        ("responses", b'{"input": "hello", "instructions": "s"}'),
        ("gemini", b'{"contents": {"parts": []}, "system_instruction": {}}'),
        ("chat", b'{"input": ["to embed"], "\\u0000": 1}'),
    ],
)
def test_the_parts_of_a_request_add_up_to_it(wire, body):
    parts = split_request(WIRES[wire], body)

    joined = join_request(WIRES[wire], parts.settings, parts.system, parts.tools, parts.messages)

    assert jsondoc.loads(jsondoc.dumps(joined)) == jsondoc.loads(body)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"[]", "must be a JSON object"),
        (b'{"model":', "not valid JSON"),
        (b'{"messages":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "nested deeper"),
        (b'{"messages":[' + b"0," * 100_000 + b"0]}", "more than 100,000 messages"),
    ],
    ids=["array", "cut", "deep", "long"],
)
def test_a_body_that_cannot_be_read_is_refused_with_the_cause(body, cause):
    with pytest.raises(BadInput, match=cause):
        split_request(WIRES["anthropic"], body)


@pytest.mark.parametrize(
    ("line", "headers", "expected"),
    [
        ("POST /v1/models/g-1.5:generateContent", (), ("gemini", "gemini", Action.GENERATE)),
        ("POST /v1beta1/publishers/google/models/g:countTokens", (), ("gemini", "vertex", Action.COUNT)),
        (
            "POST /v1/projects/p/locations/l/publishers/anthropic/models/c@1:rawPredict",
            (),
            ("anthropic", "vertex", Action.GENERATE),
        ),
        ("GET /v1/models", ("anthropic-version",), ("anthropic", "anthropic", Action.LOOK_UP)),
        ("GET /v1/models/ft:gpt-5:org", (), ("chat", "openai", Action.LOOK_UP)),
        ("GET /v1beta/models", (), ("gemini", "gemini", Action.LOOK_UP)),
        ("GET /v1/models/../files", (), ("chat", "openai", Action.OTHER)),
        ("POST /v1/projects/p/locations/l/tuningJobs", (), ("gemini", "vertex", Action.OTHER)),
    ],
)
def test_a_path_names_its_wire_its_provider_and_what_it_does(line, headers, expected):
    endpoint = endpoint_of(*line.split(), headers)

    assert (endpoint.wire.name, endpoint.provider, endpoint.action) == expected
