"""A call's arguments, converted between the offered schema and the rewritten one.

A rewrite that changes how a value is spelled leaves a marked string in the schema. Marks travel with their keyword
through later rewrites, and the rules take them for the plain strings that the provider will see.
"""

from collections.abc import Callable
from contextlib import suppress

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules.node import Schema, is_number, type_named, type_of

WRAPPER = "value"


class StandIn(str):
    """An enum member that is sent in place of `original`."""

    original: Json


class Encoded(str):
    """The `type` of a node whose value travels as JSON text."""

    original: str | None


class Wrapping(str):
    """The `type` of a root whose only property holds the real arguments."""


def unmarked(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: unmarked(member) for key, member in value.items()}
    if isinstance(value, list):
        return [unmarked(member) for member in value]
    return str(value) if isinstance(value, str) else value


def has_marks(value: Json) -> bool:
    if isinstance(value, dict | list):
        return any(map(has_marks, value.values() if isinstance(value, dict) else value))
    return isinstance(value, StandIn | Encoded | Wrapping)


def from_model(schema: Schema, value: Json) -> Json:
    """A value that does not fit its node is left as it is, for the client to judge."""
    kind = schema.get("type")
    if isinstance(kind, Wrapping) and isinstance(value, dict) and value.keys() == {WRAPPER}:
        return from_model(schema["properties"][WRAPPER], value[WRAPPER])
    if isinstance(value, str):
        for member in schema.get("enum", ()):
            if isinstance(member, StandIn) and member == value:
                return member.original
        if isinstance(kind, Encoded):
            with suppress(BadInput):
                return jsondoc.loads(value)
    if "anyOf" in schema:
        return from_model(_branch_for(schema, value, is_models=True), value)
    return _convert_members(schema, value, from_model)


def to_model(schema: Schema, value: Json) -> Json:
    kind = schema.get("type")
    if isinstance(kind, Wrapping):
        return {WRAPPER: to_model(schema["properties"][WRAPPER], value)}
    if value is None and schema.get("nullable"):
        return None
    if (member := _member_for(schema, value)) is not None:
        return str(member)
    if isinstance(kind, Encoded):
        is_plain_text = isinstance(value, str) and from_model(schema, value) == value
        return value if is_plain_text else jsondoc.dumps(value).decode()
    if "anyOf" in schema:
        return to_model(_branch_for(schema, value, is_models=False), value)
    return _convert_members(schema, value, to_model)


def _member_for(schema: Schema, value: Json) -> Json:
    """The enum member that spells a value of the client's, if any."""
    for member in schema.get("enum", ()):
        original = member.original if isinstance(member, StandIn) else member
        if original == value and type_of(original) == type_of(value):
            return member
    return None


def _convert_members(schema: Schema, value: Json, convert: Callable[[Schema, Json], Json]) -> Json:
    if isinstance(value, list) and "items" in schema:
        return [convert(schema["items"], item) for item in value]
    if isinstance(value, dict):
        return {key: convert(_schema_of(schema, key) or {}, member) for key, member in value.items()}
    return value


def _schema_of(parent: Schema, key: str) -> Schema | None:
    schema = parent.get("properties", {}).get(key, parent.get("additionalProperties"))
    return schema if isinstance(schema, dict) else None


def _branch_for(union: Schema, value: Json, *, is_models: bool) -> Schema:
    fit, branch = max(((_fit(each, value, is_models), each) for each in union["anyOf"]), key=lambda pair: pair[0])
    return branch if fit else {}


def _fit(schema: Schema, value: Json, is_models: bool) -> float:
    """0 where the value, as the model or the client spells it, is not meant for the schema; more for a closer match."""
    kind = schema.get("type")
    if value is None and schema.get("nullable"):
        return 1
    if "anyOf" in schema:
        return max(_fit(branch, value, is_models) for branch in schema["anyOf"])
    if "enum" in schema:
        return 3 if (value in schema["enum"] if is_models else _member_for(schema, value) is not None) else 0
    if isinstance(kind, Encoded):
        meant = from_model(schema, value) if is_models else value
        if not _has_type(meant, kind.original):
            return 0
        # Text that holds an object or array is hardly meant for a branch of plain strings; other text is.
        return 2 if isinstance(value, str) and isinstance(meant, dict | list) else 0.5
    if not _has_type(value, type_named(kind)):
        return 0
    if is_number(value):
        return 1 if schema.get("minimum", value) <= value <= schema.get("maximum", value) else 0
    fits = []
    if isinstance(value, list) and "items" in schema:
        fits = [_fit(schema["items"], item, is_models) for item in value]
    elif isinstance(value, dict):
        fits = [_fit(each, member, is_models) for key, member in value.items() if (each := _schema_of(schema, key))]
        fits += [0 for key in schema.get("required", ()) if key not in value]
    return 1 + sum(fits) if all(fits) else 0


def _has_type(value: Json, kind: str | None) -> bool:
    return kind in (None, type_of(value)) or (kind == "number" and is_number(value))
