"""The hosts, packages and programs that calls named."""

from datetime import datetime
from enum import Enum
from typing import Annotated, Any

import strawberry
from sqlalchemy import Boolean, literal_column
from strawberry import enum_value

from toolledger.api.calls.effects import EffectKind
from toolledger.api.calls.loaders import call_by_id
from toolledger.api.calls.types import ToolCall, call_or_none
from toolledger.api.effects.rows import TARGETS, Search, Since, first_id_in_minute, page_by, select_rows
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import column, derived
from toolledger.api.graph.paging import After, Connection, First
from toolledger.api.graph.scalars import BigInt
from toolledger.common.errors import BadInput
from toolledger.common.ids import time_of
from toolledger.common.jsondoc import printable
from toolledger.store.call_effects import NAMED, Target
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.effects import IS_NAMED


@strawberry.type(description="A host, package or program. `ToolCallFilter.effect` lists its calls.")
class EffectTarget:
    row: strawberry.Private[Any]

    kind: EffectKind = column("HOST, PACKAGE or PROGRAM.")
    name: str = column("As in `Effect.target`.")
    calls: BigInt = column("Of all time, attempts included.")

    @derived("The time of the first call that the ledger holds.")
    def first_seen_at(self) -> datetime:
        return time_of(self.row.first_id)

    @derived("The time of the latest.")
    def last_seen_at(self) -> datetime:
        return time_of(self.row.last_id)

    @strawberry.field(description="Null if it has just been erased.")
    async def first_call(self, info: Info) -> ToolCall | None:
        return call_or_none(await info.context.load(call_by_id, self.row.first_id))

    @strawberry.field(description="Null if it has just been erased.")
    async def last_call(self, info: Info) -> ToolCall | None:
        return call_or_none(await info.context.load(call_by_id, self.row.last_id))


@strawberry.enum(description="What to sort targets by, the highest or latest first.")
class TargetSort(Enum):
    LAST_SEEN = enum_value("last_id", description="`EffectTarget.lastSeenAt`.")
    FIRST_SEEN = enum_value("first_id", description="`EffectTarget.firstSeenAt`.")
    CALLS = enum_value("calls", description="`EffectTarget.calls`.")


def select_targets(
    workspace: str,
    kind: str,
    project: str | None,
    since: datetime | None = None,
    *,
    first_seen_since: datetime | None = None,
    search: str | None = None,
) -> AnySelect:
    scope = Target(printable(project or ""), kind, "").scope(workspace)
    rows = select_rows(workspace, since, search).where(TARGETS.scope == scope, literal_column(IS_NAMED, Boolean))
    return rows.where(TARGETS.first_id >= first_id_in_minute(first_seen_since)) if first_seen_since else rows


@strawberry.type
class TargetQueries:
    @strawberry.field(description="Hosts, packages or programs. The list trails by a few seconds.")
    async def targets(
        self,
        info: Info,
        kind: Annotated[EffectKind, strawberry.argument(description="HOST, PACKAGE or PROGRAM.")],
        project: Annotated[str | None, strawberry.argument(description="Count only this project's calls.")] = None,
        since: Since = None,
        first_seen_since: Annotated[
            datetime | None, strawberry.argument(description="Only those that are new from this minute on.")
        ] = None,
        search: Search = None,
        sort: Annotated[TargetSort, strawberry.argument(description="What to sort by.")] = TargetSort.LAST_SEEN,
        first: First = None,
        after: After = None,
    ) -> Connection[EffectTarget]:
        if str(kind.value) not in NAMED:
            raise BadInput("`kind` must be HOST, PACKAGE or PROGRAM; `files` lists the files that were changed")
        context = info.context
        rows = select_targets(
            context.workspace, str(kind.value), project, since, first_seen_since=first_seen_since, search=search
        )
        return await page_by(context, rows, str(sort.value), EffectTarget, first, after)
