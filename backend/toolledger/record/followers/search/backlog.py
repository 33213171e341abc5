"""Indexing again, newest first, what was stored before an upgrade changed what search covers.

A call's old document serves until it is reached, and the new one takes its place in its segment.
"""

from uuid import UUID

from sqlmodel import col

from toolledger.record.followers.search.documents import documents_of, made_from
from toolledger.record.followers.search.messages import index_messages
from toolledger.record.ledger.revision import CALLS
from toolledger.store.call_rows import select_calls
from toolledger.store.database import Connection, Database
from toolledger.store.tables.calls import CallRow

_RENEW = """UPDATE search_documents AS stored SET made_from = made.made_from, words = made.words
    FROM unnest($2::uuid[], $3::bytea[], $4::text[]) AS made (id, made_from, words)
    WHERE (stored.workspace, stored.id) = ($1, made.id) AND stored.id = ANY($2)"""
_OWN = "WHERE (workspace, source) = ($1, $2)"


async def work_off(database: Database, count: int) -> bool:
    """Take `count` rows of each workspace's tables. Returns whether there was anything to do."""
    async with database.transaction() as connection:
        backlog = await connection.fetch("SELECT workspace, source, before FROM search_backlog")
    for workspace, table, before in backlog:
        async with database.transaction() as connection:
            older = f"SELECT id FROM {table} WHERE workspace = $1 AND id < $2 ORDER BY id DESC LIMIT {count}"
            if not (ids := [row["id"] for row in await connection.fetch(older, workspace, before)]):
                await connection.execute(f"DELETE FROM search_backlog {_OWN}", workspace, table)
                continue
            if table == CALLS:
                await _renew_calls(database, connection, workspace, ids)
            else:
                await index_messages(connection, workspace, ids)
            await connection.execute(f"UPDATE search_backlog SET before = $3 {_OWN}", workspace, table, ids[-1])
    return bool(backlog)


async def _renew_calls(database: Database, connection: Connection, workspace: str, ids: list[UUID]) -> None:
    async with database.reader.connect() as reading:
        calls = select_calls(workspace).where(col(CallRow.id).between(ids[-1], ids[0]))
        rows: list[CallRow] = list((await reading.execute(calls)).all())  # type: ignore[arg-type]
    documents = await documents_of(connection, workspace, rows)
    await connection.execute(_RENEW, workspace, [row.id for row in rows], list(map(made_from, rows)), documents)
