"""Changing or removing what is already stored, in small transactions beside the live ingest."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from asyncpg import Record

from toolledger.common.places import Place
from toolledger.common.sightings import Kind
from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.joined_call import JoinedCall, are_start_and_ending
from toolledger.record.ledger.lookup import CALL_COLUMNS, call_of, lock_users
from toolledger.record.ledger.saving import release, save
from toolledger.record.ledger.session_places import load_places
from toolledger.record.ledger.settling import PlaceReports, move_places, note_places
from toolledger.record.ledger.stored_sightings import StoredSighting
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.store import journal
from toolledger.store.database import Connection, Database
from toolledger.store.tables.columns import select_workspaces

ROWS_A_BATCH = 100
ROWS_A_DELETION = 1000
"""A deletion reads no bodies and costs little a row, so it takes more at once."""

CALLS, EVENTS, REQUESTS = TABLES = "tool_calls", "plugin_usage_events", "ai_requests"
"""The tables whose rows have a user and refer to bodies."""


@dataclass(frozen=True, slots=True)
class Revision:
    """A transaction that is the only writer of one user's rows."""

    connection: Connection
    changes: Changes
    workspace: str
    user: str

    async def rows(self, table: str, ids: Sequence[UUID], columns: str = "*") -> list[Record]:
        statement = f"SELECT {columns} FROM {table} WHERE workspace = $1 AND id = ANY($2)"
        return await self.connection.fetch(statement, self.workspace, ids)

    async def change_sightings(self, ids: Sequence[UUID], change: Callable[[StoredSighting], StoredSighting]) -> None:
        """Keys, reference counts, the feed and the rollup follow."""
        working_set = await self._working_set(ids)
        for call in list(working_set.calls.values()):
            sightings = [change(sighting) for sighting in call.sightings]
            if sightings != call.sightings:
                working_set.put(JoinedCall(call.id, sightings, call.parent))
        await save(self.connection, self.changes, working_set, {})

    async def rederive(self, ids: Sequence[UUID]) -> None:
        """Only the calls whose place, effects or risks come out differently are written."""
        working_set = await self._working_set(ids)
        working_set.doubted.update(working_set.calls)
        await save(self.connection, self.changes, working_set, {})

    async def change_place(self, conversation_id: UUID, change: Callable[[Place], Place]) -> None:
        """Change a session's first place. Its calls follow."""
        working_set = WorkingSet(self.workspace, self.user)
        await load_places(self.connection, [(self.workspace, working_set.places, [conversation_id])])
        if first := working_set.places[conversation_id]:
            news = {conversation_id: first._replace(place=change(first.place))}
            await move_places(self.connection, self.changes, working_set, news)
            await save(self.connection, self.changes, working_set, {})

    async def delete(self, table: str, ids: Sequence[UUID], returning: str) -> list[Record]:
        chosen = "workspace = $1 AND id = ANY($2)"
        return await journal.delete(self.connection, table, chosen, self.workspace, ids, returning=returning)

    async def note_places(self, reports: PlaceReports) -> None:
        """Where one is a session's first place, its calls follow."""
        working_set = WorkingSet(self.workspace, self.user)
        await note_places(self.connection, self.changes, {working_set: reports})
        await save(self.connection, self.changes, working_set, {})

    async def delete_calls(self, ids: Sequence[UUID]) -> None:
        calls = list(map(call_of, await self.delete(CALLS, ids, CALL_COLUMNS)))
        sightings = [sighting for call in calls for sighting in call.sightings]
        await self.delete_findings([sighting.id for sighting in sightings])
        stamps = [sighting.execution_id for sighting in sightings if sighting.execution_id]
        statement = "DELETE FROM open_mcp_calls WHERE workspace = $1 AND execution_id = ANY($2)"
        await self.connection.execute(statement, self.workspace, stamps)
        release(self.changes, self.workspace, self.user, calls)

    async def withdraw_start(self, ids: Sequence[UUID], execution_id: str) -> None:
        """Take a server's start out of its call, unless the call has ended."""
        working_set = await self._working_set(ids)
        for call in list(working_set.calls.values()):
            gone = [
                sighting
                for sighting in call.sightings
                if sighting.execution_id == execution_id and sighting.kind is Kind.START
            ]
            if gone and not any(are_start_and_ending(gone[0], sighting) for sighting in call.sightings):
                await self.delete_findings([sighting.id for sighting in gone])
                del working_set.calls[call.id]
                if rest := [sighting for sighting in call.sightings if sighting not in gone]:
                    ids_left = [sighting.id for sighting in rest]
                    working_set.put(JoinedCall(call.id if call.id in ids_left else min(ids_left), rest, call.parent))
        await save(self.connection, self.changes, working_set, {})

    async def delete_findings(self, owner_ids: Sequence[UUID]) -> None:
        owned = "workspace = $1 AND owner_id = ANY($2)"
        await journal.delete(self.connection, "findings", owned, self.workspace, owner_ids)

    async def update(self, table: str, ids: Sequence[UUID], assignments: str, *values: Any) -> None:
        """`assignments` takes `values` as $3 and on."""
        chosen = "workspace = $1 AND id = ANY($2)"
        await journal.update(self.connection, table, assignments, chosen, self.workspace, ids, *values)

    async def _working_set(self, ids: Sequence[UUID]) -> WorkingSet:
        working_set = WorkingSet(self.workspace, self.user)
        for row in await self.rows(CALLS, ids, CALL_COLUMNS):
            working_set.load(call_of(row))
        return working_set


