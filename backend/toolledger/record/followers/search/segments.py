"""Writing, merging and sweeping segments. The caller holds the workspace's turn."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from uuid import UUID, uuid4

from asyncpg import Record

from toolledger.common.side_process import SideProcess
from toolledger.record.followers.search.id_arrays import as_array, as_list, id_cache, pack_ids, places_of, unpack_ids
from toolledger.record.followers.search.postings import FULL_WEIGHT, Builder, Segment, merged
from toolledger.record.followers.search.sources import Source
from toolledger.record.followers.search.words import Documents
from toolledger.store.database import Connection

_MERGED_AT_ONCE = 8
_BULK_ROWS = 500
"""So many wait only when calls pour in. A thread would then take the GIL from the recording."""
_HELD_BYTES = 8 * 1024 * 1024

_Stored = tuple[object, ...]
_side_process = SideProcess()

_WRITE = """
    WITH segment AS (
        INSERT INTO search_segments (workspace, id, source, documents, weight, oldest, newest, ids, conversations, dead,
                                     written_at)
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, '{}', clock_timestamp()))
    INSERT INTO search_blocks (workspace, segment, last_word, data)
    SELECT $1, $2, * FROM unnest($10::bytea[], $11::bytea[])"""
_READ = """SELECT ids, conversations, dead, ARRAY(
        SELECT data FROM search_blocks WHERE (workspace, segment) = ($1, $2) ORDER BY last_word) AS blocks
    FROM search_segments WHERE (workspace, id) = ($1, $2)"""
_DELETE = """WITH blocks AS (DELETE FROM search_blocks WHERE workspace = $1 AND segment = ANY($2))
    DELETE FROM search_segments WHERE workspace = $1 AND id = ANY($2)"""
_OVERLAPPING = """SELECT id, documents, dead FROM search_segments
    WHERE (workspace, source) = ($1, $2) AND newest >= $3 AND oldest <= $4"""
_IDS = "SELECT ids FROM search_segments WHERE (workspace, id) = ($1, $2)"
_MARK_DEAD = "UPDATE search_segments SET dead = $3 WHERE (workspace, id) = ($1, $2)"
_LIGHT = f"""SELECT id, weight FROM search_segments
    WHERE (workspace, source) = ($1, $2) AND weight <= {FULL_WEIGHT // 2} ORDER BY newest"""


async def renew(connection: Connection, workspace: str, source: Source, ids: Sequence[UUID]) -> None:
    """Make, replace or remove the documents of these rows, as they are now."""
    run = _side_process.run if len(ids) >= _BULK_ROWS else asyncio.to_thread
    segments: list[_Stored | None] = []
    held: list[Documents] = []
    async for documents in source.documents(connection, workspace, ids):
        held.append(documents)
        if sum(group.size for group in held) > _HELD_BYTES:
            segments += await run(partial(_segments_of, held))
            held = []
    segments += await run(partial(_segments_of, held))
    # Writes come last, as a transaction that has written holds the change feed back.
    await _mark_dead(connection, workspace, source, ids)
    for segment in filter(None, segments):
        await connection.execute(_WRITE, workspace, uuid4(), source.name, *segment)


def _segments_of(groups: list[Documents]) -> list[_Stored | None]:
    builder, segments = Builder(), []
    for documents in groups:
        builder.add(documents)
        if builder.is_large:
            segments.append(_stored_form(builder.segment))
            builder = Builder()
    return [*segments, _stored_form(builder.segment)]


async def _mark_dead(connection: Connection, workspace: str, source: Source, ids: Sequence[UUID]) -> None:
    """Searches pass over a dead document at once. Its words go when its segment is next rewritten."""
    wanted, emptied = as_array(ids), []
    for segment, documents, dead in await connection.fetch(_OVERLAPPING, workspace, source.name, min(ids), max(ids)):
        if (held := id_cache.get((segment, "ids"))) is None:
            held = id_cache[segment, "ids"] = unpack_ids(await connection.fetchval(_IDS, workspace, segment))
        if len(now_dead := {*dead, *places_of(wanted, held).tolist()}) == documents:
            emptied.append(segment)
        elif len(now_dead) > len(dead):
            await connection.execute(_MARK_DEAD, workspace, segment, list(now_dead))
    if emptied:
        await connection.execute(_DELETE, workspace, emptied)


async def due_for_merging(connection: Connection, workspace: str, source: Source) -> list[UUID]:
    """Eight segments of about the same weight, or as many as make a full one. So a posting is rewritten few times."""
    tiers: defaultdict[int, list[Record]] = defaultdict(list)
    for segment in await connection.fetch(_LIGHT, workspace, source.name):
        tier = tiers[int(math.log(FULL_WEIGHT / 2 / segment["weight"], _MERGED_AT_ONCE))]
        if sum(other["weight"] for other in (*tier, segment)) > FULL_WEIGHT:
            return [other["id"] for other in tier]
        tier.append(segment)
        if len(tier) == _MERGED_AT_ONCE:
            return [other["id"] for other in tier]
    return []


async def rewrite(connection: Connection, workspace: str, source: str, segments: Sequence[UUID]) -> None:
    """Replace these segments with one that holds their living documents. Those that are gone are passed over."""
    rows = [row for segment in segments if (row := await connection.fetchrow(_READ, workspace, segment))]
    if not rows:
        return
    stored = await asyncio.to_thread(_stored_form, lambda: merged([(_segment_of(row), row["dead"]) for row in rows]))
    await connection.execute(_DELETE, workspace, segments)
    if stored:
        await connection.execute(_WRITE, workspace, uuid4(), source, *stored)
    for segment in segments:
        id_cache.pop((segment, "ids"), None)


def _segment_of(row: Record) -> Segment:
    return Segment.of_blocks(unpack_ids(row["ids"]), unpack_ids(row["conversations"]), row["blocks"])


def _stored_form(make: Callable[[], Segment | None]) -> _Stored | None:
    if (segment := make()) is None:
        return None
    blocks = list(segment.blocks())
    return (
        *(len(segment.ids), segment.weight, *as_list(segment.ids[[0, -1]])),
        *(pack_ids(segment.ids), pack_ids(segment.conversations)),
        *([block.last_word for block in blocks], [block.data for block in blocks]),
    )
