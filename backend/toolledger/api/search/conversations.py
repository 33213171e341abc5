"""Finding the conversations in whose prompts and replies each term of a search occurs.

As for calls, the index is asked for a rare term. For a common one the list is read in order until its page is full.
"""

from typing import Any

from sqlalchemy import ColumnElement, Select, and_, cast, exists, false, func, literal
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlmodel import col, select

from toolledger.api.graph.context import Context
from toolledger.api.graph.loading import among
from toolledger.record.followers.search.messages import segment_of
from toolledger.record.followers.search.words import Search
from toolledger.store.tables.search import SearchMessageRow as Message

_SAMPLE = 400
_COMMON_FROM = 4


async def was_said_in(context: Context, search: Search, conversation_id: Any) -> ColumnElement[bool]:
    """A condition on the rows of a list of conversations."""
    if not search.needles:
        return false()
    here = Message.workspace == context.workspace
    newest = select(Message.words).where(here).order_by(col(Message.id).desc()).limit(_SAMPLE).subquery()
    counts = (func.count().filter(_has(newest.c.words, needle)) for needle in search.needles)
    [hits] = await context.rows(Select(*counts).select_from(newest))
    rare = [needle for needle, count in zip(search.needles, hits, strict=True) if count < _COMMON_FROM]
    looked_up = max(rare, key=len, default=None)
    conditions = []
    if looked_up:
        query = cast(literal(Search((looked_up,)).index_query([segment_of(context.workspace)])), TSQUERY)
        has_words = func.search_vector(Message.segment, Message.words).op("@@")(query)
        # Each OFFSET 0 is a fence, without which the planner may read every message.
        found = select(Message.workspace, Message.conversation_id).where(has_words, _has(Message.words, looked_up))
        fenced = found.offset(0).subquery()
        ids = select(fenced.c.conversation_id).where(fenced.c.workspace == context.workspace).distinct()
        conditions.append(among(conversation_id, [row.conversation_id for row in await context.rows(ids)]))
    own = select(Message.id).where(here, Message.conversation_id == conversation_id)
    for needle in search.needles:
        if needle != looked_up:
            conditions.append(exists(own.where(_has(Message.words, needle)).correlate_except(Message).offset(0)))
    return and_(*conditions)


def _has(words: Any, needle: str) -> ColumnElement[bool]:
    return func.strpos(words.collate("C"), needle) > 0
