"""`ledgerChanges`, from which a poller keeps an exact copy of the ledger."""

from enum import Enum
from typing import Annotated, Any

import strawberry
from sqlmodel import select
from strawberry import enum_value

from toolledger.api.calls.types import ToolCall
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import derived
from toolledger.api.graph.paging import First, page_size
from toolledger.api.graph.scalars import id_text
from toolledger.store.feed import START, Place, select_changes
from toolledger.store.tables.feed import ChangeFeedRow


@strawberry.enum(description="What happened to a row.")
class ChangeKind(Enum):
    CREATED = enum_value("created", description="It is new since `after`: store `call`.")
    UPDATED = enum_value("updated", description="It has changed: store `call`, whether or not you hold an older form.")
    MERGED = enum_value("merged", description="It proved to be the call `mergedInto`: drop it, if you hold it.")
    ERASED = enum_value("erased", description="It was removed: drop it, if you hold it.")


@strawberry.type(description="The latest change to one row of the ledger.")
class LedgerChange:
    row: strawberry.Private[Any]
    after: strawberry.Private[Place]

    @derived("What happened.")
    def kind(self) -> ChangeKind:
        if self.row.id is None:
            return ChangeKind.MERGED if self.row.merged_into else ChangeKind.ERASED
        return ChangeKind.CREATED if (self.row.first_change, self.row.id) > self.after else ChangeKind.UPDATED

    @derived("The row that it happened to.")
    def call_id(self) -> strawberry.ID:
        return strawberry.ID(str(self.row.changed_id))

    @derived("The row as the change left it; null for one that is merged or erased.")
    def call(self) -> ToolCall | None:
        return None if self.row.id is None else ToolCall(row=self.row)

    @derived("The row that a merged one became part of.")
    def merged_into(self) -> strawberry.ID | None:
        return id_text(self.row.merged_into)


@strawberry.type(description="One stretch of the change feed.")
class LedgerChanges:
    changes: list[LedgerChange] = strawberry.field(description="Apply them in this order.")
    cursor: str = strawberry.field(description="Pass it as `after` next time, also where `changes` is empty.")
    has_more: bool = strawberry.field(description="Whether to ask again at once.")


@strawberry.type
class ChangeQueries:
    @strawberry.field(description="Creations, updates, merges and erasures, with no gap under concurrent writers.")
    async def ledger_changes(
        self,
        info: Info,
        after: Annotated[str | None, strawberry.argument(description="The last `cursor`; null for the start.")] = None,
        first: First = None,
    ) -> LedgerChanges:
        [(lineage,)] = await info.context.rows(select(ChangeFeedRow.lineage))
        size, place = page_size(first), START if after is None else Place.of_cursor(after, lineage)
        rows = await info.context.rows(select_changes(info.context.workspace, place, size + 1))
        shown = rows[:size]
        end = Place(shown[-1].change, shown[-1].changed_id) if shown else place
        changes = [LedgerChange(row=row, after=place) for row in shown]
        return LedgerChanges(changes=changes, cursor=end.cursor(lineage), has_more=len(rows) > size)
