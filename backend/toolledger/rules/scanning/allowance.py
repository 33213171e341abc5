"""The processor time that scanning one value may take."""

import time

from toolledger.rules.scanning.findings import ScanFailed
from toolledger.rules.scanning.pieces import WINDOW

FREE_SECONDS = 20
SECONDS_A_MEGABYTE = 1
"""Several times what text dense with keys takes. Text made to be slow takes ten, and would hold up all large work."""


class Allowance:
    """It goes by the time of the thread that uses it, so a busy machine uses up none of it."""

    def __init__(self) -> None:
        self._characters = 0
        self._started: float | None = None

    def count(self, scanned_characters: int) -> None:
        self._characters += scanned_characters
        if self._characters < 2 * WINDOW:  # most scans end before this, and reading the clock is a system call
            return
        now = time.thread_time()
        self._started = self._started or now
        if now - self._started > FREE_SECONDS + self._characters * SECONDS_A_MEGABYTE / 1e6:
            raise ScanFailed("scanning took more time than is allowed, so the content was not kept")
