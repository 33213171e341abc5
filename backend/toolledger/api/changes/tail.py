"""The live tail. Word from `services.live` only wakes it; the rows come from the database."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from typing import Annotated, Any

import strawberry
from sqlalchemy import Select
from sqlmodel import col

from toolledger.api.artifacts.types import Artifact
from toolledger.api.calls.filters import ArtifactFilter, ToolCallFilter
from toolledger.api.calls.types import ToolCall
from toolledger.api.graph.budget import Budget
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.loading import among
from toolledger.api.search.checking import matching
from toolledger.record.followers.search.sources import CALLS
from toolledger.record.followers.search.words import Search
from toolledger.store.call_rows import select_calls
from toolledger.store.feed import HORIZON
from toolledger.store.tables.calls import CallRow

MAX_BURST = 100

_FILTER = strawberry.argument(description="Which rows to send.")
_RULES = f"in bursts of up to {MAX_BURST}, newest first. It may skip rows; `ledgerChanges` never does."


@strawberry.type
class TailSubscriptions:
    @strawberry.subscription(description=f"Calls as they are made or change, {_RULES}")
    async def tool_calls_changed(
        self, info: Info, filter: Annotated[ToolCallFilter | None, _FILTER] = None
    ) -> AsyncGenerator[list[ToolCall], None]:
        async with aclosing(_tail(info.context, filter or ToolCallFilter())) as bursts:
            async for rows in bursts:
                yield [ToolCall(row=row) for row in rows]

    @strawberry.subscription(description=f"Artifacts as they are made or change, {_RULES}")
    async def artifacts_changed(
        self, info: Info, filter: Annotated[ArtifactFilter | None, _FILTER] = None
    ) -> AsyncGenerator[list[Artifact], None]:
        async with aclosing(_tail(info.context, filter or ArtifactFilter())) as bursts:
            async for rows in bursts:
                yield [Artifact(row=row) for row in rows]


async def _tail(context: Context, where: ToolCallFilter) -> AsyncGenerator[Sequence[CallRow], None]:
    """The first burst is empty, and says that the tail has begun."""
    calls = select_calls(context.workspace).where(*where.conditions(context.workspace))
    search = Search.of(where.search)
    [(since,)] = await context.rows(Select(HORIZON))
    since, seen = await _changed_since(context, since)
    yield []
    async for _ in wakings(context):
        context.budget = Budget()
        # Rows above the horizon are read again next time, as an older transaction may yet commit among them.
        since, changed = await _changed_since(context, since)
        fresh, seen = [call_id for call_id, _ in changed - seen], changed
        if fresh:
            newest = calls.where(among(col(CallRow.id), fresh)).order_by(col(CallRow.id).desc()).limit(MAX_BURST)
            rows = await context.rows(newest)
            if search:
                found = await matching(context, search, CALLS, [row.id for row in rows])
                rows = [row for row in rows if row.id in found]
            if rows:
                yield rows


async def wakings(context: Context) -> AsyncGenerator[None, None]:
    yield  # for what was committed while the tail began
    async for _ in context.services.live.changes(context.workspace):
        yield


async def _changed_since(context: Context, since: int) -> tuple[int, set[Any]]:
    rows = await context.rows(
        Select(col(CallRow.id), col(CallRow.change), HORIZON)
        .where(col(CallRow.workspace) == context.workspace, col(CallRow.change) >= since)
        .order_by(col(CallRow.change).desc(), col(CallRow.id).desc())
        .limit(20 * MAX_BURST)
    )
    return rows[0][2] if rows else since, {(call_id, change) for call_id, change, _ in rows}
