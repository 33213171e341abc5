"""A wide answer is built in turns, so that the process's streams go on between them."""

import asyncio

TURN_COST = 2_500
"""A few milliseconds of work, in the budget's units."""
_STEPS_BETWEEN = 8
"""Of the event loop: enough for a turn's resolvers to reach their loaders, and for a stream to get some way."""


class Turns:
    def __init__(self) -> None:
        self.waiting = self._used = 0
        self._line = asyncio.Lock()

    def try_take(self, cost: int) -> bool:
        """Count the work to the present turn, if that has room for it."""
        if cost and self._used + cost > TURN_COST:
            return False
        self._used += cost
        return True

    async def take(self, cost: int) -> None:
        """First come, first served."""
        self.waiting += 1
        try:
            async with self._line:
                if not self.try_take(cost):
                    for _ in range(_STEPS_BETWEEN):
                        await asyncio.sleep(0)
                    self._used = cost
        finally:
            self.waiting -= 1

    async def all_taken(self) -> None:
        """Wait out those in line, and those that they lead to at once."""
        quiet = 0
        while quiet < _STEPS_BETWEEN:
            await asyncio.sleep(0)
            quiet = 0 if self.waiting else quiet + 1
