"""The `[tools.artifacts]` bounds on retained oversized results. They span all workspaces."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from msgspec.structs import replace

from toolledger.config.retention import RetainedResults, first_id_within
from toolledger.record.ledger.revision import CALLS, Revision, Selection
from toolledger.record.ledger.stored_sightings import Missing, StoredSighting
from toolledger.store import journal
from toolledger.store.database import Database

_IS_RETAINED = "retained AND body_missing IS NULL"

# A result is as old as its first call, so storing the same bytes again does not renew it.
_OVER_BOUNDS = f"""
SELECT workspace, digest, first < $1::text COLLATE "C" AS is_old FROM (
    SELECT *, count(*) OVER newest AS count, sum(size) OVER newest AS bytes FROM (
        SELECT workspace, artifact_digest AS digest, max(artifact_bytes) AS size, min(id::text COLLATE "C") AS first
        FROM tool_calls WHERE {_IS_RETAINED} GROUP BY workspace, artifact_digest) AS results
    WINDOW newest AS (ORDER BY first DESC, workspace DESC, digest DESC)) AS ranked
WHERE first < $1::text COLLATE "C" OR count > $2::numeric OR bytes > $3::numeric ORDER BY first
"""


class Retained:
    def __init__(self, database: Database, bounds: RetainedResults) -> None:
        self._database, self._bounds = database, bounds

    async def enforce(self) -> None:
        """Drop what is too old, and then the oldest until both count and bytes fit."""
        bounds = self._bounds
        if bounds == RetainedResults():
            return
        oldest = str(first_id_within(bounds.max_age)) if bounds.max_age else ""
        async with self._database.transaction() as connection:
            results = await connection.fetch(_OVER_BOUNDS, oldest, bounds.max_count, bounds.max_bytes)
        for workspace, digest, is_old in results:
            holders = Selection(CALLS, workspace, f"artifact_digest = $2 AND {_IS_RETAINED}", (digest,))
            with journal.because(journal.Reason.EXPIRED if is_old else journal.Reason.EVICTED):
                await holders.revise(self._database, partial(_drop, why=Missing.EXPIRED if is_old else Missing.EVICTED))

    async def expire(self) -> None:
        """Before a read: only age can have put a result out of bounds since the last write."""
        if self._bounds.max_age:
            async with self._database.transaction() as connection:
                statement = f"SELECT true FROM tool_calls WHERE {_IS_RETAINED} AND id < $1 LIMIT 1"
                any_old = await connection.fetchval(statement, first_id_within(self._bounds.max_age))
            if any_old:
                await self.enforce()


async def _drop(revision: Revision, ids: Sequence[UUID], why: Missing) -> None:
    def without_body(sighting: StoredSighting) -> StoredSighting:
        return (
            replace(sighting, result=replace(sighting.result, missing=why))
            if sighting.result and sighting.result.retained
            else sighting
        )

    await revision.change_sightings(ids, without_body)
