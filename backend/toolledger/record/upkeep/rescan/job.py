"""The rescan that the server makes by itself when the rules have changed. Its place is kept in `rescans`."""

import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from asyncpg import Record

from toolledger.common.errors import Unavailable
from toolledger.record.upkeep.rescan.redacted_bodies import Tally
from toolledger.record.upkeep.rescan.rows import RESCANNED
from toolledger.record.upkeep.rescan.spreading import spread_back
from toolledger.record.upkeep.rescan.walk import NEWEST, step
from toolledger.store import audit
from toolledger.store.database import Connection
from toolledger.store.tables.columns import select_workspaces
from toolledger.web.pacing import give_way
from toolledger.web.services import Services

PAUSE_SECONDS = 5

_WORKSPACES = " UNION ".join(f"({select_workspaces(table)})" for table in (*RESCANNED, "devices"))
_COUNT = "SELECT " + " + ".join(f"(SELECT count(*) FROM {table} WHERE workspace = $1)" for table in RESCANNED)
_OPEN = "SELECT * FROM rescans WHERE finished_at IS NULL AND $1 = (SELECT edition FROM scan_edition)"
_ADVANCE = """UPDATE rescans SET total = $3, reached = $4, done = done + $5, changed = changed + $6,
        failed = failed + $7, finished_at = CASE WHEN $5 = 0 THEN now() END
    WHERE (workspace, started_at) = ($1, $2) RETURNING changed"""

log = logging.getLogger(__name__)


@asynccontextmanager
async def with_edition(services: Services) -> AsyncIterator[None]:
    """The process that started last sets the rules that the store is held to."""
    edition = services.scanner.edition
    async with services.database.transaction() as connection:
        if await _restart_unless_held_to(connection, edition):
            await connection.execute("UPDATE scan_edition SET edition = $1", edition)
    yield
    # In a rolling restart this process went on recording by the old rules, perhaps behind the rescan.
    with suppress(Unavailable):
        async with services.database.transaction() as connection:
            await _restart_unless_held_to(connection, edition)


async def _restart_unless_held_to(connection: Connection, edition: str) -> bool:
    if not await connection.fetchval("SELECT true FROM scan_edition WHERE edition <> $1 FOR UPDATE", edition):
        return False
    await connection.execute("DELETE FROM rescans")
    await connection.execute(
        f"""INSERT INTO rescans (workspace, started_at, reached, done, changed, failed)
            SELECT workspace, now(), $1, 0, 0, 0 FROM ({_WORKSPACES}) AS found""",
        NEWEST,
    )
    return True


async def catch_up(services: Services) -> None:
    """Workspaces take turns, a step at a time."""
    while True:
        async with services.database.transaction() as connection:
            rescans = await connection.fetch(_OPEN, services.scanner.edition)
        if not rescans:
            return
        for rescan in rescans:
            await _advance(services, rescan)


async def _advance(services: Services, rescan: Record) -> None:
    workspace, total, tally = rescan["workspace"], rescan["total"], Tally()
    if total is None:
        log.info("The scanner's rules have changed, so the workspace %s is being rescanned", workspace)
        async with services.database.transaction() as connection:
            total = await connection.fetchval(_COUNT, workspace)
    started = time.monotonic()
    ids = await step(services, workspace, rescan["reached"], tally)
    while not ids and await spread_back(services, tally):  # it is not done while a secret that it found is elsewhere
        pass
    async with services.database.transaction() as connection:
        changed = await connection.fetchval(
            _ADVANCE,
            *(workspace, rescan["started_at"], total, ids[-1] if ids else rescan["reached"]),
            *(len(ids), tally.rows_changed, tally.bodies_failed),
        )
        if changed and not ids:
            await audit.record(connection, workspace, "toolledger", "rescan", f"redacted {changed} rows")
    if tally.rows_changed:
        services.live.publish(workspace)
    await give_way(time.monotonic() - started)
