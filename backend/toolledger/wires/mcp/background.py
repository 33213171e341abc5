"""Work that must be finished even if its client hangs up, or the database is away for a while."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from typing import TypeVar

from toolledger.common.errors import Unavailable

T = TypeVar("T")

MAX_POSTPONED_BYTES = 128 * 1024 * 1024
_RETRY_SECONDS = 0.25
_LEAST_BYTES = 4096

log = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self._running: set[asyncio.Task[object]] = set()
        self._postponed: set[asyncio.Task[object]] = set()
        self._postponed_bytes = 0
        self._turn = asyncio.Lock()

    def finish(self, work: Callable[[], Awaitable[T]], size: int = 0) -> Awaitable[T | None]:
        """Begin the work at once. In an outage this returns None, and postponed work is done later, in order."""
        return asyncio.shield(_held_in(self._running, self._try(work, size + _LEAST_BYTES)))

    async def close(self) -> None:
        await asyncio.gather(*self._running, return_exceptions=True)
        if self._postponed:
            log.error("Stopping with %d MCP messages unrecorded, as the database is away", len(self._postponed))
        for task in self._postponed:
            task.cancel()

    async def _try(self, work: Callable[[], Awaitable[T]], size: int) -> T | None:
        try:
            return await work()
        except Unavailable as outage:
            if self._postponed_bytes + size > MAX_POSTPONED_BYTES:
                log.error("An MCP message was relayed, and will not be recorded: %s", outage)
            else:
                self._postponed_bytes += size
                _held_in(self._postponed, self._retry(work, size))
            return None

    async def _retry(self, work: Callable[[], Awaitable[T]], size: int) -> None:
        try:
            async with self._turn:
                while True:
                    with suppress(Unavailable):
                        await work()
                        return
                    await asyncio.sleep(_RETRY_SECONDS)
        finally:
            self._postponed_bytes -= size


def _held_in(tasks: set[asyncio.Task[object]], work: Coroutine[None, None, T]) -> asyncio.Task[T]:
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)
    return task
