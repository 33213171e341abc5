"""Reading `effect_targets`, which all of these lists share."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, func, inspect, literal, tuple_

from toolledger.api.analysis.periods import minute_of, moment_of
from toolledger.api.graph.context import Context
from toolledger.api.graph.paging import Connection, Node, connection, page_size
from toolledger.common.errors import BadInput
from toolledger.common.ids import first_id_at
from toolledger.common.jsondoc import printable
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.effects import TargetRow

TARGETS = inspect(TargetRow).columns

Since = Annotated[
    datetime | None, strawberry.argument(description="Only rows with a call from this minute on. Counts stay whole.")
]
Search = Annotated[str | None, strawberry.argument(description="Text that the name must contain, in any case.")]


def select_rows(workspace: str, since: datetime | None = None, search: str | None = None) -> AnySelect:
    rows: AnySelect = Select(*TARGETS).where(TARGETS.workspace == workspace, TARGETS.calls > 0)
    if since:
        rows = rows.where(TARGETS.last_id >= first_id_in_minute(since))
    return rows.where(func.strpos(func.lower(TARGETS.name), func.lower(printable(search))) > 0) if search else rows


def first_id_in_minute(moment: datetime) -> UUID:
    """Widened as the overview's range is, so that its figures agree with these lists."""
    return first_id_at(moment_of(minute_of(moment)))


async def page_by(
    context: Context, rows: AnySelect, by: str, node: Callable[..., Node], first: int | None, after: str | None
) -> Connection[Node]:
    """One page, the highest value of the column `by` first."""
    size, order = page_size(first), (TARGETS[by], TARGETS.key)
    if after is not None:
        try:
            value, key = after.split("_")
            last_seen = _bigint(value) if by == "calls" else UUID(value), _bigint(key)
        except (ValueError, OverflowError):
            raise BadInput("`after` must be a value that this API has returned") from None
        rows = rows.where(tuple_(*order) < tuple_(*map(literal, last_seen, (column.type for column in order))))

    def cursor(row: Any) -> str:
        return f"{getattr(row, by)}_{row.key}"

    found = await context.rows(rows.order_by(*(column.desc() for column in order)).limit(size + 1))
    return connection(found, size, node, cursor)


def _bigint(text: str) -> int:
    return int.from_bytes(int(text).to_bytes(8, signed=True), signed=True)
