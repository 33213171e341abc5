"""`[retention]`: rows and bodies past their age."""

from datetime import timedelta
from uuid import UUID

from toolledger.common.ids import first_id_at, time_of
from toolledger.config.retention import RetentionSettings, first_id_within
from toolledger.record.followers.devices.removal import expire_devices
from toolledger.record.followers.review import removal as review
from toolledger.record.ledger.changes import delete_bodies
from toolledger.record.ledger.revision import ROWS_A_DELETION, TABLES, Selection, workspaces_in
from toolledger.record.ledger.usage import GROUP_SPAN
from toolledger.record.upkeep.removal import DELETE, EXPIRE, HAS_BODIES, blank_pointers
from toolledger.store import journal
from toolledger.store.database import Database
from toolledger.store.tables.usage import USAGE_GROUPS

RUNS_BETWEEN_FULL_PASSES = 24
"""Other runs look only at rows that have come of age since the last. An import can add older ones."""
PIN_LIFE = timedelta(days=1)


class Ageing:
    def __init__(self, database: Database, settings: RetentionSettings) -> None:
        self._database, self._settings = database, settings
        self._runs, self._expired_until = 0, UUID(int=0)

    async def run(self) -> None:
        with journal.because(journal.Reason.EXPIRED):
            await self._run()

    async def _run(self) -> None:
        if age := self._settings.max_row_age:
            await self._delete_before(first_id_within(age))
        if age := self._settings.max_body_age:
            until = first_id_within(age)
            await self._expire(self._expired_until if self._runs % RUNS_BETWEEN_FULL_PASSES else UUID(int=0), until)
            self._runs, self._expired_until = self._runs + 1, until
        await review.expire(self._database, self._settings)

    async def _delete_before(self, until: UUID) -> None:
        for table in TABLES:
            for workspace in await workspaces_in(self._database, table):
                old = Selection(table, workspace, "id < $2", (until,), ROWS_A_DELETION)
                await old.revise(self._database, DELETE[table])
        # A group goes once its last request is past the age too.
        before = first_id_at(time_of(until) - GROUP_SPAN)
        for workspace in await workspaces_in(self._database, USAGE_GROUPS):
            await Selection(USAGE_GROUPS, workspace, "id < $2", (before,)).revise(self._database, DELETE[USAGE_GROUPS])
        await expire_devices(self._database, time_of(until))
        async with self._database.transaction() as connection:
            await connection.execute("DELETE FROM known_secrets WHERE seen_at < $1", time_of(until))

    async def _expire(self, since: UUID, until: UUID) -> None:
        for table in TABLES:
            for workspace in await workspaces_in(self._database, table):
                old = Selection(table, workspace, f"id >= $2 AND id < $3 AND ({HAS_BODIES[table]})", (since, until))
                await old.revise(self._database, EXPIRE[table])
        for workspace in await workspaces_in(self._database, "findings"):
            old = Selection("findings", workspace, "id >= $2 AND id < $3 AND pointer <> ''", (since, until))
            await old.revise(self._database, blank_pointers)


async def sweep_abandoned_bodies(database: Database, after: timedelta = PIN_LIFE) -> None:
    """Unpin bodies that were stored ahead of a report which never followed, and delete those that nothing refers to."""
    async with database.transaction() as connection:
        unpinned = await connection.fetch(
            """UPDATE artifact_payloads SET pins = 0, pinned_at = NULL WHERE (workspace, digest) IN (
                   SELECT workspace, digest FROM artifact_payloads WHERE pinned_at < now() - $1::interval
                   FOR UPDATE SKIP LOCKED)
               RETURNING workspace, digest, ref_count""",
            after,
        )
        await delete_bodies(connection, [(row["workspace"], row["digest"]) for row in unpinned if not row["ref_count"]])
