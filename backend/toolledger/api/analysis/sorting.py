"""Keyset paging in the order of any number or time, with an id to break ties."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

import strawberry
from sqlalchemy import Select, literal, tuple_

from toolledger.api.graph.context import Context
from toolledger.api.graph.paging import Connection, Node, connection, page_size
from toolledger.api.graph.scalars import parse_id
from toolledger.common.errors import BadInput

Ascending = Annotated[bool, strawberry.argument(description="True puts the lowest or earliest first.")]

_MICROSECOND = timedelta(microseconds=1)
_ZEROS: dict[type, Any] = {datetime: datetime(1970, 1, 1, tzinfo=UTC), timedelta: timedelta()}


async def sorted_page(
    context: Context,
    parts: Sequence[tuple[Select[Any], Any]],
    node: Callable[..., Node],
    first: int | None,
    after: str | None,
    *,
    ascending: bool,
) -> Connection[Node]:
    """One page of the rows of some selects, each with an `id` column and paired with what to sort it by.

    A cursor holds the row's sort key and its id.
    """
    size, zero = page_size(first), _ZEROS.get(parts[0][1].type.python_type)

    def cursor(row: Any) -> str:
        return f"{row.sort_key if zero is None else (row.sort_key - zero) // _MICROSECOND}_{row.id.hex}"

    return connection(await sorted_rows(context, parts, size + 1, after, ascending=ascending), size, node, cursor)


async def sorted_rows(
    context: Context, parts: Sequence[tuple[Select[Any], Any]], count: int, after: str | None, *, ascending: bool
) -> list[Any]:
    """The first `count` rows after a cursor of `sorted_page`."""
    kind = parts[0][1].type
    zero, last_seen = _ZEROS.get(kind.python_type), None
    if after is not None:
        number, _, row_id = after.partition("_")
        try:
            value = int.from_bytes(int(number).to_bytes(8, signed=True), signed=True)
            key = value if zero is None else zero + value * _MICROSECOND
        except (ValueError, OverflowError):
            raise BadInput("`after` must be a value that this API has returned") from None
        last_seen = tuple_(literal(key, kind), literal(parse_id(row_id, "after")))
    rows: list[Any] = []
    for statement, by in parts:
        order = by, statement.selected_columns.id
        if last_seen is not None:
            statement = statement.where(tuple_(*order) > last_seen if ascending else tuple_(*order) < last_seen)
        statement = statement.add_columns(by.label("sort_key")).order_by(*(c if ascending else c.desc() for c in order))
        rows += await context.rows(statement.limit(count))
    rows.sort(key=lambda row: (row.sort_key, row.id), reverse=not ascending)
    return rows[:count]
