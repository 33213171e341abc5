"""A conversation's page shows all that is committed. It asks the rollup to count it next, and waits for that."""

import asyncio
import time
from uuid import UUID

from sqlalchemy import text

from toolledger.api.graph.context import Context
from toolledger.store.tables.rollups import AWAITED_CHANNEL

ROLLUP_WAIT_SECONDS = 1
_FIRST_PAUSE_SECONDS = 0.01

# The rollup takes stale ranges in the order of their ids, so a conversation is counted once its last one is gone.
_LAST_STALE = """SELECT DISTINCT ON (conversation_id) id, conversation_id FROM stale_ranges
    WHERE workspace = :workspace AND conversation_id = ANY(:ids) ORDER BY conversation_id, id DESC"""
_STILL_STALE = "SELECT id, conversation_id FROM stale_ranges WHERE workspace = :workspace AND id = ANY(:ids)"


async def wait_until_counted(context: Context, conversation_ids: list[UUID]) -> None:
    """If the rollup is too busy to do it in time, the page shows the counts of its last run."""
    deadline, pause = time.monotonic() + ROLLUP_WAIT_SECONDS, _FIRST_PAUSE_SECONDS
    ranges = await _announce(context, _LAST_STALE, conversation_ids)
    while ranges and (left := deadline - time.monotonic()) > 0:
        await asyncio.sleep(min(pause, left))
        ranges, pause = await _announce(context, _STILL_STALE, ranges), pause * 1.5


async def _announce(context: Context, select_ranges: str, ids: list[UUID]) -> list[UUID]:
    """Tell the rollup that these stale ranges are awaited, and return their ids."""
    notify = f"pg_notify('{AWAITED_CHANNEL}', conversation_id || ' ' || :workspace)"
    statement = text(f"SELECT id, {notify} FROM ({select_ranges}) AS stale")
    return [row.id for row in await context.rows(statement, workspace=context.workspace, ids=ids)]
