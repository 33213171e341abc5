"""Clearing from PostgreSQL's files the bytes of what was deleted: old row versions, statistics and the WAL."""

import asyncio
from collections.abc import Callable

from toolledger.record.upkeep import wal
from toolledger.store.database import Connection

_POLL_SECONDS = 0.1
_STATISTICS = ("pg_statistic", "pg_statistic_ext_data")
_TABLES = """SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r'
    AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'toolledger_schema'::regclass) ORDER BY 1"""
_OLDER_READER = """SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND GREATEST(age(backend_xmin), age(backend_xid)) >= age($1::text::xid8::xid)
      AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum) LIMIT 1"""

Progress = Callable[[str], object]


async def rewrite_tables(connection: Connection, on_progress: Progress) -> None:
    """Each table and its indexes are copied to new files, and nobody can use it meanwhile."""
    await _outlive_readers(connection, on_progress)
    for (table,) in await connection.fetch(_TABLES):
        on_progress(f"Rewriting {table}")
        await connection.execute(f"VACUUM (FULL, ANALYZE) {table}")


async def clear_cluster(connection: Connection, on_progress: Progress) -> None:
    """The rest, which takes a superuser and a cluster that is ours alone."""
    on_progress("Renewing statistics")
    # They hold samples of values, and ANALYZE leaves those of a table that is now empty.
    await connection.execute("; ".join(f"DELETE FROM {table}" for table in _STATISTICS))
    await connection.execute("ANALYZE")
    await _outlive_readers(connection, on_progress)
    await connection.execute(f"VACUUM FULL {', '.join(_STATISTICS)}")
    on_progress("Clearing the write-ahead log")
    await wal.clear_wal(connection)


async def _outlive_readers(connection: Connection, on_progress: Progress) -> None:
    """A deleted row is copied along for as long as a transaction from before its deletion is open."""
    now = await connection.fetchval("SELECT pg_current_xact_id()::text")
    while pid := await connection.fetchval(_OLDER_READER, now):
        on_progress(f"Waiting for an older transaction, such as a backup's, in PostgreSQL's process {pid}")
        await asyncio.sleep(_POLL_SECONDS)
