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

_MERGES = "unnest($2::uuid[], $3::uuid[]) AS merge (id, survivor)"
_TAKE_MERGED = f"""DELETE FROM review_occurrences AS own USING {_MERGES}
    WHERE (workspace, evidence_id) = ($1, merge.id) RETURNING own.*, survivor"""
_PUT_BACK = "INSERT INTO review_occurrences SELECT * FROM unnest($1::review_occurrences[]) ON CONFLICT DO NOTHING"
_MOVE_EVENTS = f"""UPDATE alert_events SET evidence_id = survivor FROM {_MERGES}
    WHERE (workspace, evidence_id) = ($1, merge.id)"""
_WITHDRAW = """WITH withdrawn AS (
        DELETE FROM review_occurrences AS own USING unnest($2::uuid[], $3::text[]) AS wrong (evidence_id, topic)
        WHERE (own.workspace, own.evidence_id, own.topic) = ($1, wrong.evidence_id, wrong.topic)
        RETURNING own.evidence_id, item_id),
    untold AS (DELETE FROM alert_events AS own USING withdrawn
        WHERE (workspace, own.evidence_id, own.item_id) = ($1, withdrawn.evidence_id, withdrawn.item_id))
    SELECT DISTINCT item_id FROM withdrawn"""
_GONE = f"AS own WHERE workspace = $1 AND evidence_id = ANY($2) AND {is_gone('own')}"
_FORGET = f"""WITH events AS (DELETE FROM alert_events {_GONE}),
    occurrences AS (DELETE FROM review_occurrences {_GONE} RETURNING item_id)
    SELECT DISTINCT item_id FROM occurrences"""
_ALL_GONE = f"""SELECT evidence_id FROM review_occurrences AS own WHERE workspace = $1
    AND ($2::timestamptz IS NULL OR at < $2 OR topic = '{Kind.TOOL_CHANGED}') AND {is_gone("own")}"""
_FORGOTTEN_AT_ONCE = 1_000


async def follow_merges(connection: Connection, workspace: str, survivors: Mapping[UUID, UUID]) -> set[UUID]:
    """This and the next two return the items that have changed."""
    arguments = workspace, list(survivors), list(survivors.values())
    moved = [dict(row) for row in await connection.fetch(_TAKE_MERGED, *arguments)]
    for row in moved:
        row["evidence_id"] = row.pop("survivor")
    await connection.execute(_PUT_BACK, moved)
    await connection.execute(_MOVE_EVENTS, *arguments)
    return {row["item_id"] for row in moved}


async def withdraw(connection: Connection, workspace: str, wrong: Sequence[tuple[UUID, str]]) -> set[UUID]:
    """Takes each occurrence's evidence and topic."""
    return {row[0] for row in await connection.fetch(_WITHDRAW, workspace, *zip(*wrong, strict=True))}


async def forget_gone(connection: Connection, workspace: str, evidence_ids: Collection[UUID]) -> set[UUID]:
    return {row[0] for row in await connection.fetch(_FORGET, workspace, evidence_ids)}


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
    for workspace in await workspaces_in(database, "review_occurrences"):
        await sweep(database, workspace, bounds.get(settings.max_row_age or "", EPOCH))
