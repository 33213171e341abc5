"""One moment of the database, which several processes read at once."""

import asyncio
import multiprocessing
import os
from collections import deque
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager

from toolledger.record.proof.shards import Checked, Shard
from toolledger.store.database import Connection, Database, outages

MOST_PROCESSES = 8
_READING = {"statement_timeout": "0", "idle_in_transaction_session_timeout": "0", "cursor_tuple_fraction": "1"}


@asynccontextmanager
async def frozen(database: Database, snapshot_id: str | None = None) -> AsyncIterator[Connection]:
    """A connection that sees nothing which is committed later."""
    connection = await database.connect(**_READING)
    try:
        with outages(connection):
            async with connection.transaction(isolation="repeatable_read", readonly=True):
                if snapshot_id:
                    await connection.execute(f"SET TRANSACTION SNAPSHOT '{snapshot_id}'")
                yield connection
    finally:
        connection.terminate()


class Checkers:
    """Checks shards in the snapshot of `connection`. It starts processes only once there is work for them."""

    def __init__(self, database: Database, connection: Connection) -> None:
        self._url, self._connection = database.url, connection
        self._pool: ProcessPoolExecutor | None = None

    def __enter__(self) -> "Checkers":
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    async def check(self, shards: Sequence[Shard], *, is_large: bool) -> AsyncIterator[Checked]:
        processes = min(os.cpu_count() or 1, MOST_PROCESSES)
        if not is_large or processes == 1:
            for shard in shards:
                yield await shard.check(self._connection)
            return
        self._pool = self._pool or ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))
        snapshot_id = await self._connection.fetchval("SELECT pg_export_snapshot()")
        running = deque(self._pool.submit(_check, self._url, snapshot_id, shard) for shard in shards)
        while running:
            yield await asyncio.wrap_future(running.popleft())


def _check(url: str, snapshot_id: str, shard: Shard) -> Checked:
    async def check() -> Checked:
        async with Database(url) as database, frozen(database, snapshot_id) as connection:
            return await shard.check(connection)

    return asyncio.run(check())
