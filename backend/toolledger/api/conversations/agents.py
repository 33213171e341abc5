"""Finding a conversation's sub-agents. Each has either an id within the session, or a session of its own."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import ARRAY, Select, TableValuedAlias, Uuid, false, func, literal, select, true, union_all
from sqlmodel import col

from toolledger.api.calls import loaders
from toolledger.api.graph.context import Context
from toolledger.api.graph.loading import rows_by_key
from toolledger.common import ids
from toolledger.common.sightings import EventKind
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.rollups import conversation_facts

MAX_NESTING = 16


class Session(NamedTuple):
    """A conversation, with what it takes to find those of its sub-agents."""

    id: UUID
    user: str
    session_id: str | None

    @staticmethod
    def named(user: str, session_id: str) -> "Session":
        return Session(ids.conversation_id(user, session_id), user, session_id)

    def agent_of(self, row: Any) -> str | None:
        """The sub-agent that a call, request or event belongs to, as seen from this conversation."""
        agent: str | None = row.agent_id or (row.session_id if row.conversation_id != self.id else None)
        return agent


def table_of(sessions: Iterable[Session]) -> TableValuedAlias:
    conversation_ids = literal([session.id for session in sessions], ARRAY(Uuid))
    return func.unnest(conversation_ids).table_valued("id").render_derived("sessions")


async def with_sub_agents(context: Context, root: Session, *, unclaimed_only: bool = False) -> list[Session]:
    """`root`, and the sessions that its sub-agents and theirs would have. A call claims the one that it started."""
    found, level = {root.id: root}, [root]
    for _ in range(MAX_NESTING):
        agents = [row for rows in (await _agents_in(context, level)).values() for row in rows]
        named = (Session.named(root.user, row.agent) for row in agents if not (unclaimed_only and row.is_claimed))
        level = [session for session in named if session.id not in found][: loaders.MAX_RELATED - len(found)]
        if not level:
            break
        found |= {session.id: session for session in level}
    return list(found.values())


async def _agents_in(context: Context, sessions: list[Session]) -> dict[Session, list[Any]]:
    facts = conversation_facts.c

    def named_in(conversation_id: Any, user: Any, session_id: Any) -> Select[Any]:
        started: Select[Any, Any] = select(
            col(CallRow.spawned_agent_id).label("agent"), true().label("is_claimed")
        ).where(col(CallRow.workspace) == context.workspace, col(CallRow.conversation_id) == conversation_id)
        announced = select(col(EventRow.agent_id), false()).where(
            *(col(EventRow.workspace) == context.workspace, col(EventRow.conversation_id) == conversation_id),
            col(EventRow.kind) == EventKind.SUBAGENT,
        )
        relayed = select(facts.session_id, false()).where(
            *(facts.workspace == context.workspace, facts.user_name == user),
            loaders.same_agent(facts.parent_session_id, session_id),
        )
        parts = ((started, CallRow), (announced, EventRow), (relayed, conversation_facts))
        named = union_all(*(rows.correlate_except(table) for rows, table in parts)).subquery("named")
        agents = select(named.c.agent, func.bool_or(named.c.is_claimed).label("is_claimed"))
        return agents.where(named.c.agent.is_not(None)).group_by(named.c.agent).limit(loaders.MAX_RELATED)

    return await rows_by_key(context, sessions, [facts.id, facts.user_name, facts.session_id], named_in)


async def spawner_of(context: Context, user: str, agent: str | None) -> CallRow | None:
    spawners = await context.load(loaders.spawner_by_agent, (user, agent) if agent else None)
    return spawners[0] if spawners else None


async def holders_of(context: Context, row_id: UUID) -> list[CallRow]:
    """The call with this id, the one that it is folded under, and so on outwards. Empty for any other id."""
    chain: list[CallRow] = []
    call = await context.load(loaders.call_by_id, row_id)
    while call and len(chain) < MAX_NESTING and all(call.id != inner.id for inner in chain):
        chain.append(call)
        if call.parent_id:
            call = await context.load(loaders.call_by_id, call.parent_id)
        else:
            call = await spawner_of(context, call.user_name, call.agent_id or call.session_id)
    return chain
