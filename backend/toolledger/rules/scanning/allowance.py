"""The processor time that scanning one value may take."""

import time

from toolledger.rules.scanning.findings import ScanFailed

FREE_SECONDS = 20
SECONDS_A_MEGABYTE = 1
"""Several times what text dense with keys takes. Text made to be slow takes ten, and would hold up all large work."""


class Allowance:
    """It goes by the time of the thread that uses it, so a busy machine uses up none of it."""

    def __init__(self) -> None:
        self._seconds, self._counts = float(FREE_SECONDS), 0
        self._started: float | None = None

    def count(self, scanned_characters: int) -> None:
        self._seconds += scanned_characters * SECONDS_A_MEGABYTE / 1e6
        self._counts += 1
        if self._counts == 1:  # most scans end with their first window, and reading this clock is a system call
            return
        now = time.thread_time()
        self._started = self._started or now
        if now - self._started > self._seconds:
            raise ScanFailed("scanning took more time than is allowed, so the content was not kept")
