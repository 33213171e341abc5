"""Occurrences and alert events follow their evidence: into the call that it merged with, or out of the store."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from uuid import UUID

from toolledger.common.ids import EPOCH, time_of
from toolledger.config.retention import RetentionSettings, first_id_within
from toolledger.record.followers.following import take_turn
from toolledger.record.followers.review import FOLLOWER
from toolledger.record.followers.review.filing import recount
from toolledger.record.ledger.revision import workspaces_in
from toolledger.rules.review import Kind
from toolledger.store import journal
from toolledger.store.database import Connection, Database
from toolledger.store.review_evidence import is_gone

_OCCURRENCES, _EVENTS = "review_occurrences", "alert_events"
_OF_EVIDENCE = "workspace = $1 AND evidence_id = ANY($2)"
_TO_SURVIVOR = "evidence_id = ($3::uuid[])[array_position($2, evidence_id)]"
_WITH_TOPICS = f"{_OF_EVIDENCE} AND (evidence_id, topic) IN (SELECT * FROM unnest($2::uuid[], $3::text[]))"
_IN_ITEMS = f"{_OF_EVIDENCE} AND (evidence_id, item_id) IN (SELECT * FROM unnest($2::uuid[], $3::uuid[]))"
_ALL_GONE = f"""SELECT evidence_id FROM review_occurrences AS own WHERE workspace = $1
    AND ($2::timestamptz IS NULL OR at < $2 OR topic = '{Kind.TOOL_CHANGED}') AND {is_gone("own")}"""
_FORGOTTEN_AT_ONCE = 1_000


async def follow_merges(connection: Connection, workspace: str, survivors: Mapping[UUID, UUID]) -> set[UUID]:
    """This and the next two return the items that have changed."""
    merged = list(survivors)
    taken = await journal.take(connection, _OCCURRENCES, _OF_EVIDENCE, workspace, merged)
    moved = [dict(row, evidence_id=survivors[row["evidence_id"]]) for row in taken]
    await journal.insert_rows(connection, _OCCURRENCES, moved, if_absent=True)
    await journal.update(connection, _EVENTS, _TO_SURVIVOR, _OF_EVIDENCE, workspace, merged, list(survivors.values()))
    return {row["item_id"] for row in moved}


async def withdraw(connection: Connection, workspace: str, wrong: Sequence[tuple[UUID, str]]) -> set[UUID]:
    """Takes each occurrence's evidence and topic."""
    arguments = workspace, *zip(*wrong, strict=True)
    rows = await journal.delete(connection, _OCCURRENCES, _WITH_TOPICS, *arguments, returning="evidence_id, item_id")
    evidence_ids, item_ids = ([row[column] for row in rows] for column in ("evidence_id", "item_id"))
    await journal.delete(connection, _EVENTS, _IN_ITEMS, workspace, evidence_ids, item_ids)
    return set(item_ids)


async def forget_gone(connection: Connection, workspace: str, evidence_ids: Collection[UUID]) -> set[UUID]:
    await journal.delete(connection, _EVENTS, f"{_OF_EVIDENCE} AND {is_gone(_EVENTS)}", workspace, evidence_ids)
    gone = f"{_OF_EVIDENCE} AND {is_gone(_OCCURRENCES)}"
    rows = await journal.delete(connection, _OCCURRENCES, gone, workspace, evidence_ids, returning="item_id")
    return {row["item_id"] for row in rows}


async def sweep(database: Database, workspace: str, before: datetime | None = None) -> None:
    """For after an erasure, or after rows from `before` a time have expired. The feed tells only of calls."""
    async with database.transaction() as connection:
        await take_turn(connection, FOLLOWER, workspace)  # a step that saw the rows has then filed them
    async with database.transaction() as connection:  # this may be long, and holds up no alert
        gone = [row[0] for row in await connection.fetch(_ALL_GONE, workspace, before)]
    for start in range(0, len(gone), _FORGOTTEN_AT_ONCE):
        async with database.transaction() as connection:
            await take_turn(connection, FOLLOWER, workspace)
            items = await forget_gone(connection, workspace, gone[start : start + _FORGOTTEN_AT_ONCE])
            await recount(connection, workspace, items)


async def expire(database: Database, settings: RetentionSettings) -> None:
    """Forget the tools' definitions that nobody has been offered lately, and the items whose evidence has expired."""
    bounds = {age: time_of(first_id_within(age)) for age in (settings.max_row_age, settings.max_body_age) if age}
    if not bounds:
        return
    async with database.transaction() as connection:
        await journal.delete(connection, "tool_definitions", "offered_at < $1", max(bounds.values()))
    for workspace in await workspaces_in(database, _OCCURRENCES):
        await sweep(database, workspace, bounds.get(settings.max_row_age or "", EPOCH))
