import copy
import hashlib

import pytest
from hypothesis import given, settings

from tests.artifacts.samples import ANY_JSON, CAPTURED_CLIENTS, EXAMPLES, PNG, PNG_BASE64, SERVER_TOOL, hook_runs, typed
from toolledger.common import jsondoc
from toolledger.common.sightings import EXECUTION_STAMP, Tool
from toolledger.rules.artifacts import TYPES, artifact_kind, describe, normalise, summarise_input
from toolledger.rules.effects import file_path

TEXT = {"content": [{"type": "text", "text": "a.txt"}]}
UI = {"content": [{"type": "resource", "resource": {"uri": "ui://orders", "text": "<p>"}}]}


@pytest.mark.parametrize("kind", TYPES[:-1])
def test_a_declared_type_keeps_every_field_as_sent(kind):
    sent = EXAMPLES[kind]["structuredContent"] | {"unheard_of": 1}

    artifact = normalise({"structuredContent": sent}, SERVER_TOOL)

    assert (artifact.type, artifact.body, artifact.is_structured) == (kind, sent, True)


@pytest.mark.parametrize("declared", ["Table", "spreadsheet", ["table"], None])
def test_an_unknown_type_is_a_tool_result(declared):
    artifact = normalise(typed(declared), SERVER_TOOL)

    assert (artifact.type, artifact.body["structured_content"]) == ("tool_result", {"x-artifact-type": declared})


def test_media_blocks_keep_the_size_and_digest_of_their_decoded_bytes():
    blocks = [
        {"type": "image", "mimeType": "image/png", "data": PNG_BASE64},
        {"type": "resource", "resource": {"uri": "a://b", "mimeType": "image/png", "blob": PNG_BASE64}},
    ]
    digest = hashlib.sha256(PNG).hexdigest()

    assert normalise({"content": blocks}, SERVER_TOOL).body["blocks"] == [
        {"type": "image", "mime_type": "image/png", "byte_len": 520, "sha256": digest},
        {"type": "resource", "uri": "a://b", "mime_type": "image/png", "blob_byte_len": 520, "blob_sha256": digest},
    ]


def test_an_unknown_block_keeps_its_fields_but_not_its_bytes():
    [block] = normalise({"content": [{"type": "mesh", "name": "cog", "data": "AAEC" * 5}]}, SERVER_TOOL).body["blocks"]

    assert (block["type"], block["value"]["name"]) == ("mesh", "cog")
    assert block["value"]["data"].startswith("[media application/octet-stream, 15 bytes")


def test_the_stamp_changes_nothing():
    stamped = TEXT | {"_meta": {EXECUTION_STAMP: "exec_1"}, "resultType": "complete"}

    assert normalise(stamped, SERVER_TOOL) == normalise(TEXT, SERVER_TOOL)
    assert not normalise(stamped, SERVER_TOOL).is_structured


@pytest.mark.parametrize("result", ["a.txt", ["a.txt"], TEXT["content"], {"content": "a.txt"}])
def test_bare_text_and_bare_blocks_are_results_too(result):
    assert normalise(result, SERVER_TOOL) == normalise(TEXT, SERVER_TOOL)


@pytest.mark.parametrize("result", [0, False, [1], {"title": "ls"}, {"content": "a", "path": "b"}])
def test_any_other_shape_is_kept_as_json(result):
    assert normalise(result, SERVER_TOOL).body["structured_content"] == result


def test_a_builtin_is_structured_only_if_it_declares_a_type():
    assert not normalise({"structuredContent": {"stdout": ""}}, Tool("Bash")).is_structured
    assert normalise(EXAMPLES["table"], Tool("Bash")).is_structured


@pytest.mark.parametrize(
    ("tool", "result", "kind"),
    [
        (Tool("Read", {"file_path": "a"}), TEXT | {"isError": True}, "file"),
        (Tool("Read", {"note": "file_path"}), TEXT, None),
        (Tool("Bash", {"file_path": "a"}), EXAMPLES["table"], None),
        (Tool("read", {"path": "a"}, "files"), TEXT, None),
        (SERVER_TOOL, EXAMPLES["table"] | UI, "ui"),
        (SERVER_TOOL, EXAMPLES["image"], "card"),
        (SERVER_TOOL, EXAMPLES["tool_result"], "body"),
    ],
)
def test_the_first_matching_rule_gives_the_kind(tool, result, kind):
    assert artifact_kind(tool, normalise(result, tool)) == kind


@pytest.mark.parametrize(
    "tool",
    [
        Tool("NotebookEdit", {"notebook_path": "a.x"}),
        Tool("edit", {"filePath": "a.x"}),
        Tool("replace", {"file_path": "a.x"}),
        Tool("write", {"path": "a.x"}),
        Tool("apply_patch", "*** Begin Patch\r\n*** Update File: a.x\r\n"),
        Tool("apply_patch", {"command": "*** Begin Patch\n*** Add File: a.x\n+a"}),
        Tool("apply_patch", {"patchText": "*** Delete File: a.x"}),
    ],
)
def test_each_client_has_its_file_tools_known(tool):
    assert file_path(tool) == summarise_input(tool.input) == "a.x"


def test_a_table_is_described_by_its_rows_and_columns():
    body = {"title": "Stock", "columns": ["sku", {"name": "n", "label": "Count"}], "rows": [[1, 2]] * 1200}

    described = describe("table", body)

    assert (described.title, described.excerpt, described.row_count) == ("Stock", "1,200 rows · sku, Count", 1200)


def test_an_excerpt_is_one_short_printable_line():
    excerpt = describe("text", {"content": "\x1b[31mred\x1b[0m\n\n a\x00" + "é" * 9000}).excerpt

    assert excerpt == "red a\\u0000" + "é" * 148 + "…"


@pytest.mark.parametrize("client", CAPTURED_CLIENTS)
def test_a_shell_result_is_described_by_its_output(client):
    run = hook_runs(client, "builtin_success")[0]

    assert describe("tool_result", normalise(run.result, run.tool).body).excerpt == "hello from the shell"


@pytest.mark.parametrize(
    ("input", "summary"),
    [
        ({"description": "List", "command": "ls\n-l"}, "ls -l"),
        ({"command": ["git", "status"]}, "git status"),
        ({"text": "ping"}, "ping"),
        ({"limit": 3, "city": "Bern"}, "limit: 3, city: Bern"),
        ([1, 2], "[1, 2]"),
        ({}, None),
    ],
)
def test_an_input_is_summarised_by_its_most_telling_part(input, summary):
    assert summarise_input(input) == summary


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(ANY_JSON)
def test_any_json_is_taken_and_left_unchanged(value):
    before = copy.deepcopy(value)

    artifact = normalise(value, SERVER_TOOL)
    descriptions = [describe(artifact.type, artifact.body), *(describe(kind, value) for kind in TYPES)]
    lines = [summarise_input(value), *(each.excerpt for each in descriptions)]
    file_path(Tool("apply_patch", value))

    assert jsondoc.canonical(artifact.body)
    assert all(len(line) <= 160 and jsondoc.printable(line) == line for line in lines if line)
    assert value == before
