"""Finding the newest calls that match a search and a filter.

Either may be the narrow one. So they take turns: the filter's next calls are looked up among the search's hits, then
the search's next hits are put to the filter. Each turn goes on from where the last one ended.
"""

from collections.abc import AsyncIterator, Sequence
from uuid import UUID

from sqlalchemy import ColumnElement
from sqlmodel import col, select

from toolledger.api.graph.context import Context
from toolledger.api.graph.loading import among
from toolledger.api.search.checking import matching
from toolledger.api.search.index import HIGHEST_ID, Lookup
from toolledger.record.followers.search.sources import CALLS, FOLLOWER
from toolledger.record.followers.search.words import Search
from toolledger.store.call_rows import select_calls
from toolledger.store.feed import START, Place, is_past
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.feed import FollowerPlaceRow

MAX_UNINDEXED = 500
"""How many of the latest changes that the index lacks are searched directly."""

_LONGEST_TURN = 8000
_MOST_CHECKED_AT_ONCE = 1000

Conditions = Sequence[ColumnElement[bool]]


async def search_calls(context: Context, search: Search, conditions: Conditions, limit: int) -> list[CallRow]:
    """The newest `limit` calls that meet the conditions too."""
    if not search.needles:
        return []
    # Read before the index is, so that a call which is indexed meanwhile is in one or the other.
    unindexed = await unindexed_calls(context, MAX_UNINDEXED)
    found = await _first_matching(context, search, await _passing(context, conditions, list(unindexed)), limit)
    indexed: list[UUID] = []
    async for hits in _hits(context, Lookup(context, CALLS, search.terms), conditions, limit):
        hits, lacking = [id for id in hits if id not in unindexed], limit - len(indexed)
        indexed += hits[:lacking] if search.is_plain else await _first_matching(context, search, hits, lacking)
        if len(indexed) >= limit:
            break
    if not (wanted := sorted([*found, *indexed], reverse=True)[:limit]):
        return []
    calls = select_calls(context.workspace).where(among(col(CallRow.id), wanted))
    return sorted(await context.rows(calls), key=lambda row: row.id, reverse=True)


async def unindexed_calls(context: Context, limit: int) -> set[UUID]:
    """The calls that changed last among those that the index has yet to reach."""
    progress = select(FollowerPlaceRow.change, FollowerPlaceRow.id).where(FollowerPlaceRow.follower == FOLLOWER)
    places = await context.rows(progress.where(FollowerPlaceRow.workspace == context.workspace))
    rows = await context.rows(
        select(CallRow.id)
        .where(CallRow.workspace == context.workspace, is_past(CallRow, Place(*places[0]) if places else START))
        .order_by(col(CallRow.change).desc(), col(CallRow.id).desc())
        .limit(limit)
    )
    return {row.id for row in rows}


async def _hits(context: Context, lookup: Lookup, conditions: Conditions, limit: int) -> AsyncIterator[list[UUID]]:
    """The calls that meet the conditions and have the terms, newest first."""
    calls = select(CallRow.id).where(CallRow.workspace == context.workspace, *conditions)
    before, count = HIGHEST_ID, 2 * limit
    while True:
        older = calls.where(col(CallRow.id) < before).order_by(col(CallRow.id).desc()).limit(count)
        if ids := [row.id for row in await context.rows(older)]:
            yield await lookup.among(ids)
        if len(ids) < count:
            return
        ids = await lookup.newest(ids[-1], count)
        yield await _passing(context, conditions, ids)
        if len(ids) < count:
            return
        before, count = ids[-1], min(4 * count, _LONGEST_TURN)


async def _passing(context: Context, conditions: Conditions, ids: list[UUID]) -> list[UUID]:
    """Newest first."""
    if not ids:
        return []
    calls = select(CallRow.id).where(CallRow.workspace == context.workspace, among(col(CallRow.id), ids), *conditions)
    return sorted((row.id for row in await context.rows(calls)), reverse=True)


async def _first_matching(context: Context, search: Search, ids: list[UUID], enough: int) -> list[UUID]:
    """In their order. It stops soon after it has found `enough`."""
    found: list[UUID] = []
    checked = 0
    while checked < len(ids) and len(found) < enough:
        # As many as should bring the rest, going by the share that has matched so far.
        count = min((enough - len(found)) * (checked + 1) // (len(found) + 1) + 4, _MOST_CHECKED_AT_ONCE)
        some = ids[checked : checked + count]
        found += filter((await matching(context, search, CALLS, some)).__contains__, some)
        checked += len(some)
    return found
