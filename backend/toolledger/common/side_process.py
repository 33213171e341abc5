"""Runs bulk CPU work on another core, in a process that lives only while there is such work."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import TypeVar

T = TypeVar("T")

IDLE_SECONDS = 10


class SideProcess:
    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._uses = 0

    async def run(self, work: Callable[[], T]) -> T:
        """`work` and its result are pickled."""
        loop = asyncio.get_running_loop()
        self._pool = pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_parent)
        self._uses += 1
        try:
            return await loop.run_in_executor(pool, work)
        except BrokenExecutor:
            self._pool = None
            raise
        finally:
            loop.call_later(IDLE_SECONDS, self._end_if_unused_since, self._uses)

    def _end_if_unused_since(self, uses: int) -> None:
        if self._pool and self._uses == uses:
            self._pool.shutdown(wait=False)
            self._pool = None


def _follow_parent() -> None:
    """It ends with its parent, even one that was killed. A signal to their whole group is the parent's to handle."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
