"""The rows that a filter matches."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import Select, func, select, true
from sqlmodel import col

from toolledger.api.calls.filters import ToolCallFilter
from toolledger.api.graph.context import Context
from toolledger.api.search.finding import search_calls
from toolledger.record.followers.search.words import Search
from toolledger.store.call_rows import select_calls
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.rollups import bypassed_calls


async def matching_calls(context: Context, where: ToolCallFilter, limit: int, before: UUID | None) -> Sequence[CallRow]:
    """Newest first."""
    conditions = [*where.conditions(context.workspace), *([col(CallRow.id) < before] if before else [])]
    if search := Search.of(where.search):
        return await search_calls(context, search, conditions, limit)
    calls = select_calls(context.workspace).where(*conditions)
    if where.only_bypassed and not (where.conversation_id or where.session_id):
        return await context.rows(_among_bypassed(context.workspace, calls, where, before).limit(limit))
    if where.session_id is not None:
        stretch = func.stretch_of(CallRow.id)  # the order of the session's index
        calls = calls.where(*([stretch <= func.stretch_of(before)] if before else [])).order_by(stretch.desc())
    return await context.rows(calls.order_by(col(CallRow.id).desc()).limit(limit))


def _among_bypassed(workspace: str, calls: Select[Any], where: ToolCallFilter, before: UUID | None) -> Select[Any]:
    """Walks the few that bypassed the gateway, where the planner might walk all unattested calls to find them."""
    few = bypassed_calls.alias("few")
    found = calls.where(col(CallRow.id) == few.c.id).offset(0).lateral()
    bounds = [few.c.workspace == workspace, *where.during(few.c.id), *([few.c.id < before] if before else [])]
    return select(found).select_from(few.join(found, true())).where(*bounds).order_by(few.c.id.desc())
