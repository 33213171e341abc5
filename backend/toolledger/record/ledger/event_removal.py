"""Deleting hook events, and keeping them without their text."""

from collections.abc import Sequence
from uuid import UUID

from asyncpg import Record

from toolledger.record.ledger.revision import EVENTS, Revision

_HELD = "id, conversation_id, text_digest"


async def expire_events(revision: Revision, ids: Sequence[UUID]) -> None:
    _release(revision, await revision.rows(EVENTS, ids, _HELD))
    await revision.update(EVENTS, ids, "text_digest = NULL, text_excerpt = NULL")


async def delete_events(revision: Revision, ids: Sequence[UUID]) -> None:
    events = await revision.delete(EVENTS, ids, f"{_HELD}, call_id")
    _release(revision, events)
    # An event that carried a sighting shares its id, and the sighting's findings go with its call.
    await revision.delete_findings([event["id"] for event in events if not event["call_id"]])


def _release(revision: Revision, events: list[Record]) -> None:
    for event in events:
        revision.changes.touch(revision.workspace, revision.user, event["conversation_id"], event["id"])
        if event["text_digest"]:
            revision.changes.refer(revision.workspace, event["text_digest"], -1)
