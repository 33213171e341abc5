"""The one loop that every follower of the change feed runs, and its cursor in `follower_places`."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

from toolledger.store.database import Connection, Database
from toolledger.store.feed import HORIZON, START, Place
from toolledger.store.tables.columns import select_workspaces

CALL_FEED = ("tool_calls", "removed_calls")

_SHORT_STEP_SECONDS = 0.05
"""No rest follows a shorter turn."""

_TURN = "SELECT pg_advisory_xact_lock(hashtext('toolledger follower ' || $1), hashtext($2))"
_PLACE = "SELECT change, id FROM follower_places WHERE (follower, workspace) = ($1, $2)"
_ADVANCE = """INSERT INTO follower_places (follower, workspace, change, id) VALUES ($1, $2, $3, $4)
    ON CONFLICT (follower, workspace) DO UPDATE SET change = excluded.change, id = excluded.id"""
_TRANSACTIONS_SO_FAR = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint"

Step = Callable[[Connection, str, Place], Awaitable[Place]]
"""Handles one batch of a workspace's changes after a place, and returns the place of the last.

It reads only changes below `store.feed.HORIZON`. Where there are none, it returns the place that it was given.
"""


@dataclass(frozen=True, slots=True)
class Follower:
    """A step's writes commit together with its place, so each change is handled once, on any number of nodes."""

    name: str
    step: Step
    tables: tuple[str, ...] = CALL_FEED
    """What it follows. Each has an index on (workspace, change, id)."""

    async def catch_up(self, database: Database) -> None:
        """Handle all that is committed."""
        while await self.take_turns(database):
            pass

    async def take_turns(self, database: Database) -> bool:
        """One step for each workspace that is behind. Returns whether any moved."""
        return any([await self.advance(database, workspace) for workspace in await self.workspaces_behind(database)])

    async def advance(self, database: Database, workspace: str) -> bool:
        """One step. Returns whether it moved."""
        async with turn_of(database, self.name, workspace) as connection:
            stored = await connection.fetchrow(_PLACE, self.name, workspace)
            place = Place(*stored) if stored else START
            if (reached := await self.step(connection, workspace, place)) == place:
                return False
            await connection.execute(_ADVANCE, self.name, workspace, *reached)
        return True

    async def workspaces_behind(self, database: Database) -> list[str]:
        known = " UNION ".join(f"({select_workspaces(table)})" for table in self.tables)
        last_changes = " UNION ALL ".join(
            f"""(SELECT change, id FROM {table} WHERE workspace = known.workspace AND change >= done.change
                 ORDER BY change DESC, id DESC LIMIT 1)"""
            for table in self.tables
        )
        statement = f"""SELECT known.workspace FROM ({known}) AS known
            LEFT JOIN follower_places AS done ON (done.follower, done.workspace) = ($1, known.workspace)
            WHERE done.change IS NULL OR (done.change, done.id) < ANY({last_changes})"""
        async with database.reader.connect() as connection:
            return [workspace for (workspace,) in await connection.exec_driver_sql(statement, (self.name,))]


@asynccontextmanager
async def turn_of(database: Database, follower: str, workspace: str) -> AsyncIterator[Connection]:
    """A transaction for a follower's work in a workspace. If others wrote meanwhile, a rest as long as it follows."""
    async with database.transaction() as connection:
        await take_turn(connection, follower, workspace)
        started, transactions = time.monotonic(), await connection.fetchval(_TRANSACTIONS_SO_FAR)
        yield connection
        others_wrote = await connection.fetchval(_TRANSACTIONS_SO_FAR) > transactions
    if others_wrote and (worked := time.monotonic() - started) > _SHORT_STEP_SECONDS:
        await asyncio.sleep(worked)


async def changes_after(
    connection: Connection, workspace: str, after: Place, limit: int, tables: tuple[str, ...] = CALL_FEED
) -> list[Place]:
    """The next rows that were written, in the order of the feed."""
    of_each = (
        f"""(SELECT change, id FROM {table} WHERE workspace = $1 AND change >= $2 AND (change, id) > ($2, $3)
             AND change < {HORIZON} ORDER BY change, id LIMIT {limit})"""
        for table in tables
    )
    statement = f"{' UNION ALL '.join(of_each)} ORDER BY change, id LIMIT {limit}"
    return [Place(*row) for row in await connection.fetch(statement, workspace, *after)]


async def take_turn(connection: Connection, follower: str, workspace: str) -> None:
    """Wait until no step of this follower runs in the workspace, and hold off others until the transaction ends."""
    await connection.execute(_TURN, follower, workspace)
