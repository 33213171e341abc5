"""The job that keeps the index current, by following each workspace's change feed and the pending messages."""

from collections.abc import Sequence
from functools import partial
from typing import Any
from uuid import UUID

from toolledger.record.followers.following import Follower, changes_after, turn_of
from toolledger.record.followers.search.sources import CALLS, FOLLOWER, SOURCES, Source
from toolledger.store.database import Connection, Database
from toolledger.store.feed import Place
from toolledger.web.feature import Job

BATCH = 1000
PAUSE_SECONDS = 0.25

_REWRITTEN_A_SECOND = 100_000
"""A segment with dead documents is rewritten once it is as old as its weight over this: a full one after 42 s."""
_WITH_DEAD = """SELECT workspace, source, id FROM search_segments
    WHERE dead <> '{}' AND written_at + weight * $1::float * interval '1 s' <= clock_timestamp()"""
_QUEUED = f"""SELECT workspace, source, array_agg(ctid::text)
    FROM (SELECT ctid, * FROM {{queue}} LIMIT {BATCH}) AS some_rows GROUP BY 1, 2"""
_TAKE = """DELETE FROM {queue} WHERE ctid = ANY($3::text[]::tid[]) AND (workspace, source) = ($1, $2) RETURNING id"""


def index_job(database: Database) -> Job:
    return Job("search_index", PAUSE_SECONDS, partial(catch_up, database))


async def catch_up(database: Database) -> None:
    """Index all that is committed. Workspaces take turns, a batch at a time."""
    has_more = True

    async def index_calls(connection: Connection, workspace: str, after: Place) -> Place:
        nonlocal has_more
        if not (changes := await changes_after(connection, workspace, after, BATCH)):
            return after
        await _renew(connection, workspace, CALLS, [change.id for change in changes])
        has_more |= len(changes) == BATCH  # else more gather during the pause, as a large batch costs less a call
        return changes[-1]

    while has_more:
        has_more = BATCH in [await _work_off(database, queue) for queue in ("search_forgotten", "search_pending")]
        await Follower(FOLLOWER, index_calls).take_turns(database)
        await _sweep(database, seconds_a_weight=1 / _REWRITTEN_A_SECOND)


async def forget_now(database: Database) -> None:
    """Afterwards the index has no word of what was erased or redacted, however far behind it is."""
    while await _work_off(database, "search_forgotten"):
        pass
    await _sweep(database, seconds_a_weight=0)


async def _work_off(database: Database, queue: str) -> int:
    """Returns how many rows were waiting, up to a batch."""
    async with database.reader.connect() as reading:
        waiting: Sequence[Any] = (await reading.exec_driver_sql(_QUEUED.format(queue=queue))).all()
    for workspace, source, rows in waiting:
        async with turn_of(database, FOLLOWER, workspace) as connection:
            if taken := await connection.fetch(_TAKE.format(queue=queue), workspace, source, rows):
                await _renew(connection, workspace, SOURCES[source], [id for (id,) in taken])
    return sum(len(rows) for _, _, rows in waiting)


async def _renew(connection: Connection, workspace: str, source: Source, ids: Sequence[UUID]) -> None:
    from toolledger.record.followers.search import segments  # an idle server does without NumPy

    while due := await segments.due_for_merging(connection, workspace, source):
        await segments.rewrite(connection, workspace, source.name, due)
    await segments.renew(connection, workspace, source, ids)


async def _sweep(database: Database, *, seconds_a_weight: float) -> None:
    """Rewrite the segments that have dead documents, and are old enough."""
    async with database.reader.connect() as reading:
        due: Sequence[Any] = (await reading.exec_driver_sql(_WITH_DEAD, (seconds_a_weight,))).all()
    for workspace, source, segment in due:
        async with turn_of(database, FOLLOWER, workspace) as connection:
            from toolledger.record.followers.search import segments

            await segments.rewrite(connection, workspace, source, [segment])
