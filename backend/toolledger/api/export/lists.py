"""The lists that can be exported. They are read off the schema, so a new list needs no code here."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from graphql import (
    GraphQLObjectType,
    get_named_type,
    get_nullable_type,
    is_leaf_type,
    is_list_type,
    is_required_argument,
)
from strawberry.utils.str_converters import to_kebab_case

from toolledger.api.graph.execution import Schema
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json

Path = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class ExportedList:
    schema: Schema
    field: str
    arguments: dict[str, str]
    """Their types by name, without those for paging."""
    node: GraphQLObjectType

    def variables(self, where: Json) -> Json:
        """A list that has no filter takes the conditions as its arguments."""
        if "filter" in self.arguments:
            return {"filter": where}
        if where and not (isinstance(where, dict) and where.keys() <= self.arguments.keys()):
            takes = f"only the conditions {', '.join(self.arguments)}" if self.arguments else "no filter"
            raise BadInput(f"the list {to_kebab_case(self.field)} takes {takes}")
        return where or {}

    def columns(self, *, bodies: bool) -> list[Path]:
        """The fields that come with the row, and those of the objects that do."""
        return list(_columns(self.schema, self.node, bodies, nested=False))

    def query(self, columns: list[Path]) -> str:
        groups: dict[str, list[str]] = {}
        for name, *inner in columns:
            groups.setdefault(name, []).extend(
                inner or getattr(get_named_type(self.node.fields[name].type), "fields", ())
            )
        selection = " ".join(f"{name} {{ {' '.join(inner)} }}" if inner else name for name, inner in groups.items())
        declared = "".join(f", ${name}: {kind}" for name, kind in self.arguments.items())
        passed = "".join(f", {name}: ${name}" for name in self.arguments)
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
            arguments = {
                name: str(argument.type if is_required_argument(argument) else get_nullable_type(argument.type))
                for name, argument in field.args.items()
                if name not in ("first", "after")
            }
            node: Any = get_named_type(page.fields["nodes"].type)
            lists[to_kebab_case(name)] = ExportedList(schema, name, arguments, node)
    return lists


def _columns(schema: Schema, node: GraphQLObjectType, bodies: bool, nested: bool) -> Iterator[Path]:
    for name in sorted(node.fields, key=lambda name: (name != "id", name != "createdAt")):
        field = node.fields[name]
        kind, is_body = get_nullable_type(field.type), get_named_type(field.type).name == "JSON"
        is_marked_list = is_list_type(kind) and _is_marked(schema, node, name) and not nested
        if (is_leaf_type(get_named_type(kind)) or is_marked_list) and (
            bodies if is_body else _comes_with_row(schema, node, name)
        ):
            yield (name,)
        elif isinstance(kind, GraphQLObjectType) and _comes_with_row(schema, node, name) and not nested:
            yield from ((name, *inner) for inner in _columns(schema, kind, bodies, nested=True))


def _comes_with_row(schema: Schema, node: GraphQLObjectType, name: str) -> bool:
    """Whether the field needs no look-up, or is marked as exported because a list would say little without it."""
    definition = schema.get_field_for_type(name, node.name)
    return bool(definition and definition.is_basic_field) or _is_marked(schema, node, name)


def _is_marked(schema: Schema, node: GraphQLObjectType, name: str) -> bool:
    definition = schema.get_field_for_type(name, node.name)
    return bool(definition and definition.metadata.get("exported"))
