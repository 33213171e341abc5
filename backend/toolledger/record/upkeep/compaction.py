"""Giving disk back while nothing is recorded. For the embedded database, which no operator looks after.

PostgreSQL reuses the room of deleted and replaced rows but seldom returns it, and an index that grows in the middle
splits into half-empty pages. So what has changed much since it was built is built again. That blocks its table, so a
rebuild that is not quick is given up.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from asyncpg import LockNotAvailableError, QueryCanceledError

from toolledger.store.database import Connection, Database, outages

PAUSE_SECONDS = 5
MAX_BLOCKED_SECONDS = 2
"""Less than the hook command waits for its answer."""

_LEAST_FREE_BYTES = 2**30
_LEAST_CHANGES = 1_000
_CHANGED_SHARE = 1 / 3
"""Of a table's rows. As it is a share, all rebuilds together cost a few times the last one."""
_OWN_TRANSACTIONS = 100
"""More than one table's rebuild takes."""

_NEXT_TRANSACTION = "SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint"
_GONE = "n_tup_upd - n_tup_hot_upd + n_tup_del"
_ENOUGH = f"GREATEST({_LEAST_CHANGES}, reltuples * {_CHANGED_SHARE})"
_MUCH_CHANGED = f"""SELECT relid, relid::regclass::text, {_GONE} >= {_ENOUGH} AS has_gaps
    FROM pg_stat_user_tables JOIN pg_class ON oid = relid WHERE n_tup_ins + {_GONE} >= {_ENOUGH}"""
_INDEXES = """SELECT indexrelid::regclass::text AS name, indisprimary FROM pg_index WHERE indrelid = $1
    ORDER BY pg_relation_size(indexrelid) DESC"""
# It gives way to whoever is using the table, and sooner than a deadlock would cost them their transaction.
_SESSION = {"lock_timeout": "200ms", "maintenance_work_mem": "128MB"}
_SESSION["wal_skip_threshold"] = "0"  # even a small file is synced rather than logged


class Compaction:
    def __init__(self, database: Database, data_dir: Path) -> None:
        self._database, self._data_dir = database, data_dir
        self._seen: int | None = None

    async def run(self) -> None:
        """Acts only if nothing was written since the last run."""
        async with self._database.transaction() as connection:
            seen, self._seen = self._seen, await connection.fetchval(_NEXT_TRANSACTION)
            tables = await connection.fetch(_MUCH_CHANGED) if seen == self._seen else []
        if not tables or shutil.disk_usage(self._data_dir).free < _LEAST_FREE_BYTES:
            return
        connection = await self._database.connect(**_SESSION)
        try:
            with outages(connection):
                for table in tables:
                    before = await connection.fetchval(_NEXT_TRANSACTION)
                    with suppress(LockNotAvailableError):  # it is tried again at the next pause
                        await _compact(connection, *table)
                    if await connection.fetchval(_NEXT_TRANSACTION) > before + _OWN_TRANSACTIONS:
                        return  # recording has begun again
        finally:
            connection.terminate()


async def _compact(connection: Connection, oid: int, table: str, has_gaps: bool) -> None:
    indexes = await connection.fetch(_INDEXES, oid)
    if not (has_gaps and await _rewrite(connection, table, [row["name"] for row in indexes if row["indisprimary"]])):
        for index in indexes:
            if not await _is_quick(connection, f"REINDEX INDEX {index['name']}"):
                break
    # These counters are all that the job remembers. ANALYZE gives autovacuum its numbers back.
    await connection.execute("SELECT pg_stat_reset_single_table_counters($1)", oid)
    await connection.execute(f"VACUUM (ANALYZE, TRUNCATE false) {table}")


async def _rewrite(connection: Connection, table: str, primary_key: list[str]) -> bool:
    """By way of its key, the few rows that retention has left are copied without a read of the empty pages."""
    await connection.execute(f"VACUUM (TRUNCATE false) {table}")
    statement = f"CLUSTER {table} USING {primary_key[0]}" if primary_key else f"VACUUM FULL {table}"
    return await _is_quick(connection, statement)


async def _is_quick(connection: Connection, statement: str) -> bool:
    await connection.execute(f"SET statement_timeout = '{MAX_BLOCKED_SECONDS}s'")
    try:
        await connection.execute(statement)
    except QueryCanceledError:
        return False
    finally:
        await connection.execute("RESET statement_timeout")
    return True
