"""Derives stored calls' effects afresh: after an upgrade that changes the rules, and after a long session has moved."""

import time
from uuid import UUID

from toolledger.record.ledger.revision import CALLS, Revision, Selection, revise
from toolledger.record.upkeep.rescan.walk import NEWEST
from toolledger.rules import effects
from toolledger.store import journal
from toolledger.store.database import Database
from toolledger.store.tables.columns import select_workspaces
from toolledger.web.pacing import give_way

PAUSE_SECONDS = 5
CALLS_A_STEP = 200

_RESTART = "UPDATE effect_derivations SET edition = $1, reached = $2 WHERE edition <> $1"
_BEGIN = f"""INSERT INTO effect_derivations (workspace, edition, reached)
    SELECT workspace, $1, $2 FROM ({select_workspaces(CALLS)}) AS found ON CONFLICT DO NOTHING"""
_OPEN = "SELECT workspace, reached FROM effect_derivations WHERE edition = $1 AND reached IS NOT NULL"
_NEXT = f"SELECT id, user_name FROM {CALLS} WHERE workspace = $1 AND id < $2 ORDER BY id DESC LIMIT $3"
_ADVANCE = "UPDATE effect_derivations SET reached = $4 WHERE (workspace, edition, reached) = ($1, $2, $3)"
_UNSETTLED = "SELECT workspace, id, xmin::text AS version FROM session_places WHERE is_unsettled"
_SETTLE = "UPDATE session_places SET is_unsettled = false WHERE (workspace, id, xmin::text) = ($1, $2, $3)"


class Rederiving:
    """The process that started last sets the edition. The place in each workspace is stored, so a restart goes on."""

    def __init__(self, database: Database) -> None:
        self._database, self._has_set_edition = database, False

    async def run(self) -> None:
        with journal.because(journal.Reason.DERIVED):
            await self._catch_up()

    async def _catch_up(self) -> None:
        async with self._database.transaction() as connection:
            if not self._has_set_edition:
                await connection.execute(_RESTART, effects.EDITION, NEWEST)
            # A workspace that appears later was written by these rules.
            await connection.execute(_BEGIN, effects.EDITION, None if self._has_set_edition else NEWEST)
        self._has_set_edition = True
        while True:
            await self._settle_sessions()
            async with self._database.transaction() as connection:
                behind = await connection.fetch(_OPEN, effects.EDITION)
            if not behind:
                return
            for workspace, reached in behind:
                await self._step(workspace, reached)

    async def _step(self, workspace: str, reached: UUID) -> None:
        started = time.monotonic()
        async with self._database.transaction() as connection:
            rows = await connection.fetch(_NEXT, workspace, reached, CALLS_A_STEP)
        with journal.because(journal.Reason.DERIVED):
            await revise(self._database, workspace, rows, Revision.rederive)
        async with self._database.transaction() as connection:
            last = rows[-1]["id"] if len(rows) == CALLS_A_STEP else None
            await connection.execute(_ADVANCE, workspace, effects.EDITION, reached, last)
        await give_way(time.monotonic() - started)

    async def _settle_sessions(self) -> None:
        async with self._database.transaction() as connection:
            unsettled = await connection.fetch(_UNSETTLED)
        for workspace, conversation, version in unsettled:
            await Selection(CALLS, workspace, "conversation_id = $2", (conversation,)).revise(
                self._database, Revision.rederive
            )
            async with self._database.transaction() as connection:  # unless it has moved again meanwhile
                await connection.execute(_SETTLE, workspace, conversation, version)
