"""The limit on failed sign-ins from one address."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from toolledger.common.errors import Unavailable

MAX_FAILURES = 20
WINDOW_SECONDS = 60


class TooManyAttempts(Unavailable):
    status = 429
    retry_after_seconds = WINDOW_SECONDS


class Attempts:
    """Successes are free, so an office behind one address can all sign in at nine o'clock."""

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()
        self._window_ends = 0.0

    @contextmanager
    def attempt(self, address: str) -> Iterator[None]:
        """An attempt counts as a failure until it has succeeded, so many at once get no further."""
        if time.monotonic() >= self._window_ends:
            self._failures, self._window_ends = Counter(), time.monotonic() + WINDOW_SECONDS
        failures = self._failures
        if failures[address] >= MAX_FAILURES:
            raise TooManyAttempts("too many failed sign-ins from this address; try again in a minute")
        failures[address] += 1
        yield
        failures[address] -= 1
