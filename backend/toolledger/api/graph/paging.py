"""Keyset paging. Ids hold their rows' times, so order, cursors and time ranges all use the id."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, Generic, TypeVar
from uuid import UUID

import strawberry
from sqlalchemy import ColumnElement

from toolledger.api.graph.context import Context
from toolledger.api.graph.scalars import parse_id
from toolledger.common import ids
from toolledger.common.errors import BadInput
from toolledger.store.call_rows import AnySelect

DEFAULT_PAGE = 50
MAX_PAGE = 500

Node = TypeVar("Node")
First = Annotated[int | None, strawberry.argument(description=f"Rows to return: {DEFAULT_PAGE}, or up to {MAX_PAGE}.")]
After = Annotated[str | None, strawberry.argument(description="The cursor to go on from.")]


@strawberry.type(description="Where a page ends.")
class PageInfo:
    has_next_page: bool = strawberry.field(description="Whether to ask again, with `endCursor` as `after`.")
    end_cursor: str | None = strawberry.field(description="Null on an empty page.")


@strawberry.type(description="A row and its place in the list.")
class Edge(Generic[Node]):
    cursor: str = strawberry.field(description="Pass it as `after` to go on from this row.")
    node: Node = strawberry.field(description="The row.")


@strawberry.type(description="One page of a list.")
class Connection(Generic[Node]):
    edges: list[Edge[Node]] = strawberry.field(description="The page's rows, each with its cursor.")
    nodes: list[Node] = strawberry.field(description="The same rows without cursors.")
    page_info: PageInfo = strawberry.field(description="Where the page ends.")


@strawberry.input
class TimeRange:
    """The base of a filter on rows that have a time."""

    since: datetime | None = strawberry.field(default=None, description="Rows from this moment on.")
    until: datetime | None = strawberry.field(default=None, description="Rows before this moment.")

    def during(self, id_column: Any) -> Iterator[ColumnElement[bool]]:
        if self.since is not None:
            yield id_column >= ids.first_id_at(self.since)
        if self.until is not None:
            yield id_column < ids.first_id_at(self.until)


def page_size(first: int | None) -> int:
    if first is None:
        return DEFAULT_PAGE
    if not 0 <= first <= MAX_PAGE:
        raise BadInput(f"`first` must be from 0 to {MAX_PAGE}")
    return first


def cursor_id(after: str | None) -> UUID | None:
    return None if after is None else parse_id(after, "after")


def connection(
    rows: Sequence[Any], size: int, node: Callable[..., Node], cursor: Callable[[Any], str] = lambda row: row.id.hex
) -> Connection[Node]:
    """`rows` has one more than `size` where the list goes on. Each becomes `node(row=row)`."""
    edges = [Edge(cursor=cursor(row), node=node(row=row)) for row in rows[:size]]
    page_info = PageInfo(has_next_page=len(rows) > size, end_cursor=edges[-1].cursor if edges else None)
    return Connection(edges=edges, nodes=[edge.node for edge in edges], page_info=page_info)


async def page(
    context: Context,
    statement: AnySelect,
    node: Callable[..., Node],
    first: int | None,
    after: str | None,
) -> Connection[Node]:
    """One page of a select that has an `id` column, newest first."""
    size, last_seen, row_id = page_size(first), cursor_id(after), statement.selected_columns.id
    if last_seen is not None:
        statement = statement.where(row_id < last_seen)
    rows = await context.rows(statement.order_by(row_id.desc()).limit(size + 1))
    return connection(rows, size, node)
