"""Rescanning a group of usage records, which has only names."""

from uuid import UUID

from asyncpg import Record

from toolledger.record.ledger.revision import Revision
from toolledger.record.ledger.usage import touch_group
from toolledger.record.upkeep.rescan.redacted_bodies import Wanted
from toolledger.record.upkeep.rescan.redaction import Redaction
from toolledger.store.tables.usage import USAGE_GROUPS

COLUMNS = "*"


def bodies_of(row: Record) -> Wanted:
    return {}


def owners_in(row: Record) -> list[UUID]:
    return []


def is_kept_whole(row: Record) -> bool:
    return False


def is_tainted(redaction: Redaction, row: Record) -> bool:
    return bool(redaction.updates(USAGE_GROUPS, row))


async def rewrite(redaction: Redaction, revision: Revision, row: Record) -> None:
    updates = redaction.updates(USAGE_GROUPS, row)
    for session_id in {row["session_id"], updates.get("session_id", row["session_id"])}:
        touch_group(revision, row, session_id)
    await redaction.update(revision, USAGE_GROUPS, row, updates)
