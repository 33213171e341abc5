"""The job that keeps the index current, by following each workspace's change feed and the pending messages."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from toolledger.record.followers.following import Follower
from toolledger.record.followers.search.backlog import work_off
from toolledger.record.followers.search.documents import documents_of, made_from
from toolledger.record.followers.search.messages import index_messages
from toolledger.store.database import Connection, Database
from toolledger.store.feed import Place, select_changes
from toolledger.web.feature import Job
from toolledger.web.pacing import give_way

BATCH = 200
PAUSE_SECONDS = 0.25
SEGMENT_DOCUMENTS = 100_000

_TRICKLE = 50
"""So few are indexed without a rest, or busy readers alone would keep the index behind, and their searches slow."""

_SEGMENT = """
    WITH filled AS (
        UPDATE search_segments SET documents = documents + $2, oldest = LEAST(oldest, $3), newest = GREATEST(newest, $4)
        WHERE workspace = $1 AND documents < $5 RETURNING number),
    begun AS (
        INSERT INTO search_segments (workspace, number, documents, oldest, newest)
        SELECT $1, (SELECT COALESCE(max(number), 0) + 1 FROM search_segments), $2, $3, $4
        WHERE NOT EXISTS (SELECT FROM filled) RETURNING number)
    TABLE filled UNION ALL TABLE begun"""
_WRITE = """
    WITH gone AS (DELETE FROM search_documents WHERE workspace = $1 AND id = ANY($2))
    INSERT INTO search_documents (workspace, id, made_from, words, segment)
    SELECT $1, *, $6::int FROM unnest($3::uuid[], $4::bytea[], $5::text[])
    ON CONFLICT (workspace, id) DO UPDATE SET made_from = excluded.made_from, words = excluded.words, segment = $6"""
_TAKE_PENDING = f"""
    WITH taken AS (
        DELETE FROM search_pending WHERE ctid = ANY(ARRAY(SELECT ctid FROM search_pending LIMIT {BATCH})) RETURNING *)
    SELECT workspace, array_agg(DISTINCT id) AS ids, count(*) FROM taken GROUP BY 1"""


def index_job(database: Database, *, with_backlog: bool = True) -> Job:
    return Job("search_index", PAUSE_SECONDS, partial(catch_up, database, with_backlog=with_backlog))


async def catch_up(database: Database, *, with_backlog: bool = True) -> None:
    """Index all that is committed. Workspaces take turns, a batch at a time."""
    while True:
        has_more = await _index_pending(database)
        has_more |= await Follower("search", partial(_index_batch, database)).take_turns(database)
        started = time.monotonic()
        if with_backlog and not has_more and await work_off(database, BATCH):
            await give_way(time.monotonic() - started)
        elif not has_more:
            return


async def _index_pending(database: Database) -> bool:
    started = time.monotonic()
    async with database.transaction() as connection:
        pending = await connection.fetch(_TAKE_PENDING)
        for workspace, ids, _ in pending:
            await index_messages(connection, workspace, ids)
    count = sum(row["count"] for row in pending)
    if count > _TRICKLE:
        await give_way(time.monotonic() - started)
    return bool(count == BATCH)


async def _index_batch(database: Database, connection: Connection, workspace: str, after: Place) -> Place:
    async with database.reader.connect() as reading:
        changes: Sequence[Any] = (await reading.execute(select_changes(workspace, after, BATCH))).all()
    if not changes:
        return after
    calls = {row.id: (row, made_from(row)) for row in changes if row.id is not None}
    indexed = "SELECT id, made_from FROM search_documents WHERE workspace = $1 AND id = ANY($2)"
    for call_id, source in await connection.fetch(indexed, workspace, list(calls)):
        if calls[call_id][1] == source:
            del calls[call_id]
    documents = await documents_of(connection, workspace, [row for row, _ in calls.values()])
    segment = None
    if calls:
        segment = await connection.fetchval(_SEGMENT, workspace, len(calls), min(calls), max(calls), SEGMENT_DOCUMENTS)
    await connection.execute(
        _WRITE,
        workspace,
        [row.changed_id for row in changes if row.id is None],
        *(list(calls), [source for _, source in calls.values()], documents),
        segment,
    )
    return Place(changes[-1].change, changes[-1].changed_id)
