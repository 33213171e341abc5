"""Clearing from PostgreSQL's files the bytes of what was deleted: old row versions, statistics and the WAL."""

import asyncio
from collections.abc import Callable

from toolledger.store.database import Connection

_POLL_SECONDS = 0.1
_STATISTICS = ("pg_statistic", "pg_statistic_ext_data")
_TABLES = """SELECT oid::regclass::text FROM pg_class WHERE relkind = 'r'
    AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'toolledger_schema'::regclass) ORDER BY 1"""
_OLDER_READER = """SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND GREATEST(age(backend_xmin), age(backend_xid)) >= age($1::text::xid8::xid)
      AND pid NOT IN (SELECT pid FROM pg_stat_progress_vacuum) LIMIT 1"""
_LAST_WAL_FILE = "SELECT max(name) FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'"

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
    # Used files of the WAL are kept, contents and all, under the names of later ones. Those are passed over first.
    await _alter_system(connection, "SET wal_recycle = off")
    try:
        await connection.execute("CHECKPOINT")
        last = await connection.fetchval(_LAST_WAL_FILE)
        while await connection.fetchval("SELECT pg_walfile_name(pg_current_wal_insert_lsn()) <= $1", last):
            await connection.execute("SELECT pg_logical_emit_message(false, 'toolledger', ''), pg_switch_wal()")
        await connection.execute("CHECKPOINT")
    finally:
        await _alter_system(connection, "RESET wal_recycle")


async def _outlive_readers(connection: Connection, on_progress: Progress) -> None:
    """A deleted row is copied along for as long as a transaction from before its deletion is open."""
    now = await connection.fetchval("SELECT pg_current_xact_id()::text")
    while pid := await connection.fetchval(_OLDER_READER, now):
        on_progress(f"Waiting for an older transaction, such as a backup's, in PostgreSQL's process {pid}")
        await asyncio.sleep(_POLL_SECONDS)


async def _alter_system(connection: Connection, change: str) -> None:
    loaded = "SELECT pg_conf_load_time()"
    before = await connection.fetchval(loaded)
    await connection.execute(f"ALTER SYSTEM {change}")
    await connection.execute("SELECT pg_reload_conf()")
    while await connection.fetchval(loaded) == before:  # noqa: ASYNC110
        await asyncio.sleep(_POLL_SECONDS)
