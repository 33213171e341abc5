"""Finding the conversations in whose prompts and replies each term of a search occurs.

A common word is in too many to gather them all. So the head of the list is tried first, for which only the segments
of its time are read. The whole index is asked only if that does not fill the page.
"""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement

from toolledger.api.graph.context import Context
from toolledger.api.graph.loading import among
from toolledger.api.search.checking import matching
from toolledger.api.search.index import HIGHEST_ID, LOWEST_ID, Hits, Lookup
from toolledger.common.ids import first_id_at
from toolledger.record.followers.search.id_arrays import as_list
from toolledger.record.followers.search.sources import MESSAGES
from toolledger.record.followers.search.words import Search
from toolledger.store.tables.rollups import conversation_facts

_HEAD = 400
_MOST_CHECKED_AT_ONCE = 1000

Listing = Callable[[Sequence[ColumnElement[bool]], int], Awaitable[Sequence[Any]]]
"""The first rows of a list of conversations that meet further conditions. Each has `id` and `first_at`."""


class _Candidates:
    """The messages that may hold a needle."""

    def __init__(self, hits: list[Hits]) -> None:
        self._hits = [(ids, owners.view("V16").tolist()) for ids, owners in hits if owners is not None]
        self.conversations = {UUID(bytes=id) for id in set().union(*(owners for _, owners in self._hits))}

    def of(self, conversations: set[UUID]) -> dict[UUID, list[UUID]]:
        wanted, messages = {id.bytes: id for id in conversations}, defaultdict(list)
        for ids, owners in self._hits:
            places = [place for place, owner in enumerate(owners) if owner in wanted]
            for place, message in zip(places, as_list(ids[places]), strict=True):
                messages[wanted[owners[place]]].append(message)
        return messages


async def conversations_with(
    context: Context, search: Search, has_title: ColumnElement[bool], listing: Listing, count: int
) -> list[UUID]:
    """The first `count` of the list that match. A title is found even where the index has yet to reach its prompt."""
    if not (search.needles and (head := await listing([], max(_HEAD, count)))):
        return []
    needles = [Search((needle,)) for needle in search.needles]
    lookups = {needle: Lookup(context, MESSAGES, needle.terms, with_conversations=True) for needle in needles}
    titled = {row.id for row in await listing([has_title], count)}
    said = await _candidates(lookups, first_id_at(min(row.first_at for row in head)))
    found = await _first_matching(context, said, titled, [row.id for row in head], count)
    if len(found) == count or len(head) < _HEAD:
        return found
    said, wanted = await _candidates(lookups, LOWEST_ID), count
    rest = titled | set.intersection(*(one.conversations for one in said.values()))
    rest -= {row.id for row in head}
    while rest and len(found) < count:
        if not (ids := [row.id for row in await listing([among(conversation_facts.c.id, list(rest))], wanted)]):
            break
        found += await _first_matching(context, said, titled, ids, count - len(found))
        rest, wanted = rest.difference(ids) if len(ids) == wanted else set(), 4 * wanted
    return found


async def _candidates(lookups: dict[Search, Lookup], since: UUID) -> dict[Search, _Candidates]:
    return {needle: _Candidates(await lookup.between(since, HIGHEST_ID)) for needle, lookup in lookups.items()}


async def _first_matching(
    context: Context, said: dict[Search, _Candidates], titled: set[UUID], ids: list[UUID], enough: int
) -> list[UUID]:
    ids = [id for id in ids if id in titled or all(id in one.conversations for one in said.values())]
    found: list[UUID] = []
    size = enough
    while ids and len(found) < enough:
        some, ids, size = ids[:size], ids[size:], min(2 * size, _MOST_CHECKED_AT_ONCE)
        left = set(some) - titled
        for needle, candidates in said.items():
            if not needle.is_plain:
                left = await _saying(context, needle, candidates.of(left))
        found += (id for id in some if id in left or id in titled)
    return found[:enough]


async def _saying(context: Context, phrase: Search, candidates: dict[UUID, list[UUID]]) -> set[UUID]:
    """One message is enough, so a conversation's first candidates are checked before its others."""
    found: set[UUID] = set()
    start, end = 0, 1
    while some := {message: id for id in candidates.keys() - found for message in candidates[id][start:end]}:
        found.update(some[message] for message in await matching(context, phrase, MESSAGES, list(some)))
        start, end = end, 8 * end
    return found
