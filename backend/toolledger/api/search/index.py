"""Reading the index: which documents have a search's terms, a few segments at a time."""

import asyncio
from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import UUID

import numpy as np
from sqlalchemy import text

from toolledger.api.graph.context import Context
from toolledger.record.followers.search.id_arrays import (
    Ids,
    Numbers,
    as_array,
    as_list,
    id_cache,
    places_of,
    unpack_ids,
)
from toolledger.record.followers.search.postings import documents_with
from toolledger.record.followers.search.sources import Source
from toolledger.record.followers.search.words import Term

LOWEST_ID, HIGHEST_ID = UUID(int=0), UUID(int=2**128 - 1)

_FIRST_DOCUMENTS = 20_000
_MOST_SEGMENTS = 128
_SEGMENTS = text("""SELECT id, documents, oldest, newest FROM search_segments
    WHERE (workspace, source) = (:workspace, :source) ORDER BY newest DESC""")
# A term's words are in the blocks that end within its range, and in the first that ends beyond it.
_BLOCKS_OF_TERM = """ARRAY(
    SELECT data FROM search_blocks WHERE (workspace, segment) = (held.workspace, held.id)
       AND last_word >= :low{n} AND last_word < :high{n}
    UNION ALL (SELECT data FROM search_blocks WHERE (workspace, segment) = (held.workspace, held.id)
                  AND last_word >= :high{n} ORDER BY last_word LIMIT 1))"""
_OF_SEGMENTS = "SELECT id, {columns} FROM search_segments AS held WHERE workspace = :workspace AND id = ANY(:ids)"


class Hits(NamedTuple):
    """Of one segment, oldest first."""

    ids: Ids
    conversations: Ids | None


class Lookup:
    """The documents that have all of some terms. It reads a segment only once it needs it."""

    def __init__(self, context: Context, source: Source, terms: Sequence[Term], *, with_conversations: bool = False):
        self._context, self._source, self._terms = context, source, terms
        self._columns = ("ids", "conversations") if with_conversations else ("ids",)
        self._segments: Sequence[Any] | None = None
        self._read: set[UUID] = set()
        self._hits: list[Hits] = []

    async def between(self, oldest: UUID, newest: UUID) -> list[Hits]:
        """All hits in this range of ids, and maybe others."""
        while unread := await self._unread(oldest, newest):
            await self._read_some(unread[:_MOST_SEGMENTS])
        return self._hits

    async def among(self, ids: Sequence[UUID]) -> list[UUID]:
        """Those of these ids that are hits. Both lists are newest first."""
        wanted = as_array(ids)
        found = (hits.ids[places_of(wanted, hits.ids)] for hits in await self.between(ids[-1], ids[0]))
        return _newest_of(list(found), len(ids))

    async def newest(self, before: UUID, count: int) -> list[UUID]:
        bound, documents = as_array([before])[0], _FIRST_DOCUMENTS
        while True:
            found = _newest_of([hits.ids[: np.searchsorted(hits.ids, bound)][-count:] for hits in self._hits], count)
            # Segments overlap where old calls were imported or have changed.
            if not (unread := await self._unread(found[-1] if len(found) == count else LOWEST_ID, before)):
                return found
            enough = np.searchsorted(np.cumsum([segment.documents for segment in unread]), documents) + 1
            await self._read_some(unread[: min(int(enough), _MOST_SEGMENTS)])
            documents *= 8

    async def _unread(self, oldest: UUID, newest: UUID) -> list[Any]:
        if self._segments is None:
            self._segments = await self._rows(_SEGMENTS, source=self._source.name)
        unread = (segment for segment in self._segments if segment.id not in self._read)
        return [segment for segment in unread if segment.newest >= oldest and segment.oldest <= newest]

    async def _read_some(self, segments: Sequence[Any]) -> None:
        """Where one has just been merged away, the list is read again, and then has the segment that replaced it."""
        blocks = ", ".join(_BLOCKS_OF_TERM.format(n=n) for n in range(len(self._terms)))
        bounds = {f"{end}{n}": getattr(term, end) for n, term in enumerate(self._terms) for end in ("low", "high")}
        rows = await self._of_segments(f"dead, {blocks}", [segment.id for segment in segments], **bounds)
        found = await asyncio.to_thread(self._documents_in, rows)
        columns = await self._columns_of([segment for segment, numbers in found.items() if len(numbers)])
        for segment, (ids, *conversations) in columns.items():
            self._hits.append(Hits(ids[found[segment]], conversations[0][found[segment]] if conversations else None))
        self._read.update(segment for segment, numbers in found.items() if segment in columns or not len(numbers))
        if not self._read.issuperset(segment.id for segment in segments):
            self._segments = None

    def _documents_in(self, rows: Sequence[Any]) -> dict[UUID, Numbers]:
        return {segment: documents_with(self._terms, blocks, dead) for segment, dead, *blocks in rows}

    async def _columns_of(self, segments: list[UUID]) -> dict[UUID, list[Ids]]:
        found = {
            segment: [id_cache[segment, column] for column in self._columns]
            for segment in segments
            if all((segment, column) in id_cache for column in self._columns)
        }
        if missing := [segment for segment in segments if segment not in found]:
            rows = await self._of_segments(", ".join(self._columns), missing)
            found |= await asyncio.to_thread(lambda: {id: list(map(unpack_ids, packed)) for id, *packed in rows})
            for segment, *_ in rows:
                id_cache.update(((segment, name), ids) for name, ids in zip(self._columns, found[segment], strict=True))
        return found

    async def _of_segments(self, columns: str, ids: list[UUID], **parameters: bytes) -> Sequence[Any]:
        return await self._rows(text(_OF_SEGMENTS.format(columns=columns)), ids=ids, **parameters)

    async def _rows(self, statement: Any, **parameters: Any) -> Sequence[Any]:
        return await self._context.rows(statement, workspace=self._context.workspace, **parameters)


def _newest_of(parts: list[Ids], count: int) -> list[UUID]:
    return as_list(np.unique(np.concatenate(parts))[-count:])[::-1] if parts else []