Action = Callable[[Revision, list[UUID]], Awaitable[object]]


async def revise(database: Database, workspace: str, rows: Sequence[Record], action: Action) -> None:
    """Run `action` on each user's share of `rows`, which have an id and a user_name. It must read them afresh."""
    by_user: dict[str, list[UUID]] = {}
    for row in rows:
        by_user.setdefault(row["user_name"], []).append(row["id"])
    for user, ids in by_user.items():
        async with revision_of(database, workspace, user) as revision:
            await action(revision, ids)


@asynccontextmanager
async def revision_of(database: Database, workspace: str, user: str) -> AsyncIterator[Revision]:
    async with database.transaction() as connection:
        await connection.execute(lock_users([(workspace, user)]))
        changes = Changes()
        yield Revision(connection, changes, workspace, user)
        await changes.write(connection)


@dataclass(frozen=True, slots=True)
class Selection:
    """Some of a table's rows in one workspace. `where` takes `arguments` as $2 and on."""

    table: str
    workspace: str
    where: str = "true"
    arguments: tuple[Any, ...] = ()
    batch: int = ROWS_A_BATCH

    async def count(self, database: Database) -> int:
        async with database.transaction() as connection:
            statement = f"SELECT count(*) FROM {self.table} WHERE workspace = $1 AND ({self.where})"
            return int(await connection.fetchval(statement, self.workspace, *self.arguments))

    async def batches(self, database: Database, columns: str = "id, user_name") -> AsyncIterator[list[Record]]:
        """Oldest first. No transaction stays open between batches."""
        statement = f"""SELECT {columns} FROM {self.table} WHERE workspace = $1 AND ({self.where})
                        AND id > ${len(self.arguments) + 2} ORDER BY id LIMIT {self.batch}"""
        after = UUID(int=0)
        while True:
            async with database.transaction() as connection:
                rows = await connection.fetch(statement, self.workspace, *self.arguments, after)
            if not rows:
                return
            yield rows
            after = rows[-1]["id"]

    async def revise(self, database: Database, action: Action) -> int:
        """Returns how many rows there were."""
        count = 0
        async for rows in self.batches(database):
            await revise(database, self.workspace, rows, action)
            count += len(rows)
        return count


async def workspaces_in(database: Database, table: str) -> list[str]:
    async with database.transaction() as connection:
        return [row["workspace"] for row in await connection.fetch(select_workspaces(table))]
