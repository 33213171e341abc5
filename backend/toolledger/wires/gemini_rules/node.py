"""A schema node as the rules see it, and the keywords that Google's `Schema` message has fields for."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, TypeAlias

from toolledger.common.jsondoc import Json, pointer_to

Provider: TypeAlias = Literal["gemini", "vertex"]
Schema: TypeAlias = dict[str, Json]

MAX_NESTING = 32
MAX_POINTER_CHARS = 1024

NUMBERS = (int, float, Decimal)
TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
COUNTS = ("minItems", "maxItems", "minProperties", "maxProperties", "minLength", "maxLength")
FIELDS = frozenset(
    {"type", "format", "title", "description", "nullable", "default", "example", "enum", "items", "properties"}
    | {"required", "propertyOrdering", "minimum", "maximum", "pattern", "anyOf", *COUNTS}
)
VERTEX_FIELDS = frozenset({"ref", "defs"})
REFERENCES = ("$ref", "$defs", "definitions")
COMBINATORS = ("allOf", "oneOf")
APPLICATORS = ("not", "if", "then", "else", "prefixItems")
EXCLUSIVE_BOUNDS = ("exclusiveMinimum", "exclusiveMaximum")
_OF_NUMBERS = ("minimum", "maximum", "multipleOf", *EXCLUSIVE_BOUNDS)
KEYWORDS_OF = {
    "object": (
        *("properties", "required", "additionalProperties", "patternProperties", "propertyNames"),
        *("propertyOrdering", "minProperties", "maxProperties"),
    ),
    "array": ("items", "prefixItems", "minItems", "maxItems", "uniqueItems"),
    "string": ("minLength", "maxLength", "pattern", "format"),
    "number": _OF_NUMBERS,
    "integer": _OF_NUMBERS,
}
"""The keywords that say something about one type only."""


@dataclass(slots=True)
class Node:
    value: Json
    provider: Provider
    pointer: str = ""
    depth: int = 0

    def __post_init__(self) -> None:
        # A long property name would otherwise be copied for every node below it.
        if len(self.pointer) > MAX_POINTER_CHARS:
            self.pointer = f"{self.pointer[:MAX_POINTER_CHARS]}…"

    @property
    def schema(self) -> Schema:
        """The node's keywords; none where it is not a JSON object."""
        return self.value if isinstance(self.value, dict) else {}

    @property
    def type(self) -> str | None:
        return type_named(self.schema.get("type"))

    @property
    def members(self) -> list[Json]:
        members = self.schema.get("enum")
        return members if isinstance(members, list) else []

    @property
    def properties(self) -> Schema:
        properties = self.schema.get("properties")
        return properties if isinstance(properties, dict) else {}

    def is_not(self, kind: str) -> bool:
        """False also where `type` is a list or unknown: that has its own rule, and nothing follows from it."""
        return self.type != kind and (self.type is not None or "type" not in self.schema)

    def present(self, *keywords: str) -> list[str]:
        schema = self.schema
        return [keyword for keyword in keywords if keyword in schema]

    def children(self) -> Iterator[tuple[Json, str | int, str]]:
        """The schemas that the provider reads below this one: each one's container, key and pointer."""
        schema = self.schema
        for name in self.properties:
            yield schema["properties"], name, pointer_to(f"{self.pointer}/properties", name)
        if isinstance(schema.get("items"), dict | bool):
            yield schema, "items", f"{self.pointer}/items"
        if isinstance(schema.get("anyOf"), list):
            for index in range(len(schema["anyOf"])):
                yield schema["anyOf"], index, f"{self.pointer}/anyOf/{index}"
        if self.provider == "vertex" and isinstance(schema.get("additionalProperties"), dict):
            yield schema, "additionalProperties", f"{self.pointer}/additionalProperties"


def type_named(name: Json) -> str | None:
    return name.lower() if isinstance(name, str) and name.lower() in TYPES else None


def is_number(value: Json) -> bool:
    return type(value) in NUMBERS


def type_of(value: Json) -> str:
    if isinstance(value, str):
        return "string"
    kinds = {bool: "boolean", int: "integer", list: "array", dict: "object", type(None): "null"}
    return kinds.get(type(value), "number")
