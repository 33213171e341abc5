"""Pages through calls, requests and hook events together, oldest first."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Generic, NamedTuple
from uuid import UUID

import strawberry
from sqlalchemy import Select, TableValuedAlias, true

from toolledger.api.graph.context import Context
from toolledger.api.graph.paging import Connection, Edge, Node, PageInfo, page_size
from toolledger.api.graph.scalars import parse_id

Around = Annotated[
    strawberry.ID | None,
    strawberry.argument(description="Without a cursor: start shortly before this step, span, call, request or event."),
]
Before = Annotated[
    str | None, strawberry.argument(description="Without `after`: the page that ends before this cursor.")
]


class Position(NamedTuple):
    """Which page is asked for."""

    first: int | None
    after: str | None = None
    before: str | None = None
    around: str | None = None

    @property
    def target(self) -> UUID | None:
        return None if self.around is None else Place.parse(self.around, "around").row_id


class Place(NamedTuple):
    row_id: UUID
    part: str = ""
    """Tells apart, and orders, the entries that one id gives."""

    def __str__(self) -> str:
        return f"{self.row_id}.{self.part}" if self.part else str(self.row_id)

    @staticmethod
    def parse(text: str, name: str) -> "Place":
        row_id, _, part = text.partition(".")
        return Place(parse_id(row_id, name), part)


@dataclass(frozen=True, slots=True)
class Source(Generic[Node]):
    rows: Select[Any]
    entries: Callable[[Context, Sequence[Any]], Awaitable[list[tuple[Place, Node]]]]
    """A row may give no entry, one or two."""
    for_each: TableValuedAlias | None = None
    """A table that `rows` refers to. Each of its rows has a walk of its own along the index."""

    def walk(self, start: UUID | None, count: int, *, backwards: bool) -> Select[Any]:
        """The first `count` rows from `start` on."""

        def first_of(rows: Select[Any]) -> Select[Any]:
            row_id = rows.selected_columns.id
            return rows.order_by(row_id.desc() if backwards else row_id).limit(count)

        row_id = self.rows.selected_columns.id
        rows = first_of(self.rows.where(row_id <= start if backwards else row_id >= start) if start else self.rows)
        if self.for_each is None:
            return rows
        found = rows.lateral("found")
        merged: Select[Any] = Select(found)
        return first_of(merged.select_from(self.for_each.join(found, true())))


async def timeline(
    context: Context, sources: Sequence[Source[Node]], position: Position, target: UUID | None
) -> Connection[Node]:
    """`target` is the row that stands for `position.around`."""
    size = page_size(position.first)
    if position.after is None and position.before is not None:
        earlier = await _beyond(context, sources, Place.parse(position.before, "before"), size, backwards=True)
        found, has_next_page = earlier[:size][::-1], True
    else:
        cursor = None if position.after is None else Place.parse(position.after, "after")
        later = await _beyond(
            context, sources, cursor or (target and await _shortly_before(context, sources, target, size // 4)), size
        )
        found, has_next_page = later[:size], len(later) > size
    edges = [Edge(cursor=str(place), node=node) for place, node in found]
    page_info = PageInfo(has_next_page=has_next_page, end_cursor=edges[-1].cursor if edges else None)
    return Connection(edges=edges, nodes=[edge.node for edge in edges], page_info=page_info)


async def _beyond(
    context: Context, sources: Sequence[Source[Node]], bound: Place | UUID | None, size: int, *, backwards: bool = False
) -> list[tuple[Place, Node]]:
    """The entries past a place or from an id on, nearest first: more than `size` of them, unless they run out."""
    start, seen = (bound.row_id, bound) if isinstance(bound, Place) else (bound, None)
    found: list[tuple[Place, Node]] = []
    while True:
        entries, start = await _read(context, sources, start, size + 1, backwards)
        found += [entry for entry in entries if not seen or (entry[0] < seen if backwards else entry[0] > seen)]
        if start is None or len(found) > size:
            return found


async def _read(
    context: Context, sources: Sequence[Source[Node]], start: UUID | None, count: int, backwards: bool
) -> tuple[list[tuple[Place, Node]], UUID | None]:
    """The entries of the first `count` ids from `start` on, and the next id if there is one."""
    read = await asyncio.gather(*(context.rows(one.walk(start, count + 1, backwards=backwards)) for one in sources))
    row_ids = sorted({row.id for rows in read for row in rows}, reverse=backwards)
    wanted, entries = set(row_ids[:count]), []
    for source, rows in zip(sources, read, strict=True):
        entries += await source.entries(context, [row for row in rows if row.id in wanted])
    entries.sort(key=lambda entry: entry[0], reverse=backwards)
    return entries, row_ids[count] if len(row_ids) > count else None


async def _shortly_before(context: Context, sources: Sequence[Source[Node]], target: UUID, count: int) -> UUID:
    only_ids = (replace(one, rows=one.rows.with_only_columns(one.rows.selected_columns.id)) for one in sources)
    read = await asyncio.gather(*(context.rows(one.walk(target, count + 1, backwards=True)) for one in only_ids))
    return sorted({target, *(row.id for rows in read for row in rows)})[-count - 1 :][0]
