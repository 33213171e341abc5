"""The change feed. Each row carries the transaction that last wrote it.

Transactions commit out of order, so the feed stops short of the oldest that is still open: nothing can later appear
behind a reader's place in it.
"""

import re
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import BigInteger, ColumnElement, Select, exists, literal, literal_column, null, tuple_, union_all
from sqlmodel import col

from toolledger.common.errors import BadInput
from toolledger.store.call_rows import AnySelect, select_calls
from toolledger.store.tables.calls import CallRow, RemovedCallRow

HORIZON = literal_column(
    "(SELECT base + pg_snapshot_xmin(pg_current_snapshot())::text::bigint FROM change_feed)", BigInteger
)
"""Every transaction below it has ended."""


class Place(NamedTuple):
    change: int
    id: UUID

    @classmethod
    def of_cursor(cls, cursor: str, lineage: UUID) -> "Place":
        if not (parts := re.fullmatch(r"([0-9a-f]{32})\.(-1|[0-9]{1,18})\.([0-9a-f]{32})", cursor)):
            raise BadInput("`after` is not a cursor of the change feed")
        if parts[1] != lineage.hex:
            raise BadInput(
                "`after` is from before this ledger was restored, or from another: drop your copy and ask without it"
            )
        return cls(int(parts[2]), UUID(parts[3]))

    def cursor(self, lineage: UUID) -> str:
        return f"{lineage.hex}.{self.change}.{self.id.hex}"


START = Place(-1, UUID(int=0))


def is_past(table: Any, place: Place) -> ColumnElement[bool]:
    """The index on `change` is partial, and only a plain comparison lets the planner use it."""
    is_later = tuple_(col(table.change), col(table.id)) > tuple_(literal(place.change, BigInteger), literal(place.id))
    return (col(table.change) >= place.change) & is_later


def select_changes(workspace: str, after: Place, limit: int) -> AnySelect:
    """Each row has `change`, `changed_id`, `first_change`, `merged_into`, and a call's columns, null for a removed one.

    It is one statement, so a call is shown as it was at its place in the feed.
    """

    def next_of(table: type[CallRow | RemovedCallRow], first_change: Any, merged_into: Any) -> AnySelect:
        columns: tuple[Any, ...] = col(table.change), col(table.id).label("changed_id")
        return (
            Select(*columns, first_change.label("first_change"), merged_into.label("merged_into"))
            .where(col(table.workspace) == workspace, is_past(table, after), col(table.change) < HORIZON)
            .order_by(col(table.change), col(table.id))
            .limit(limit)
        )

    is_back = exists().where(col(CallRow.workspace) == workspace, col(CallRow.id) == RemovedCallRow.id)
    removed = next_of(RemovedCallRow, null(), col(RemovedCallRow.merged_into)).where(~is_back)
    feed = union_all(next_of(CallRow, col(CallRow.first_change), null()), removed).subquery("feed")
    call = select_calls(workspace).where(col(CallRow.id) == feed.c.changed_id).limit(1).lateral("call")
    joined = feed.outerjoin(call, literal_column("true"))
    return Select(feed, call).select_from(joined).order_by(feed.c.change, feed.c.changed_id).limit(limit)
