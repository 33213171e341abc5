import copy

import pytest
from google.genai import types
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from toolledger.common import jsondoc
from toolledger.wires.gemini_rules import check_tools, rewrite_tools

SCALARS = [None, True, False, 0, 1, 2, 7, -1.5, 1e308, "", "a", "1", "string", "(empty)", "\ud83d"]
JUNK = [*SCALARS, [], {}, ["a"], [1, 2], [[]], {"a": 1}, {"type": "array"}]
TYPES = ["string", "integer", "number", "boolean", "array", "object", "object", "null", "OBJECT", "int", "thing"]
REFERENCES = ["#", "#/$defs/a", "#/$defs/b", "#/properties/a", "#/anyOf/0", "#/nowhere", "other.json"]
NAMES = ["a", "b", "value", "type", "$ref"]


def random_schema(random, depth):
    """Well-formed keywords in any combination, with a share of values of the wrong kind."""
    if random.random() < 0.1:
        return random.choice([True, False, *JUNK])

    def one():
        return random_schema(random, depth - 1) if depth else {"type": random.choice(TYPES)}

    def some(pool):
        return random.sample(pool, random.randint(0, 3))

    makers = {
        "type": lambda: random.choice(TYPES) if random.random() < 0.7 else some(TYPES),
        "enum": lambda: some(JUNK),
        "required": lambda: some(NAMES),
        "$ref": lambda: random.choice(REFERENCES),
        **dict.fromkeys(["properties", "$defs"], lambda: {name: one() for name in some(NAMES)}),
        **dict.fromkeys(["items", "additionalProperties", "not"], one),
        **dict.fromkeys(["anyOf", "oneOf", "allOf", "prefixItems"], lambda: [one() for _ in some(NAMES)]),
    }
    plain = ["const", "default", "description", "format", "minimum", "exclusiveMinimum", "exclusiveMaximum", "maxItems"]
    pool = [*makers, *plain, "nullable", "x-y", "uniqueItems", *["type", "properties", "anyOf", "items"] * 3]
    return {
        key: makers[key]() if key in makers and random.random() < 0.95 else random.choice(JUNK)
        for key in random.sample(pool, random.randint(0, 5))
    }


def random_tools(random):
    names = ["f", "f", "g", "", "bad name", "n" * 70, "n" * 200]
    return [{"name": random.choice(names), "input_schema": random_schema(random, 3)} for _ in range(3)]


def assert_sound(tools, provider):
    offered = copy.deepcopy(tools)
    first = rewrite_tools(tools, provider)
    sent = jsondoc.loads(jsondoc.dumps([tool.declaration for tool in first.tools]))
    second = rewrite_tools(sent, provider)
    verdicts = check_tools(sent, provider)

    assert tools == offered
    assert verdicts.hits == ()
    assert {warning.rule for warning in verdicts.warnings} <= {"missing-type", "parameter-name"}
    assert [tool.declaration for tool in second.tools] == sent
    assert [change for tool in second.tools for change in tool.changes] == []
    for declaration in sent:
        types.FunctionDeclaration.model_validate(declaration)
    for tool in first.tools:
        for value in JUNK:
            jsondoc.dumps(first.from_model(tool.name, {"a": value, "value": value}))
            jsondoc.dumps(first.to_model(tool.offered_name, {"a": value}))


@pytest.mark.parametrize("provider", ["gemini", "vertex"])
@settings(derandomize=True, max_examples=300, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(random=st.randoms(use_true_random=True))
def test_a_rewritten_schema_has_no_hits_and_rewriting_twice_changes_nothing(provider, random):
    assert_sound(random_tools(random), provider)
