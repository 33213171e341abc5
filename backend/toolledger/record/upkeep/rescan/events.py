"""Rescanning a hook event: its names, and its prompt or reply."""

from typing import Any
from uuid import UUID

from asyncpg import Record

from toolledger.record.ledger.revision import EVENTS, Revision
from toolledger.record.upkeep.rescan.redacted_bodies import Wanted
from toolledger.record.upkeep.rescan.redaction import Redaction

COLUMNS = "*"


def bodies_of(row: Record) -> Wanted:
    return {row["text_digest"]: None} if row["text_digest"] else {}


def owners_in(row: Record) -> list[UUID]:
    """An event that carried a sighting shares its id, and the sighting's findings are its call's."""
    return [] if row["call_id"] else [row["id"]]


def is_kept_whole(row: Record) -> bool:
    return row["text_digest"] is not None


def is_tainted(redaction: Redaction, row: Record) -> bool:
    return bool(_updates(redaction, row))


async def rewrite(redaction: Redaction, revision: Revision, row: Record) -> None:
    for redacted in redaction.redacted_in(row["text_digest"]):
        place = {"subject": row["kind"], "vantage": row["vantage"]}
        revision.changes.add_findings(revision.workspace, revision.user, row["id"], redacted.secrets, **place)
    await redaction.update(revision, EVENTS, row, _updates(redaction, row))


def _updates(redaction: Redaction, row: Record) -> dict[str, Any]:
    updates = redaction.updates(EVENTS, row)
    if row["text_digest"] and "text_digest" not in updates:  # the start of a clean text, which alone may not look so
        updates.pop("text_excerpt", None)
    return updates
