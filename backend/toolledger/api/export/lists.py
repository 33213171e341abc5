"""The lists that can be exported. They are read off the schema, so a new list needs no code here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from graphql import GraphQLObjectType, get_named_type, get_nullable_type, is_leaf_type
from strawberry.utils.str_converters import to_kebab_case

from toolledger.api.graph.execution import Schema

Path = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ExportedList:
    schema: Schema
    field: str
    filter_type: str | None
    node: GraphQLObjectType

    def columns(self, *, bodies: bool) -> list[Path]:
        """The fields that come with the row, and those of the objects that do."""
        return list(_columns(self.schema, self.node, bodies, nested=False))

    def query(self, columns: list[Path]) -> str:
        groups: dict[str, list[str]] = {}
        for name, *inner in columns:
            groups.setdefault(name, []).extend(inner)
        selection = " ".join(f"{name} {{ {' '.join(inner)} }}" if inner else name for name, inner in groups.items())
        declared, passed = (f", $filter: {self.filter_type}", ", filter: $filter") if self.filter_type else ("", "")
        return f"""query($first: Int, $after: String{declared}) {{
            page: {self.field}(first: $first, after: $after{passed}) {{
                nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }} }} }}"""


@cache
def exported_lists(schema: Schema) -> dict[str, ExportedList]:
    """By name in the URL: `toolCalls` is `tool-calls`."""
    assert schema.published.query_type
    lists = {}
    for name, field in schema.published.query_type.fields.items():
        page: Any = get_named_type(field.type)
        if page.name.endswith("Connection"):
            filter_type = str(field.args["filter"].type) if "filter" in field.args else None
            node: Any = get_named_type(page.fields["nodes"].type)
            lists[to_kebab_case(name)] = ExportedList(schema, name, filter_type, node)
    return lists


def _columns(schema: Schema, node: GraphQLObjectType, bodies: bool, nested: bool) -> Iterator[Path]:
    for name in sorted(node.fields, key=lambda name: (name != "id", name != "createdAt")):
        field = node.fields[name]
        kind, is_body = get_nullable_type(field.type), get_named_type(field.type).name == "JSON"
        if is_leaf_type(get_named_type(kind)) and (bodies if is_body else _comes_with_row(schema, node, name)):
            yield (name,)
        elif isinstance(kind, GraphQLObjectType) and _comes_with_row(schema, node, name) and not nested:
            yield from ((name, *inner) for inner in _columns(schema, kind, bodies, nested=True))


def _comes_with_row(schema: Schema, node: GraphQLObjectType, name: str) -> bool:
    """Whether the field needs no look-up, or is marked as exported because a list would say little without it."""
    definition = schema.get_field_for_type(name, node.name)
    return bool(definition and (definition.is_basic_field or definition.metadata.get("exported")))
