"""The limits of the translation to Gemini, at the limit and one past it."""

import json

import pytest

from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from tests.support.gemini import call, chunk
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.wires.gemini_rules import MAX_DECLARATIONS, check_tools, rewrite_tools, tools_in
from toolledger.wires.gemini_rules.declarations import MAX_NAME, SAFE_NAME
from toolledger.wires.gemini_rules.editing import MAX_COPIED_CHARS, MAX_GROWTH
from toolledger.wires.gemini_rules.node import MAX_NESTING, MAX_POINTER_CHARS
from toolledger.wires.translation import Translator, translate_error
from toolledger.wires.translation.errors import MAX_MESSAGE_CHARS
from toolledger.wires.translation.generation import MAX_OUTPUT_TOKENS, MAX_THINKING_BUDGET
from toolledger.wires.translation.signatures import MAX_SHORT_ID
from toolledger.wires.translation.translator import CACHED_TOOL_LISTS, MAX_CACHED_BYTES

TEXT = {"type": "string"}


def holding(**properties):
    return {"type": "object", "properties": properties}


def tool(name="f", schema=None, description=""):
    return {"name": name, "description": description, "input_schema": schema or holding(q=TEXT)}


def translated(translator=None, **body):
    request = {"messages": [{"role": "user", "content": "Hello"}], **body}
    return (translator or Translator()).translate(request, "gemini", model="gemini-2.5-pro", request_id="r")


def parts_sent_as_text(schema):
    [rewritten] = rewrite_tools([tool(schema=schema)], "gemini").tools
    return sum("JSON text" in change.message for change in rewritten.changes)


@pytest.mark.parametrize("size", [10_000, 100_000], ids=["growth", "characters"])
def test_copies_within_a_schema(size):
    definition = TEXT | {"description": "a" * size}

    def referring(times):
        return holding(**{f"p{n}": {"$ref": "#/$defs/d"} for n in range(times)}) | {"$defs": {"d": definition}}

    def fits(times):
        return times * len(repr(definition)) <= min(MAX_GROWTH * len(repr(referring(times))), MAX_COPIED_CHARS)

    most = max(filter(fits, range(100)))
    assert (parts_sent_as_text(referring(most)), parts_sent_as_text(referring(most + 1))) == (0, 1)


@pytest.mark.parametrize(("levels", "as_text"), [(MAX_NESTING, 0), (MAX_NESTING + 1, 1)])
def test_a_schemas_nesting(levels, as_text):
    schema = TEXT
    for _ in range(levels):
        schema = holding(p=schema)

    assert parts_sent_as_text(schema) == as_text


def test_loaded_tools():
    tools = [tool(f"t{number}") for number in range(MAX_DECLARATIONS + 1)]

    assert len(tools_in(translated(tools=tools[:-1]).body)) == MAX_DECLARATIONS
    with pytest.raises(BadInput, match="512 tools at most"):
        translated(tools=tools)


def test_a_tools_name():
    names = ["n" * length for length in (SAFE_NAME, SAFE_NAME + 1, MAX_NAME, MAX_NAME + 1)]
    tools = list(map(tool, names))

    sent = [declared["name"] for declared in tools_in(translated(tools=tools).body)]

    assert (sent[0], len(set(sent)), set(map(len, sent))) == (names[0], len(names), {SAFE_NAME})
    assert [hit.tool for hit in check_tools(tools, "gemini").hits] == names[-1:]


def test_a_call_id_that_holds_a_signature():
    translation = translated(thinking={"type": "enabled", "budget_tokens": 2000})
    documents = (chunk(call("f", {}, "s" * length), finish="STOP") for length in range(1, MAX_SHORT_ID))

    answers = [json.loads(translation.answer(jsondoc.dumps(document)).body)["content"] for document in documents]

    assert MAX_SHORT_ID - 1 <= max(len(blocks[-1]["id"]) for blocks in answers) <= MAX_SHORT_ID
    assert [block["type"] for block in answers[-1]] == ["thinking", "tool_use"]


@pytest.mark.parametrize("more", [-1, 0, 1])
def test_output_and_thinking(more):
    thinking = {"type": "enabled", "budget_tokens": MAX_THINKING_BUDGET + more}

    config = translated(max_tokens=MAX_OUTPUT_TOKENS + more, thinking=thinking).body["generationConfig"]

    assert config["maxOutputTokens"] == MAX_OUTPUT_TOKENS + min(more, 0)
    assert config["thinkingConfig"]["thinkingBudget"] == MAX_THINKING_BUDGET + min(more, 0)


def is_remembered(tools, others=0):
    translator = Translator()
    [first] = tools_in(translated(translator, tools=tools).body)
    for number in range(others):
        translated(translator, tools=[tool(f"other-{number}")])
    [again] = tools_in(translated(translator, tools=tools).body)
    assert again == first
    return again["parameters"] is first["parameters"]


def test_lists_of_tools_remembered():
    assert [is_remembered([tool()], others) for others in (CACHED_TOOL_LISTS - 1, CACHED_TOOL_LISTS)] == [True, False]


def test_the_size_of_a_list_of_tools_that_is_remembered():
    room = MAX_CACHED_BYTES - len(jsondoc.dumps([tool()]))

    assert [is_remembered([tool(description="a" * size)]) for size in (room, room + 1)] == [True, False]


@pytest.mark.parametrize(("length", "ending"), [(MAX_POINTER_CHARS, ""), (MAX_POINTER_CHARS + 1, "…")])
def test_a_hits_pointer(length, ending):
    pointer = "/properties/".ljust(length, "n")

    [hit] = check_tools([tool(schema=holding(**{pointer.rpartition("/")[2]: True}))], "gemini").hits

    assert hit.pointer == pointer[:MAX_POINTER_CHARS] + ending


@pytest.mark.parametrize("length", [MAX_MESSAGE_CHARS, MAX_MESSAGE_CHARS + 1])
def test_a_providers_error(length):
    for body in (b"e" * length, jsondoc.dumps({"error": {"message": "e" * length}})):
        assert json.loads(translate_error(500, body).body)["error"]["message"] == "e" * MAX_MESSAGE_CHARS
