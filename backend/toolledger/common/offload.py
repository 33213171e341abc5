"""Runs CPU work where it holds up no other request: on the event loop if it is small, and else in a thread."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

INLINE_BYTES = 32 * 1024
"""Work on less than this is quicker than the hand-over to a thread."""
HEAVY_BYTES = 4 * 1024 * 1024
"""Work on more than this waits for a single thread, which bounds the memory that it takes."""

_heavy_thread = ThreadPoolExecutor(1, "heavy")


async def offload(size: int, work: Callable[[], T]) -> T:
    """Return the result of `work`, which reads about `size` bytes."""
    if size <= INLINE_BYTES:
        return work()
    return await asyncio.get_running_loop().run_in_executor(_heavy_thread if size > HEAVY_BYTES else None, work)
