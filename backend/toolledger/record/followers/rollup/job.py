"""When the rollup runs: every few seconds, and at once for a conversation that a reader is waiting for."""

import asyncio
from collections import defaultdict
from uuid import UUID

from toolledger.record.followers.rollup.files import note_written_files
from toolledger.record.followers.rollup.relayed_usage import pair_usage
from toolledger.record.followers.rollup.sql import BY_INDEX
from toolledger.record.followers.rollup.targets import count_targets
from toolledger.record.followers.rollup.totals import recount
from toolledger.record.followers.rollup.usage import recount_usage
from toolledger.record.followers.rollup.windows import judge_windows, take_windows, touch_waited_out
from toolledger.record.ledger.revision import workspaces_in
from toolledger.store.database import Database, outages
from toolledger.store.tables.rollups import AWAITED_CHANNEL

PAUSE_SECONDS = 2
RECONNECT_SECONDS = 0.25
_RETRY_SECONDS = 0.02

_LOCK = "SELECT pg_try_advisory_xact_lock(hashtext('toolledger rollup'), hashtext($1))"


async def catch_up(database: Database) -> None:
    """Count all that is committed. Workspaces take turns, a batch at a time."""
    async with database.transaction() as connection:
        await touch_waited_out(connection)
    behind = await workspaces_in(database, "stale_ranges")
    while behind:
        behind = [workspace for workspace in behind if await _roll_up(database, workspace, None)]
    behind = await workspaces_in(database, "target_changes")
    while behind:
        behind = [workspace for workspace in behind if await count_targets(database, workspace)]


async def count_awaited(database: Database) -> None:
    """Count the conversations that readers on any node announce. It returns only when its connection is lost."""
    awaited: defaultdict[str, set[UUID]] = defaultdict(set)
    wake = asyncio.Event()

    def note(_connection: object, _sender: int, _channel: str, payload: object) -> None:
        conversation_id, workspace = str(payload).split(" ", 1)
        awaited[workspace].add(UUID(conversation_id))
        wake.set()

    listener = await database.connect()
    try:
        listener.add_termination_listener(lambda _: wake.set())
        with outages(listener):
            await listener.add_listener(AWAITED_CHANNEL, note)
        while not listener.is_closed():
            await wake.wait()
            wake.clear()
            for workspace in list(awaited):
                conversation_ids = list(awaited.pop(workspace))
                while await _roll_up(database, workspace, conversation_ids):
                    pass
    finally:
        listener.terminate()


async def _roll_up(database: Database, workspace: str, only: list[UUID] | None) -> bool:
    """Returns whether there may be more to do."""
    async with database.transaction() as connection:
        if await connection.fetchval(_LOCK, workspace):
            await connection.execute(f"{BY_INDEX}; SET LOCAL synchronous_commit = off")  # a lost run is done again
            windows, has_more = await take_windows(connection, workspace, only)
            if windows:
                await judge_windows(connection, workspace, windows)
                await note_written_files(connection, workspace, windows)
                has_more |= await pair_usage(connection, workspace, windows)
                await recount(connection, workspace, windows)
                await recount_usage(connection, workspace, windows)
            return has_more
    await asyncio.sleep(_RETRY_SECONDS)  # another run holds the lock
    return True
