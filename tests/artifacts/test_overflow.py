import json

import pytest
from hypothesis import given, settings
from mcp import Client, types
from mcp.server import Server

from tests.artifacts.samples import ANY_JSON, PNG_BASE64, SERVER_TOOL, typed
from toolledger.common import jsondoc
from toolledger.common.sightings import EXECUTION_STAMP
from toolledger.rules.artifacts import normalise
from toolledger.rules.artifacts.overflow import budgeted_size, persistence_failed_result, pointer_result

URI = "toolledger://tool-artifacts/art_" + "ab" * 32
LINK = "http://127.0.0.1:8787/admin/artifacts/1"
ROWS = [{"id": index, "city": "東京🙂"} for index in range(5000)]
TABLE = typed("table", columns=["id", "city"], items=ROWS)
IMAGE = {"type": "image", "mimeType": "image/png", "data": PNG_BASE64}


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def strict(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def point(result, schema=None, body=None):
    body = body or normalise(result, SERVER_TOOL).body
    return pointer_result(result, body, digest="ab" * 32, size=123456, console_url=LINK, output_schema=schema)


def shown_to_the_model(result):
    return json.dumps(result["structuredContent"]) if "structuredContent" in result else result["content"][0]["text"]


async def through_the_official_client(result, schema):
    async def list_tools(context, params):
        return types.ListToolsResult(
            tools=[types.Tool(name="t", input_schema={"type": "object"}, output_schema=schema)]
        )

    async def call_tool(context, params):
        return types.CallToolResult.model_validate(result)

    async with Client(Server("depot", on_list_tools=list_tools, on_call_tool=call_tool)) as client:
        return await client.call_tool("t", {})


CASES = {
    "plain text": (text("🙂" * 50_000), None, False),
    "open schema": (TABLE, {"type": "object"}, False),
    "required rows": (TABLE, {"type": "object", "required": ["x-artifact-type", "items"]}, False),
    "some rows": (TABLE, {"type": "object", "required": ["items"], "properties": {"items": {"minItems": 1}}}, False),
    "closed, with a long string": (
        text("é" * 50_000) | {"structuredContent": {"result": "é" * 50_000}},
        strict(result={"type": "string"}),
        False,
    ),
    "closed, with a formatted string": (
        {"structuredContent": {"result": "https://example.com/" + "a" * 50_000}},
        strict(result={"type": "string", "format": "uri"}),
        True,
    ),
    "closed, with only rows": ({"structuredContent": {"rows": ROWS}}, strict(rows={"type": "array"}), True),
}


@pytest.mark.parametrize("knows_schema", [True, False])
@pytest.mark.parametrize("case", CASES)
async def test_the_official_client_accepts_the_pointer_and_the_model_sees_it(case, knows_schema):
    result, schema, needs_error = CASES[case]

    bounded = point(result, schema if knows_schema else None)
    received = await through_the_official_client(bounded, schema)

    assert received.is_error == (needs_error if knows_schema else schema is not None)
    assert received.content[0].text.startswith(f"uri: {URI}\ntruncated: true\nbytes: 123456\n")
    assert URI in shown_to_the_model(bounded)[:150]
    assert LINK in shown_to_the_model(bounded)
    assert len(json.dumps(bounded)) < 8000
    # The TypeScript client validates the structured content of an error too.
    assert not (bounded["isError"] and "structuredContent" in bounded)


def test_the_preview_is_leading_rows_of_the_stored_body():
    redacted = TABLE["structuredContent"] | {"items": [{"id": 0, "city": "[REDACTED]"}, *ROWS[1:]]}

    pointer = point(TABLE, {}, redacted)["structuredContent"]

    assert pointer["row_count"] == 5000
    assert json.loads(pointer["preview"])["items"][:5] == redacted["items"][:5]


def test_nothing_of_the_unredacted_data_is_in_a_pointer():
    schema = strict(result={"type": "string"}, owner={"type": "string"})
    result = text("private") | {"structuredContent": {"result": "private " * 9000, "owner": "private"}}
    stored = {"blocks": [], "structured_content": {"result": "[REDACTED] " * 9000, "owner": "[REDACTED]"}}

    bounded = point(result, schema, stored)

    assert bounded["structuredContent"]["owner"] == "[REDACTED]"
    assert "private" not in json.dumps(bounded)


def test_media_is_relayed_untouched_and_does_not_count():
    with_image = {"content": [IMAGE, *text("abc")["content"]]}

    assert budgeted_size(with_image) == budgeted_size(text("abc")) == len('{"content":[{"type":"text","text":"abc"}]}')
    assert budgeted_size(typed("image", src="data:image/png;base64," + "A" * 9000)) < 300
    assert point(with_image)["content"][1:] == persistence_failed_result(with_image)["content"][1:] == [IMAGE]


def test_the_stamp_and_the_error_flag_survive():
    bounded = point(text("no") | {"isError": True, "_meta": {EXECUTION_STAMP: "exec_1", "bulk": "x" * 9000}})

    assert (bounded["isError"], bounded["_meta"][EXECUTION_STAMP]) == (True, "exec_1")
    assert len(json.dumps(bounded)) < 8000


@pytest.mark.parametrize("schema", [{"$ref": "urn:example:elsewhere"}, {"type": 7}, {"$ref": "#"}, "object"])
def test_a_schema_that_cannot_be_used_counts_as_unknown(schema):
    assert point(TABLE, schema) == point(TABLE, None)


@pytest.mark.parametrize("schema", [None, {"type": "object"}, strict(items={"type": "array"})])
async def test_a_table_that_could_not_be_stored_loses_trailing_rows(schema):
    bounded = persistence_failed_result(TABLE, output_schema=schema)

    received = await through_the_official_client(bounded, schema)

    head, _, partial = received.content[0].text.partition("\npartial: ")
    kept = json.loads(partial)["items"]
    assert received.is_error
    assert head.startswith("error: result_persistence_failed\ntool_ran: true")
    assert 10 < len(kept) < 5000
    assert kept == ROWS[: len(kept)]
    assert "toolledger://" not in json.dumps(bounded)
    assert len(json.dumps(bounded)) < 8000


def test_text_that_could_not_be_stored_is_cut_between_characters():
    partial = persistence_failed_result(text("🙂" * 50_000))["content"][0]["text"].partition("\npartial: ")[2]

    assert len(partial) > 500
    assert set(partial) == {"🙂"}


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(ANY_JSON, ANY_JSON, ANY_JSON)
def test_any_json_gets_a_bounded_result(result, body, schema):
    assert budgeted_size(result) > 0
    assert len(jsondoc.dumps(point(result, schema, body))) < 8000
    assert len(jsondoc.dumps(persistence_failed_result(result, output_schema=schema))) < 8000
