"""Deleting hook events, and keeping them without their text."""

from collections.abc import Sequence
from uuid import UUID

from toolledger.record.ledger.revision import EVENTS, Revision
from toolledger.store import journal


async def _release_events(revision: Revision, ids: Sequence[UUID]) -> None:
    for event in await revision.rows(EVENTS, ids, "id, conversation_id, text_digest"):
        revision.changes.touch(revision.workspace, revision.user, event["conversation_id"], event["id"])
        if event["text_digest"]:
            revision.changes.refer(revision.workspace, event["text_digest"], -1)


async def expire_events(revision: Revision, ids: Sequence[UUID]) -> None:
    await _release_events(revision, ids)
    await revision.update(EVENTS, ids, "text_digest = NULL, text_excerpt = NULL")


async def delete_events(revision: Revision, ids: Sequence[UUID]) -> None:
    await _release_events(revision, ids)
    chosen = "workspace = $1 AND id = ANY($2)"
    events = await journal.delete(revision.connection, EVENTS, chosen, revision.workspace, ids, returning="call_id")
    # An event that carried a sighting shares its id, and the sighting's findings go with its call.
    await revision.delete_findings([event["id"] for event in events if not event["call_id"]])
