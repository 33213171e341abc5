"""One writer a process gathers waiting entries into a transaction, so that many share each commit."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

import asyncpg
from msgspec import Struct

from toolledger.common.errors import ToolledgerError, Unavailable
from toolledger.record.ledger.batch import commit_batch
from toolledger.record.ledger.report import Entry
from toolledger.record.ledger.saving import RowIds
from toolledger.store.database import STALE_SCHEMA, Connection, Database, outages

MAX_WAITING_BYTES = 128 * 1024 * 1024
BATCH_BYTES = 1024 * 1024
BATCH_SECONDS = 8
"""A database that takes longer over a batch is taken to be away. Clients give a hook about ten seconds.

What is tried again gets twice as long each time, or one very large entry would stop all recording for good.
"""
RECONNECT_SECONDS = 0.25
FULL_DISK_SECONDS = 30

# Every statement is a few index probes. With these, a plan made while the tables were empty stays right.
_SESSION = {
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_sort": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "enable_memoize": "off",
    # The writer keeps its own time. A role's limits would make good entries look bad.
    "statement_timeout": "0",
    "lock_timeout": "0",
}

log = logging.getLogger(__name__)


class _Waiting(Struct):
    entry: Entry
    persistent: bool
    done: asyncio.Future[RowIds]

    def settle(self, outcome: RowIds | Exception) -> None:
        if self.done.done():
            return
        if isinstance(outcome, Exception):
            self.done.set_exception(outcome)
        else:
            self.done.set_result(outcome)


class Writer:
    def __init__(self, database: Database, on_commit: Callable[[str], None]) -> None:
        self._database, self._on_commit = database, on_commit
        self._connection: Connection | None = None
        self._outage: Unavailable | None = Unavailable("the ledger is starting")
        self._queue: deque[_Waiting] = deque()
        self._waiting_bytes = 0
        self._wake = asyncio.Event()
        self._stopping = False
        self._patience = BATCH_SECONDS
        self._full_until = 0.0

    @property
    def found_disk_full(self) -> bool:
        """Lately, with no commit since. Only a write can tell whether there is room again, so entries are taken."""
        return time.monotonic() < self._full_until

    @property
    def refusal(self) -> Unavailable | None:
        """Why nothing more is accepted just now."""
        if self._waiting_bytes > MAX_WAITING_BYTES:
            return Unavailable("more is arriving than can be recorded")
        return self._outage and Unavailable(str(self._outage))

    async def start(self) -> None:
        await self._connect()
        self._outage = None
        self._task = asyncio.create_task(self._run())

    async def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        await self._task
        if self._connection:
            await self._connection.close()

    async def submit(self, entry: Entry, *, persistent: bool) -> RowIds:
        """Return once the entry is committed. It is written even if the caller is cancelled.

        In an outage this raises Unavailable; a `persistent` entry then stays in memory until it can be written.
        """
        refusal = self.refusal
        if refusal and not (persistent and self._waiting_bytes < 2 * MAX_WAITING_BYTES):
            raise refusal
        waiting = _Waiting(entry, persistent, asyncio.get_running_loop().create_future())
        self._queue.append(waiting)
        self._waiting_bytes += waiting.entry.weight
        self._wake.set()
        if refusal and self._outage:
            waiting.done.cancel()
            raise refusal
        return await waiting.done

    async def _connect(self) -> None:
        connection = await self._database.connect(**_SESSION)
        connection.add_termination_listener(lambda _: self._wake.set())
        self._connection = connection

    async def _run(self) -> None:
        while self._queue or not self._stopping:
            try:
                if not self._connection or self._connection.is_closed():
                    await self._connect()
                if self._queue:
                    await self._write(self._next_batch())
                    self._recover()
                else:
                    self._recover()
                    await self._wake.wait()
                    self._wake.clear()
            except Unavailable as outage:
                self._give_up(outage)
                if self._stopping:
                    log.error("stopping with %d reports unrecorded: %s", len(self._queue), outage)
                    return
                await asyncio.sleep(RECONNECT_SECONDS)

    def _recover(self) -> None:
        """A database with a full disk takes connections too, so an outage lasts until what waits is being written."""
        if self._outage:
            log.info("recording has resumed")
        self._outage, self._patience = None, BATCH_SECONDS

    def _next_batch(self) -> list[_Waiting]:
        batch, weight = [], 0
        for waiting in self._queue:
            batch.append(waiting)
            weight += waiting.entry.weight
            if weight >= BATCH_BYTES:
                break
        return batch

    async def _write(self, batch: list[_Waiting]) -> None:
        """Write the head of the queue. One bad entry is found by halving, and harms no other."""
        outcome: RowIds | Exception
        try:
            outcome = await self._commit([waiting.entry for waiting in batch])
        except Unavailable:
            raise
        except Exception as error:
            if len(batch) > 1:
                await self._write(batch[: len(batch) // 2])
                await self._write(batch[len(batch) // 2 :])
                return
            log.exception("a report could not be recorded")
            outcome = ToolledgerError(f"the report could not be recorded: {type(error).__name__}")
            outcome.__cause__ = error
        else:
            self._full_until = 0.0
            for workspace in {waiting.entry.principal.workspace for waiting in batch}:
                self._on_commit(workspace)
        for waiting in batch:
            self._queue.popleft()
            self._waiting_bytes -= waiting.entry.weight
            waiting.settle(outcome)

    async def _commit(self, entries: list[Entry]) -> RowIds:
        connection = self._connection
        assert connection
        try:
            async with asyncio.timeout(self._patience):
                while True:
                    # PostgreSQL ends one side of a deadlock with some other writer, such as an operator's own query.
                    with outages(connection), suppress(asyncpg.DeadlockDetectedError):
                        try:
                            return await _in_transaction(connection, entries)
                        except STALE_SCHEMA:
                            await connection.reload_schema_state()
                            return await _in_transaction(connection, entries)
        except asyncpg.QueryCanceledError as error:
            raise Unavailable(f"the database is unavailable: {error}") from None
        except TimeoutError:
            self._patience *= 2
            raise Unavailable("the database is unavailable: it does not answer") from None

    def _give_up(self, outage: Unavailable) -> None:
        if not self._outage:
            log.warning("recording has stopped: %s", outage)
        self._outage = outage
        if isinstance(outage.__cause__, asyncpg.DiskFullError):
            self._full_until = time.monotonic() + FULL_DISK_SECONDS
        if self._connection:
            self._connection.terminate()
        for waiting in self._queue:
            waiting.settle(Unavailable(str(outage)))
        self._queue = deque(waiting for waiting in self._queue if waiting.persistent)
        self._waiting_bytes = sum(waiting.entry.weight for waiting in self._queue)


async def _in_transaction(connection: Connection, entries: list[Entry]) -> RowIds:
    try:
        return await commit_batch(connection, entries)
    except Exception:
        if not connection.is_closed():
            await connection.execute("ROLLBACK")
        raise
