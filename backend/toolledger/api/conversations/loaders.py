"""Reading conversations from the rollup."""

from typing import Any
from uuid import UUID

from sqlalchemy import FromClause, Select, inspect, literal, literal_column, select
from sqlmodel import col

from toolledger.api.analysis.counts import count_columns
from toolledger.api.analysis.files import FILES_WRITTEN
from toolledger.api.calls.loaders import MAX_RELATED
from toolledger.api.conversations.freshness import wait_until_counted
from toolledger.api.graph.context import Context
from toolledger.api.graph.loading import among, rows_by_key
from toolledger.store.tables.effects import SessionPlaceRow
from toolledger.store.tables.rollups import IS_LISTED, conversation_facts, conversation_skill_facts, written_files

_SHOWN = ("id", "user_name", "session_id", "client", "model", "title", "project", "first_at", "last_at")
_FILES_OF_SKILL = select(FILES_WRITTEN).where(
    written_files.c.workspace == conversation_skill_facts.c.workspace,
    written_files.c.conversation_id == conversation_skill_facts.c.conversation_id,
    written_files.c.skill_key == conversation_skill_facts.c.key,
)
_SKILLS: Select[Any] = select(
    _FILES_OF_SKILL.scalar_subquery().label("files_written"),
    conversation_skill_facts.c.skill.label("name"),
    literal_column("1").label("conversations"),
    *count_columns(conversation_skill_facts),
)


def select_from(facts: FromClause, *, is_share: bool) -> Select[Any]:
    """Selects the rows that `Conversation` is made of, from `conversation_facts` or rows like its own."""
    return select(*facts.c[_SHOWN], *count_columns(facts), literal(is_share).label("is_share"))


_CONVERSATIONS = select_from(conversation_facts, is_share=False).where(IS_LISTED)


def select_conversations(workspace: str) -> Select[Any]:
    return _CONVERSATIONS.where(conversation_facts.c.workspace == workspace)


async def current_conversation_by_id(context: Context, conversation_ids: list[UUID]) -> dict[UUID, Any]:
    """With all that is committed counted in."""
    await wait_until_counted(context, conversation_ids)
    return await stored_conversations(context, conversation_ids)


async def conversation_by_id(context: Context, conversation_ids: list[UUID]) -> dict[UUID, Any]:
    """As the job left them, but for those that are too new for it."""
    found = await stored_conversations(context, conversation_ids)
    missing = [conversation_id for conversation_id in conversation_ids if conversation_id not in found]
    return found | await current_conversation_by_id(context, missing) if missing else found


async def stored_conversations(context: Context, conversation_ids: list[UUID]) -> dict[UUID, Any]:
    wanted = select_conversations(context.workspace).where(among(conversation_facts.c.id, conversation_ids))
    return {row.id: row for row in await context.rows(wanted)}


async def place_by_conversation(context: Context, conversation_ids: list[UUID]) -> dict[UUID, SessionPlaceRow]:
    places = select(*inspect(SessionPlaceRow).columns).where(col(SessionPlaceRow.workspace) == context.workspace)
    return {row.id: row for row in await context.rows(places.where(among(col(SessionPlaceRow.id), conversation_ids)))}


async def skills_by_conversation(context: Context, conversation_ids: list[UUID]) -> dict[UUID, list[Any]]:
    facts = conversation_skill_facts.c
    skills = _SKILLS.where(facts.workspace == context.workspace).order_by(facts.skill).limit(MAX_RELATED)
    return await rows_by_key(
        context, conversation_ids, [facts.conversation_id], lambda key: skills.where(facts.conversation_id == key)
    )
