"""The rows that a filter matches."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import Select, func, select, true, union
from sqlmodel import col

from toolledger.api.calls.filters import ToolCallFilter
from toolledger.api.graph.context import Context
from toolledger.api.search.finding import search_calls
from toolledger.record.followers.search.words import Search
from toolledger.store.call_rows import select_calls
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.effects import EffectKeyRow
from toolledger.store.tables.rollups import bypassed_calls


async def matching_calls(context: Context, where: ToolCallFilter, limit: int, before: UUID | None) -> Sequence[CallRow]:
    """Newest first."""
    conditions = [*where.conditions(context.workspace), *([col(CallRow.id) < before] if before else [])]
    if search := Search.of(where.search):
        return await search_calls(context, search, conditions, limit)
    calls = select_calls(context.workspace).where(*conditions)
    if where.session_id is not None:
        stretch = func.stretch_of(CallRow.id)  # the order of the session's index
        calls = calls.where(*([stretch <= func.stretch_of(before)] if before else [])).order_by(stretch.desc())
    is_narrow = where.session_id is not None or where.conversation_id or where.tool_use_id
    if is_narrow or not (few := _few(context.workspace, where)):
        return await context.rows(calls.order_by(col(CallRow.id).desc()).limit(limit))
    first = _among(few[0], calls, where, before).limit(limit).cte()
    # Where the first list fills the page, the others need not be walked past its end.
    end = func.coalesce(select(first.c.id).order_by(first.c.id.desc()).offset(limit - 1).scalar_subquery(), UUID(int=0))
    others = [_among(ids.where(ids.selected_columns.id > end), calls, where, before).limit(limit) for ids in few[1:]]
    merged = union(select(first), *others).subquery() if others else first
    return await context.rows(select(merged).order_by(merged.c.id.desc()).limit(limit))


def select_few(workspace: str, where: ToolCallFilter) -> Select[Any]:
    """The ids of the matching calls, for a filter that one key serves."""
    [ids] = _few(workspace, where)
    calls = select(col(CallRow.id)).where(col(CallRow.workspace) == workspace, *where.conditions(workspace))
    return _among(ids, calls, where, None)


def _few(workspace: str, where: ToolCallFilter) -> list[Select[Any]]:
    """Selects of ids among which all matching calls are, if the filter has any."""
    if where.only_bypassed:
        few = bypassed_calls.alias("few")
        return [select(few.c.id).where(few.c.workspace == workspace)]
    return [select(col(EffectKeyRow.id)).where(col(EffectKeyRow.key) == key) for key in where.effect_keys(workspace)]


def _among(ids: Select[Any], calls: Select[Any], where: ToolCallFilter, before: UUID | None) -> Select[Any]:
    """Walks the few ids, where the planner might walk all calls to find them."""
    id = ids.selected_columns.id
    found = calls.where(col(CallRow.id) == id).offset(0).lateral()
    bounds = [*where.during(id), *([id < before] if before else [])]
    return ids.with_only_columns(found).select_from(id.table.join(found, true())).where(*bounds).order_by(id.desc())
