"""Changing or removing what is already stored, in small transactions beside the live ingest."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from asyncpg import Record

from toolledger.ledger.book import Book
from toolledger.ledger.call import Call, are_twins
from toolledger.ledger.changes import Changes
from toolledger.ledger.lookup import CALL_COLUMNS, call_of, lock_users
from toolledger.ledger.marks import Mark
from toolledger.ledger.saving import save
from toolledger.sightings import Kind
from toolledger.store.database import Connection, Database
from toolledger.store.tables.columns import select_workspaces

ROWS_A_BATCH = 100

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

    async def change_marks(self, ids: Sequence[UUID], change: Callable[[Mark], Mark]) -> None:
        """Keys, reference counts, the feed and the rollup follow."""
        book = await self._book(ids)
        for call in list(book.calls.values()):
            marks = [change(mark) for mark in call.marks]
            if marks != call.marks:
                book.put(Call(call.id, marks, call.parent))
        await save(self.connection, self.changes, book, {})

    async def delete_calls(self, ids: Sequence[UUID]) -> None:
        book = await self._book(ids)
        await self.delete_findings([mark.id for call in book.calls.values() for mark in call.marks])
        stamps = [mark.execution_id for call in book.calls.values() for mark in call.marks if mark.execution_id]
        statement = "DELETE FROM open_mcp_calls WHERE workspace = $1 AND execution_id = ANY($2)"
        await self.connection.execute(statement, self.workspace, stamps)
        book.calls.clear()
        await save(self.connection, self.changes, book, {})

    async def withdraw_start(self, ids: Sequence[UUID], execution_id: str) -> None:
        """Take a server's start out of its call, unless the call has ended."""
        book = await self._book(ids)
        for call in list(book.calls.values()):
            gone = [mark for mark in call.marks if mark.execution_id == execution_id and mark.kind is Kind.START]
            if gone and not any(are_twins(gone[0], mark) for mark in call.marks):
                await self.delete_findings([mark.id for mark in gone])
                del book.calls[call.id]
                if rest := [mark for mark in call.marks if mark not in gone]:
                    ids_left = [mark.id for mark in rest]
                    book.put(Call(call.id if call.id in ids_left else min(ids_left), rest, call.parent))
        await save(self.connection, self.changes, book, {})

    async def delete_findings(self, owner_ids: Sequence[UUID]) -> None:
        statement = "DELETE FROM findings WHERE workspace = $1 AND owner_id = ANY($2)"
        await self.connection.execute(statement, self.workspace, owner_ids)

    async def _book(self, ids: Sequence[UUID]) -> Book:
        book = Book(self.workspace, self.user)
        for row in await self.rows(CALLS, ids, CALL_COLUMNS):
            book.load(call_of(row))
        return book


Action = Callable[[Revision, list[UUID]], Awaitable[object]]


async def revise(database: Database, workspace: str, rows: Sequence[Record], action: Action) -> None:
    """Run `action` on each user's share of `rows`, which have an id and a user_name. It must read them afresh."""
    by_user: dict[str, list[UUID]] = {}
    for row in rows:
        by_user.setdefault(row["user_name"], []).append(row["id"])
    for user, ids in by_user.items():
        async with database.transaction() as connection:
            await connection.execute(lock_users([(workspace, user)]))
            changes = Changes()
            await action(Revision(connection, changes, workspace, user), ids)
            await changes.write(connection)


@dataclass(frozen=True, slots=True)
class Selection:
    """Some of a table's rows in one workspace. `where` takes `arguments` as $2 and on."""

    table: str
    workspace: str
    where: str = "true"
    arguments: tuple[Any, ...] = ()

    async def count(self, database: Database) -> int:
        async with database.transaction() as connection:
            statement = f"SELECT count(*) FROM {self.table} WHERE workspace = $1 AND ({self.where})"
            return int(await connection.fetchval(statement, self.workspace, *self.arguments))

    async def batches(self, database: Database, columns: str = "id, user_name") -> AsyncIterator[list[Record]]:
        """Oldest first. No transaction stays open between batches."""
        statement = f"""SELECT {columns} FROM {self.table} WHERE workspace = $1 AND ({self.where})
                        AND id > ${len(self.arguments) + 2} ORDER BY id LIMIT {ROWS_A_BATCH}"""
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
