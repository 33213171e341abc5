"""Reading rows of the ledger by id and by relation."""

from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Select, Uuid, and_, func, literal_column
from sqlmodel import col, select

from toolledger.api.graph.context import Context
from toolledger.api.graph.loading import among, rows_by_key
from toolledger.record.ledger.stored_sightings import SIGHTING_COLUMNS, StoredSighting, sightings_of
from toolledger.store.call_rows import AnySelect, select_calls
from toolledger.store.tables.calls import CallRow, RemovedCallRow
from toolledger.store.tables.columns import INDEXED_CHARACTERS
from toolledger.store.tables.effects import SECRET_MET_BEFORE, Flag

MAX_RELATED = 1_000
"""The most rows that a list without paging holds."""

AgentKey = tuple[str, str]
"""A user, and the agent id or session id of one of their sub-agents."""


async def call_by_id(context: Context, call_ids: list[UUID]) -> dict[UUID, CallRow]:
    """The id of a row that was merged away leads to the row that it became part of."""
    rows = await context.rows(select_calls(context.workspace).where(among(col(CallRow.id), call_ids)))
    found = {row.id: row for row in rows}
    missing = [call_id for call_id in call_ids if call_id not in found]
    merges = dict(await context.rows(_merges(context.workspace, missing))) if missing else {}
    if merges:
        survivors = await call_by_id(context, list(set(merges.values())))
        found |= {old: survivors[new] for old, new in merges.items() if new in survivors}
    return found


def _merges(workspace: str, call_ids: list[UUID]) -> AnySelect:
    return select(RemovedCallRow.id, RemovedCallRow.merged_into).where(
        RemovedCallRow.workspace == workspace,
        among(col(RemovedCallRow.id), call_ids),
        col(RemovedCallRow.merged_into).is_not(None),
    )


async def sightings_by_call(context: Context, call_ids: list[UUID]) -> dict[UUID, list[StoredSighting]]:
    statement: AnySelect = Select(*(getattr(CallRow, name) for name in SIGHTING_COLUMNS)).where(
        col(CallRow.workspace) == context.workspace, among(col(CallRow.id), call_ids)
    )
    return {row.id: sightings_of(row._mapping) for row in await context.rows(statement)}


async def sent_after(context: Context, call: CallRow) -> UUID | None:
    """Where the call sends data out: the call in which its session had met a secret."""
    return await context.load(_secret_met_before, call.id if (call.effect_flags or 0) & Flag.SENDS_DATA else None)


async def _secret_met_before(context: Context, call_ids: list[UUID]) -> dict[UUID, UUID]:
    statement = select(CallRow.id, literal_column(SECRET_MET_BEFORE, Uuid)).where(
        CallRow.workspace == context.workspace, among(col(CallRow.id), call_ids)
    )
    return dict(await context.rows(statement))


async def calls_by_parent(context: Context, parent_ids: list[UUID]) -> dict[UUID, list[CallRow]]:
    return await _calls_by(context, col(CallRow.parent_id), parent_ids)


async def calls_by_request(context: Context, request_ids: list[UUID]) -> dict[UUID, list[CallRow]]:
    found = await _calls_by(context, col(CallRow.request_id), request_ids)
    return {request_id: sorted(rows, key=lambda row: row.position or 0) for request_id, rows in found.items()}


async def _calls_by(context: Context, column: Any, keys: list[UUID]) -> dict[UUID, list[CallRow]]:
    oldest = select_calls(context.workspace).order_by(col(CallRow.id)).limit(MAX_RELATED)
    return await rows_by_key(context, keys, [column], lambda key: oldest.where(column == key))


async def spawner_by_agent(context: Context, agents: list[AgentKey]) -> dict[AgentKey, list[CallRow]]:
    return await _calls_of_agents(context, agents, [col(CallRow.spawned_agent_id)], 1)


async def calls_by_agent(context: Context, agents: list[AgentKey]) -> dict[AgentKey, list[CallRow]]:
    return await _calls_of_agents(context, agents, [col(CallRow.agent_id), col(CallRow.session_id)], MAX_RELATED)


async def _calls_of_agents(
    context: Context, agents: list[AgentKey], columns: list[Any], limit: int
) -> dict[AgentKey, list[CallRow]]:
    def of_agent(user: Any, agent: Any) -> AnySelect:
        named = same_agent(columns[0], agent)
        for column in columns[1:]:
            named |= same_agent(column, agent)
        # The fence keeps the planner from walking all of the user's calls in the order of their ids.
        calls = select_calls(context.workspace).where(named).offset(0).correlate_except(CallRow).lateral()
        return Select(calls).where(calls.c.user_name == user).order_by(calls.c.id).limit(limit)

    return await rows_by_key(context, agents, [col(CallRow.user_name), columns[0]], of_agent)


def same_agent(column: Any, value: Any) -> ColumnElement[bool]:
    length: Any = literal_column(str(INDEXED_CHARACTERS))
    return and_(func.left(column, length) == func.left(value, length), column == value)
