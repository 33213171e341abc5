"""For each table: how to delete some rows, and how to keep them without their bodies."""

from collections.abc import Sequence
from uuid import UUID

from msgspec.structs import replace

from toolledger.record.followers.search import sources
from toolledger.record.ledger.event_removal import delete_events, expire_events
from toolledger.record.ledger.request_removal import delete_requests, drop_request_bodies
from toolledger.record.ledger.revision import CALLS, EVENTS, REQUESTS, TABLES, Action, Revision
from toolledger.record.ledger.stored_sightings import BodyRef, Missing, StoredSighting
from toolledger.record.ledger.usage import delete_usage
from toolledger.store.tables.usage import USAGE_GROUPS


async def _expire_calls(revision: Revision, ids: Sequence[UUID]) -> None:
    def expired(ref: BodyRef | None) -> BodyRef | None:
        if ref is None or ref.digest is None:
            return ref
        return replace(ref, missing=Missing.EXPIRED, excerpt=None, title=None)

    def without_bodies(sighting: StoredSighting) -> StoredSighting:
        return replace(sighting, input=expired(sighting.input), result=expired(sighting.result))

    await revision.change_sightings(ids, without_bodies)


async def blank_pointers(revision: Revision, ids: Sequence[UUID]) -> None:
    """A finding's pointer holds the body's keys."""
    await revision.update("findings", ids, "pointer = ''")


async def _expire_requests(revision: Revision, ids: Sequence[UUID]) -> None:
    await drop_request_bodies(revision.connection, revision.changes, revision.workspace, ids)


async def _delete_requests(revision: Revision, ids: Sequence[UUID]) -> None:
    await delete_requests(revision.connection, revision.changes, revision.workspace, ids)


async def forget_words(revision: Revision, table: str, ids: Sequence[UUID]) -> None:
    """Put these rows first in line for the search index, which may be far behind."""
    statement = "INSERT INTO search_forgotten (workspace, id, source) SELECT $1, unnest($2::uuid[]), $3"
    source = sources.CALLS if table == CALLS else sources.MESSAGES
    await revision.connection.execute(statement, revision.workspace, ids, source.name)


async def erase_rows(table: str, revision: Revision, ids: list[UUID]) -> None:
    await DELETE[table](revision, ids)
    if table in TABLES:
        await forget_words(revision, table, ids)


DELETE: dict[str, Action] = {
    CALLS: Revision.delete_calls,
    EVENTS: delete_events,
    REQUESTS: _delete_requests,
    USAGE_GROUPS: delete_usage,
}
EXPIRE: dict[str, Action] = {CALLS: _expire_calls, EVENTS: expire_events, REQUESTS: _expire_requests}
HAS_BODIES = {
    CALLS: """num_nonnulls(input_digest, input_summary, artifact_excerpt, artifact_title) > 0
              OR (artifact_digest IS NOT NULL AND body_missing IS NULL)""",
    EVENTS: "text_excerpt IS NOT NULL OR text_digest IS NOT NULL",
    REQUESTS: f"request_missing IS DISTINCT FROM '{Missing.EXPIRED}' OR error IS NOT NULL",
}
