"""How much work one answer may take. It is counted, not estimated, so a cheap query is never refused."""

import asyncio
from typing import NoReturn

from toolledger.common.errors import TooLarge, ToolledgerError

MAX_COST = 100_000
STATEMENT_COST = 400
RESOLVER_COST = 5
"""For a field that is looked up, or leads to one. A plain value costs 1."""
ERROR_COST = 20
MAX_BODY_MIB = 64
MAX_SECONDS = 15


class OutOfTime(ToolledgerError):
    status = 504


class Budget:
    def __init__(self) -> None:
        self.cost = 0
        self._body_bytes = 0
        self.deadline = asyncio.get_running_loop().time() + MAX_SECONDS
        self.exceeded: ToolledgerError | None = None

    def spend(self, cost: int) -> None:
        self.cost += cost
        if self.exceeded or self.cost > MAX_COST:
            self._stop(
                TooLarge(
                    f"the query costs more than {MAX_COST:,} (1 for each plain value, {RESOLVER_COST} for each other "
                    f"field, {STATEMENT_COST} for each database read): ask for smaller pages or fewer fields"
                )
            )

    def check_bytes(self, size: int) -> None:
        if self._body_bytes + size > MAX_BODY_MIB << 20:
            self._stop(TooLarge(f"the bodies in one answer are limited to {MAX_BODY_MIB} MiB: ask for smaller pages"))

    def spend_bytes(self, size: int) -> None:
        self.check_bytes(size)
        self._body_bytes += size

    def run_out_of_time(self) -> NoReturn:
        self._stop(OutOfTime(f"the query took more than {MAX_SECONDS} s: narrow it with a time range"))

    def _stop(self, error: ToolledgerError) -> NoReturn:
        self.exceeded = self.exceeded or error
        raise self.exceeded.with_traceback(None)
