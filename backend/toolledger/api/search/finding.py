"""Finding the newest calls that match a search.

An inverted index is quick for a rare term, but cannot stop after one page of a common one. So the newest documents are
read in order for as long as they keep matching, and the index is asked for the rest, newest segments first.
"""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import ColumnElement, Select, Text, and_, cast, func, literal, true
from sqlalchemy.dialects.postgresql import TSQUERY, aggregate_order_by
from sqlmodel import col, select

from toolledger.api.graph.context import Context
from toolledger.api.graph.loading import among
from toolledger.api.search.unindexed import keep_matching
from toolledger.record.followers.search.words import Search
from toolledger.store.call_rows import AnySelect, select_calls
from toolledger.store.feed import START, Place, is_past
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.feed import FollowerPlaceRow
from toolledger.store.tables.search import SearchDocumentRow as Document
from toolledger.store.tables.search import SearchSegmentRow as Segment

MAX_UNINDEXED = 500
"""How many of the latest changes that the index lacks are searched directly."""

_FIRST_STRETCH = 400
_WORTH_READING_ON = 1 / 100
_FIRST_SEGMENTS = 2
_MOST_SEGMENTS = 128

Conditions = Sequence[ColumnElement[bool]]


async def search_calls(context: Context, search: Search, conditions: Conditions, limit: int) -> list[CallRow]:
    """The newest `limit` calls that meet the conditions too."""
    if not search.needles:
        return []
    calls = select_calls(context.workspace)
    # Read before the index is, so that a call which is indexed meanwhile is in one or the other.
    unindexed = await unindexed_calls(context, MAX_UNINDEXED)
    is_current = [~among(col(CallRow.id), list(unindexed))] if unindexed else []
    indexed = await _search_index(context, search, [*conditions, *is_current], limit)
    wanted = {*indexed, *unindexed}
    if not wanted:
        return []
    newest = calls.where(among(col(CallRow.id), list(wanted)), *conditions).order_by(col(CallRow.id).desc())
    rows = await context.rows(newest)
    matching = await keep_matching(context, search, [row for row in rows if row.id in unindexed], limit)
    matched = {*indexed, *(row.id for row in matching)}
    return [row for row in rows if row.id in matched][:limit]


async def unindexed_calls(context: Context, limit: int) -> set[UUID]:
    """The calls that changed last among those that the index has yet to reach."""
    progress = select(FollowerPlaceRow.change, FollowerPlaceRow.id).where(FollowerPlaceRow.follower == "search")
    places = await context.rows(progress.where(FollowerPlaceRow.workspace == context.workspace))
    rows = await context.rows(
        select(CallRow.id)
        .where(CallRow.workspace == context.workspace, is_past(CallRow, Place(*places[0]) if places else START))
        .order_by(col(CallRow.change).desc(), col(CallRow.id).desc())
        .limit(limit)
    )
    return {row.id for row in rows}


async def _search_index(context: Context, search: Search, conditions: Conditions, limit: int) -> list[UUID]:
    calls = select(CallRow.id).where(CallRow.workspace == context.workspace, *conditions)
    found: list[UUID] = []
    stretch = _FIRST_STRETCH
    while True:
        [(read, last, hits)] = await context.rows(_read_in_order(context.workspace, search, calls, stretch))
        found += hits or ()
        if len(found) >= limit or read < stretch:
            return found[:limit]
        calls, share = calls.where(col(CallRow.id) < UUID(last)), len(hits or ()) / read
        if share < _WORTH_READING_ON:
            return found + await _search_segments(context, search, calls, UUID(last), limit - len(found))
        stretch = max(_FIRST_STRETCH, int(1.2 * (limit - len(found)) / share))


async def _search_segments(context: Context, search: Search, calls: AnySelect, before: UUID, limit: int) -> list[UUID]:
    older = select(Segment.number, Segment.newest).where(
        Segment.workspace == context.workspace, Segment.oldest < before
    )
    segments = await context.rows(older.order_by(col(Segment.newest).desc()))
    found: list[UUID] = []
    read, width = 0, _FIRST_SEGMENTS
    # Segments overlap where old calls were imported or have changed.
    while read < len(segments) and (len(found) < limit or segments[read].newest > found[-1]):
        numbers = [segment.number for segment in segments[read : read + width]]
        hits = await context.rows(_look_up(context.workspace, search, numbers, calls, limit))
        found, read = sorted({*found, *(hit.id for hit in hits)}, reverse=True)[:limit], read + width
        width = min(read * limit // len(found), _MOST_SEGMENTS) if found else _MOST_SEGMENTS
    return found


def _contains(search: Search) -> ColumnElement[bool]:
    return and_(*(func.strpos(col(Document.words).collate("C"), needle) > 0 for needle in search.needles))


def _read_in_order(workspace: str, search: Search, calls: AnySelect, count: int) -> AnySelect:
    newest = calls.order_by(col(CallRow.id).desc()).limit(count).subquery("newest")
    is_hit = select(_contains(search)).where(Document.workspace == workspace, Document.id == newest.c.id)
    hits = func.array_agg(aggregate_order_by(newest.c.id, newest.c.id.desc())).filter(is_hit.scalar_subquery())
    return Select(func.count(), func.min(cast(newest.c.id, Text).collate("C")), hits).select_from(newest)


def _look_up(workspace: str, search: Search, segments: list[int], calls: AnySelect, limit: int) -> AnySelect:
    # Each OFFSET 0 is a fence, without which the planner may walk the whole ledger for a term that is not there.
    query = cast(literal(search.index_query(segments)), TSQUERY)
    has_words = func.search_vector(Document.segment, Document.words).op("@@")(query)
    candidates = select(Document.workspace, Document.id).where(has_words, _contains(search)).offset(0).subquery()
    hits: AnySelect = (
        Select(candidates.c.id).where(candidates.c.workspace == workspace).order_by(candidates.c.id.desc())
    )
    in_order = hits.offset(0).subquery("hits")
    call = calls.where(col(CallRow.id) == in_order.c.id).offset(0).lateral("call")
    return Select(in_order.c.id).select_from(in_order.join(call, true())).order_by(in_order.c.id.desc()).limit(limit)
