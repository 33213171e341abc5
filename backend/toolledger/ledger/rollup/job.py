"""When the rollup runs: as a job, and for a conversation that someone is about to look at."""

import asyncio
from uuid import UUID

from toolledger.ledger.revision import workspaces_in
from toolledger.ledger.rollup.files import note_written_files
from toolledger.ledger.rollup.sql import BY_INDEX
from toolledger.ledger.rollup.totals import recount
from toolledger.ledger.rollup.windows import judge_windows, take_windows, touch_waited_out
from toolledger.store.database import Database

PAUSE_SECONDS = 2
REFRESH_WAIT_SECONDS = 1
_RETRY_SECONDS = 0.02

_LOCK = "SELECT pg_try_advisory_xact_lock(hashtext('toolledger rollup'), hashtext($1))"


async def catch_up(database: Database) -> None:
    """Count all that is committed. Workspaces take turns, a batch at a time."""
    async with database.transaction() as connection:
        await touch_waited_out(connection)
    behind = await workspaces_in(database, "stale_ranges")
    while behind:
        behind = [workspace for workspace in behind if await _roll_up(database, workspace, None)]


async def refresh(database: Database, workspace: str, conversation_ids: list[UUID]) -> None:
    """Bring these conversations up to date, unless the job is so busy that their page had better go ahead."""
    deadline = asyncio.get_running_loop().time() + REFRESH_WAIT_SECONDS
    while await _roll_up(database, workspace, conversation_ids) and asyncio.get_running_loop().time() < deadline:
        pass


async def _roll_up(database: Database, workspace: str, only: list[UUID] | None) -> bool:
    """Returns whether there may be more to do."""
    async with database.transaction() as connection:
        if await connection.fetchval(_LOCK, workspace):
            await connection.execute(f"{BY_INDEX}; SET LOCAL synchronous_commit = off")  # a lost run is done again
            windows, has_more = await take_windows(connection, workspace, only)
            if windows:
                await judge_windows(connection, workspace, windows)
                await note_written_files(connection, workspace, windows)
                await recount(connection, workspace, windows)
            return has_more
    await asyncio.sleep(_RETRY_SECONDS)  # without a connection, so that waiting pages cannot use up the pool
    return True
