"""Changing journaled rows. Each function must run in a transaction, so that rows and entries commit together."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from asyncpg import Range, Record

from toolledger.store.database import Connection
from toolledger.store.journal.entries import (
    WAS_BYTES,
    Entry,
    Reason,
    current_reason,
    encode,
    now_in_milliseconds,
    remark,
    signed_form,
)
from toolledger.store.journal.facts import journaled, mark_of

NEW_SALT = "new_salt()"
_APPEND = "INSERT INTO journal_pending (workspace, marks, entries, signer, signature) VALUES ($1, $2, $3, $4, $5)"


class Entries:
    """Gathers the entries for rows as PostgreSQL returned them, which is how a verification will read them."""

    def __init__(self) -> None:
        self._reason, self._now = current_reason.get(), now_in_milliseconds()
        self._entries: defaultdict[str, list[Entry]] = defaultdict(list)
        self._marks: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, name: str, old: Record | None, new: Record | None) -> None:
        table = journaled(name)
        was = table.digest(old)[:WAS_BYTES] if old else None
        if old and not (new and table.has_id):
            self._entries[old["workspace"]].append(Entry(name, self._reason, self._now, table.identity(old), None, was))
            was = None
        if new:
            entry = Entry(name, self._reason, self._now, table.identity(new), table.digest(new), was)
            self._entries[new["workspace"]].append(entry)
            self._marks[new["workspace"]].append(mark_of(new["salt"]))

    def add_removed(self, name: str, rows: Iterable[Record | Mapping[str, Any]]) -> None:
        """For rows whose content goes nowhere else. They need only their table's `identifying` columns."""
        identity = journaled(name).identity
        for row in rows:
            self._entries[row["workspace"]].append(Entry(name, self._reason, self._now, identity(row)))

    def remark(self, workspace: str, reason: Reason, text: str) -> None:
        self._entries[workspace].append(remark(reason, text))

    async def write(self, connection: Connection) -> None:
        """They are signed, so that access to the database is not enough to add one."""
        key = connection.signing_key
        for workspace, entries in self._entries.items():
            marks, array = self._marks[workspace], encode(entries)
            span = Range(min(marks), max(marks) + 1) if marks else Range(empty=True)
            signature = key.sign(signed_form(workspace, array))
            await connection.execute(_APPEND, workspace, span, array, str(key.public), signature)


async def insert(connection: Connection, table: str, statement: str, *arguments: Any) -> list[Record]:
    """`statement` is an INSERT without RETURNING, which changes no stored row."""
    rows = await connection.fetch(f"{statement} RETURNING *", *arguments)
    await note_added(connection, table, rows)
    return rows


async def insert_rows(
    connection: Connection, table: str, rows: Sequence[Mapping[str, Any]], *, if_absent: bool = False
) -> None:
    if rows:
        columns, conflict = journaled(table).columns, "ON CONFLICT DO NOTHING" if if_absent else ""
        statement = f"INSERT INTO {table} ({columns}) SELECT {columns} FROM unnest($1::{table}[]) {conflict}"
        await insert(connection, table, statement, rows)


async def update(
    connection: Connection, table: str, assignments: str, where: str, *arguments: Any, alias: str = "stored"
) -> list[Record]:
    """Returns the rows as they are now. `assignments` and `where` may name the row by `alias`."""
    pairs = await connection.fetch(update_statement(table, assignments, where, alias), *arguments)
    await _note(connection, table, ((old, new) for old, new in pairs))
    return [new for _, new in pairs]


def update_statement(table: str, assignments: str, where: str, alias: str) -> str:
    same = " AND ".join(f"{alias}.{column} = (earlier_row).{column}" for column in journaled(table).key)
    return f"""UPDATE {table} AS {alias} SET {assignments}, salt = {NEW_SALT}
        FROM (SELECT {alias} AS earlier_row FROM {table} AS {alias} WHERE {where} FOR UPDATE OFFSET 0) AS chosen
        WHERE {same} RETURNING earlier_row, {alias}"""


async def delete(connection: Connection, table: str, where: str, *arguments: Any, returning: str = "") -> list[Record]:
    """Expiry goes by the time in a row's id, and is too frequent to read whole rows. Any other removal is a `take`."""
    if current_reason.get() is not Reason.EXPIRED:
        return await take(connection, table, where, *arguments)
    columns = ", ".join(filter(None, (returning, journaled(table).identifying)))
    rows = await connection.fetch(f"DELETE FROM {table} WHERE {where} RETURNING {columns}", *arguments)
    await note_removed(connection, table, rows)
    return rows


async def take(connection: Connection, table: str, where: str, *arguments: Any) -> list[Record]:
    """Deletes rows. Their entries say which versions went, so an edit that led to the removal is still found."""
    rows = await connection.fetch(f"DELETE FROM {table} WHERE {where} RETURNING *", *arguments)
    await _note(connection, table, ((row, None) for row in rows))
    return rows


async def note_added(connection: Connection, table: str, rows: Iterable[Record]) -> None:
    await _note(connection, table, ((None, row) for row in rows))


async def note_removed(connection: Connection, table: str, rows: Iterable[Record | Mapping[str, Any]]) -> None:
    entries = Entries()
    entries.add_removed(table, rows)
    await entries.write(connection)


async def _note(connection: Connection, table: str, pairs: Iterable[tuple[Record | None, Record | None]]) -> None:
    entries = Entries()
    for old, new in pairs:
        entries.add(table, old, new)
    await entries.write(connection)
