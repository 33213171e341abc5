"""Follows the calls' feed and `review_queue`, and keeps the inbox true to what they lead to."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from asyncpg import Record

from toolledger.record.followers.alerts.events import raise_events
from toolledger.record.followers.following import CALL_FEED, Follower
from toolledger.record.followers.review import FOLLOWER
from toolledger.record.followers.review.filing import (
    News,
    file,
    is_recent,
    note_projects,
    recount,
    reopen_still_offered,
)
from toolledger.record.followers.review.occurrences import (
    MAY_NEED_REVIEW,
    Evidence,
    Occurrence,
    occurrences_in,
    queue_later_senders,
)
from toolledger.record.followers.review.removal import follow_merges, forget_gone, withdraw
from toolledger.rules.review import Kind
from toolledger.rules.scanning.samples import sample_fingerprints
from toolledger.store import journal
from toolledger.store.database import Connection
from toolledger.store.feed import HORIZON, Place
from toolledger.store.tables.alerts import EventType
from toolledger.web.feature import Job
from toolledger.web.services import Services

PAUSE_SECONDS = 1
BATCH = 1_000

_CORRECTABLE = (Kind.BYPASS, Kind.UNJUDGED, Kind.SILENT)
"""A later report can show that these were never so. A secret was there, and a risk was taken, whatever follows."""

_SOURCES = {
    "tool_calls": f"NULL::uuid AS merged_into, {MAY_NEED_REVIEW} AS is_notable",
    "removed_calls": "merged_into, false",
    "review_queue": "NULL, false",
}
_CHANGES = "{} ORDER BY change, id FETCH FIRST {} ROWS WITH TIES".format(
    " UNION ALL ".join(
        f"""(SELECT '{table}' AS source, change, id, {columns} FROM {table}
             WHERE workspace = $1 AND change >= $2 AND (change, id) > ($2, $3) AND change < {HORIZON.name}
             ORDER BY change, id LIMIT {BATCH})"""
        for table, columns in _SOURCES.items()
    ),
    BATCH,
)
_KNOWN = """SELECT evidence_id, topic FROM review_occurrences WHERE workspace = $1 AND evidence_id = ANY($2)
    UNION ALL SELECT evidence_id, kind FROM alert_events
    WHERE workspace = $1 AND evidence_id = ANY($2) AND item_id IS NULL"""
_DEQUEUE = "DELETE FROM review_queue WHERE workspace = $1 AND (change, id) <= ($2, $3)"


def review_job(services: Services) -> Job:
    changed: set[str] = set()
    follower = Follower(FOLLOWER, partial(_step, services, changed), (*CALL_FEED, "review_queue"))

    async def catch_up() -> None:
        with journal.because(journal.Reason.DERIVED):
            while await follower.take_turns(services.database):
                while changed:  # only now is it committed
                    services.live.publish(changed.pop())

    return Job(FOLLOWER, PAUSE_SECONDS, catch_up)


async def _step(services: Services, changed: set[str], connection: Connection, workspace: str, after: Place) -> Place:
    if not (changes := await connection.fetch(_CHANGES, workspace, *after)):
        return after
    survivors = {row["id"]: row["merged_into"] for row in changes if row["merged_into"]}
    items = await follow_merges(connection, workspace, survivors) if survivors else set()
    if removed := _ids(changes, "removed_calls"):
        items |= await forget_gone(connection, workspace, [*removed, *survivors.values()])

    evidence = Evidence(
        calls=[*_ids(changes, "tool_calls"), *survivors.values()],
        notable_calls=[*(row["id"] for row in changes if row["is_notable"]), *survivors.values()],
        queued=_ids(changes, "review_queue"),
    )
    key = services.auth.secret("fingerprint")
    shown = {
        (occurrence.evidence_id, occurrence.topic): occurrence
        for occurrence in await occurrences_in(connection, workspace, evidence, sample_fingerprints(key))
    }
    known = {(row[0], row[1]) for row in await connection.fetch(_KNOWN, workspace, [*evidence.calls, *evidence.queued])}
    if wrong := [(id, topic) for id, topic in known - shown.keys() if topic in _CORRECTABLE]:
        items |= await withdraw(connection, workspace, wrong)

    new = [occurrence for place, occurrence in shown.items() if place not in known]
    news = _denials(new)
    news += await reopen_still_offered(connection, workspace, [shown[place] for place in known & shown.keys()])
    if for_review := [occurrence for occurrence in new if occurrence.kind is not Kind.DENIED]:
        filed, told = await file(connection, workspace, key, for_review)
        items, news = items | filed, news + told
        await queue_later_senders(connection, workspace, for_review)
    await note_projects(connection, workspace, {id for id, _ in (*known, *shown)})
    await recount(connection, workspace, items)
    if news:
        await raise_events(connection, workspace, news, services.config.alerts)
        changed.add(workspace)

    reached = Place(changes[-1]["change"], changes[-1]["id"])
    if evidence.queued:
        await connection.execute(_DEQUEUE, workspace, *reached)
    return reached


def _ids(changes: Sequence[Record], source: str) -> list[UUID]:
    return [row["id"] for row in changes if row["source"] == source]


def _denials(occurrences: Sequence[Occurrence]) -> list[News]:
    return [News(EventType.DENIED, one, None) for one in occurrences if one.kind is Kind.DENIED and is_recent(one)]
