"""Giving back the disk that the embedded database's write-ahead log takes after a burst, such as an import."""

from toolledger.common.errors import ToolledgerError
from toolledger.store.database import Connection, Database, outages

PAUSE_SECONDS = 10

_QUIET_BYTES = 64 * 1024
"""Less than this in one pause means that nothing is being recorded."""
_FILES = "FROM pg_ls_waldir() WHERE name ~ '^[0-9A-F]{24}$'"
_HAS_SPARE_FILES = f"SELECT count(*) > 2 {_FILES}"


class IdleWal:
    def __init__(self, database: Database) -> None:
        self._database, self._written = database, 0

    async def run(self) -> None:
        async with self._database.transaction() as connection:
            written = await connection.fetchval("SELECT pg_current_wal_insert_lsn() - '0/0'")
            is_quiet, self._written = written - self._written < _QUIET_BYTES, written
            if not (is_quiet and await connection.fetchval(_HAS_SPARE_FILES)):
                return
        connection = await self._database.connect()
        try:
            with outages(connection):
                await connection.execute("CHECKPOINT")
                if await connection.fetchval(_HAS_SPARE_FILES):  # an earlier release kept these for reuse
                    await clear_wal(connection)
        finally:
            connection.terminate()


async def clear_wal(connection: Connection) -> None:
    """Remove every file that the log has now. Those that were set aside for later are passed over first."""
    if await connection.fetchval("SHOW wal_recycle") == "on":
        raise ToolledgerError("an earlier release started this PostgreSQL: stop the server, and try again")
    last = await connection.fetchval(f"SELECT max(name) {_FILES}")
    while await connection.fetchval("SELECT pg_walfile_name(pg_current_wal_insert_lsn()) <= $1", last):
        await connection.execute("SELECT pg_logical_emit_message(false, 'toolledger', ''), pg_switch_wal()")
    await connection.execute("CHECKPOINT")
