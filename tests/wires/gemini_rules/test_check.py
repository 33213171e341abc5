import json
from pathlib import Path

import pytest

from toolledger.common.errors import BadInput
from toolledger.wires.gemini_rules import RULES, check_tools, rewrite_tools, tools_in

CASES = json.loads((Path(__file__).parents[2] / "data/gemini-cases.json").read_text())
TEXT = {"type": "string"}


def tool(node, name="lookup"):
    return {"name": name, "input_schema": {"type": "object", "properties": {"p": node}}}


def rules(hits):
    return [hit.rule for hit in hits]


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_each_case_has_its_hits_and_none_once_rewritten(case):
    verdicts = check_tools(case["tools"], case["provider"])
    sent = [each.declaration for each in rewrite_tools(case["tools"], case["provider"]).tools]

    assert sorted((hit.rule, hit.tool, hit.pointer) for hit in verdicts.hits) == sorted(
        (hit["rule"], hit["tool"], hit["pointer"]) for hit in case["hits"]
    )
    assert verdicts.warnings == ()
    assert check_tools(sent, case["provider"]).hits == ()


@pytest.mark.parametrize(
    ("node", "provider", "rule"),
    [
        ({"type": "object"}, "gemini", "empty-object-properties"),
        ({"type": "string", "format": "uri"}, "gemini", "unsupported-format"),
        ({"oneOf": [TEXT]}, "vertex", "oneof-allof"),
        ({"type": "string", "not": {"const": "a"}}, "gemini", "other-applicator"),
        ({"type": "string", "enum": []}, "gemini", "enum-empty-list"),
        ({"$ref": "#"}, "vertex", "ref-keyword"),
        ({"type": "integer", "enum": ["1"]}, "vertex", "enum-on-non-string"),
        ({}, "gemini", "missing-type"),
        ({"type": "string", "maxLength": "long"}, "gemini", "malformed-value"),
        ("string", "gemini", "malformed-value"),
    ],
)
def test_a_disputed_rule_warns_and_is_no_hit(node, provider, rule):
    verdicts = check_tools([tool(node)], provider)

    assert (rules(verdicts.hits), rules(verdicts.warnings)) == ([], [rule])


@pytest.mark.parametrize(
    ("length", "hits", "warnings"),
    [(64, [], []), (65, [], ["name-over-64"]), (128, [], ["name-over-64"]), (129, ["name-too-long"], [])],
)
def test_name_lengths_at_their_bounds(length, hits, warnings):
    verdicts = check_tools([tool(TEXT, "n" * length)], "gemini")

    assert (rules(verdicts.hits), rules(verdicts.warnings)) == (hits, warnings)


def test_only_the_first_tool_past_the_ceiling_is_a_hit():
    tools = [tool(TEXT, f"t{number}") for number in range(1, 516)]

    assert check_tools(tools[:512], "vertex").hits == ()
    assert [(hit.rule, hit.tool) for hit in check_tools(tools, "vertex").hits] == [("too-many-declarations", "t513")]


def test_an_unknown_type_silences_the_rules_that_depend_on_it_but_not_the_children():
    node = {"type": "list", "enum": ["a"], "items": {"type": "object", "properties": {"a/b~": True}}}

    assert [(hit.rule, hit.pointer) for hit in check_tools([tool(node)], "gemini").hits] == [
        ("type-invalid", "/properties/p"),
        ("boolean-schema", "/properties/p/items/properties/a~1b~0"),
    ]


def test_a_pointer_is_cut_where_names_are_endless():
    schema = {"type": "object", "properties": {"n" * 50_000: {"type": "array", "items": True}}}

    (hit,) = check_tools([{"name": "f", "input_schema": schema}], "gemini").hits

    assert (len(hit.pointer), hit.pointer[-1]) == (1025, "…")


def test_a_json_schema_field_is_bound_only_by_the_rules_on_declarations_and_the_root():
    loose = tool({"type": ["string", "null"], "const": "a"}, "bad name")
    declared = {"name": "rows", "parametersJsonSchema": {"type": "array"}}

    assert rules(check_tools([loose], "vertex", field="parametersJsonSchema").hits) == ["name-pattern"]
    assert rules(check_tools([declared], "vertex").hits) == ["root-not-object"]


@pytest.mark.parametrize(
    ("tools", "cause"),
    [({"a": 1}, "must be a list"), (None, "not JSON null"), ([3], r"tools\[0\] must be an object"), ([{}], "no name")],
)
def test_what_is_no_list_of_tools_is_refused_with_the_cause(tools, cause):
    with pytest.raises(BadInput, match=cause):
        check_tools(tools, "gemini")


BARE_ARRAY = tool({"type": "array"})["input_schema"]


@pytest.mark.parametrize(
    "document",
    [
        [{"name": "f", "input_schema": BARE_ARRAY}],
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "f", "inputSchema": BARE_ARRAY}]}},
        {"tools": [{"type": "function", "function": {"name": "f", "parameters": BARE_ARRAY}}]},
        {"tools": [{"type": "web_search"}, {"name": "ns", "tools": [{"name": "f", "parameters": BARE_ARRAY}]}]},
        {"tools": [{"googleSearch": {}}, {"functionDeclarations": [{"name": "f", "parameters": BARE_ARRAY}]}]},
    ],
)
def test_tools_are_found_in_every_format(document):
    hits = check_tools(tools_in(document), "gemini").hits

    assert [(hit.rule, hit.tool) for hit in hits] == [("array-without-items", "f")]


def test_the_manual_gives_every_rule_with_its_standing():
    manual = (Path(__file__).parents[3] / "docs/gemini.md").read_text()
    words = {"settled": "hit", "disputed": "warning", None: "-"}

    for rule in RULES:
        assert f"| `{rule.id}` | {words[rule.scope.get('gemini')]} | {words[rule.scope.get('vertex')]} |" in manual
