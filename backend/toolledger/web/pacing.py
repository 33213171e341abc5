"""Keeps background work from slowing what is recorded."""

import asyncio
import time

_BUSY_SHARE = 0.6
_LONGEST_REST = 19


async def give_way(worked_seconds: float) -> None:
    """Sleep as long as the work took, and up to 19 times as long while the process is busy with other things."""
    for _ in range(_LONGEST_REST):
        used = time.process_time()
        await asyncio.sleep(worked_seconds)
        if time.process_time() - used < _BUSY_SHARE * worked_seconds:
            return
