"""A directory of sealed reports, one file each, which any number of processes may add to."""

import fcntl
import os
import time
from io import FileIO

MAX_SPOOL_BYTES = 256 * 1024 * 1024
MAX_SEALED_BYTES = 64 * 1024 * 1024 + 4096
"""The largest request, and its envelope. A larger report could never be delivered, and would hold up the rest."""
_BLOCK_BYTES = 4096
_SUFFIX = ".sealed"
_UNFINISHED = "unfinished"
"""One name for every draft: clients kill slow hooks, and what those leave must not pile up outside the tally."""
_TALLY_FORMAT = b"%20d %20d %20d"


class Spool:
    def __init__(self, directory: str, max_bytes: int = MAX_SPOOL_BYTES) -> None:
        self.directory, self._max_bytes = directory, max_bytes

    def add(self, sealed: bytes, at: float) -> bool:
        """Keep a report. A full spool keeps what it has, and counts this one as lost."""
        os.makedirs(self.directory, mode=0o700, exist_ok=True)
        with _Tally(self) as tally:
            if len(sealed) > MAX_SEALED_BYTES or tally.bytes + _on_disk(len(sealed)) > self._max_bytes:
                tally.lost += 1
                return False
            with open(self._open(_UNFINISHED, os.O_TRUNC), "wb") as file:
                file.write(sealed)
                file.flush()
                os.fsync(file.fileno())
            os.rename(self._path(_UNFINISHED), self._path(f"{int(at * 1e6):020d}-{time.time_ns()}{_SUFFIX}"))
            tally.bytes += _on_disk(len(sealed))
            tally.waiting += 1
        return True

    def waiting(self) -> list[str]:
        """Names, oldest first."""
        return sorted(name for name in os.listdir(self.directory) if name.endswith(_SUFFIX)) if self._exists() else []

    def read(self, name: str) -> bytes:
        with open(self._path(name), "rb") as file:
            return file.read()

    def remove(self, name: str, *, lost: bool = False) -> None:
        with _Tally(self) as tally:
            tally.bytes = max(tally.bytes - _on_disk(os.path.getsize(self._path(name))), 0)
            tally.lost += lost
            tally.waiting = max(tally.waiting - 1, 0)
            os.remove(self._path(name))

    def count_lost(self) -> None:
        os.makedirs(self.directory, mode=0o700, exist_ok=True)
        with _Tally(self) as tally:
            tally.lost += 1

    def lost(self) -> int:
        """How many reports found the spool full, or were refused by the server."""
        return self.counts()[1]

    def counts(self) -> tuple[int, int]:
        """How many wait, and how many are `lost`."""
        if not self._exists():
            return 0, 0
        with _Tally(self) as tally:
            return tally.waiting, tally.lost

    def claim(self) -> FileIO | None:
        """The sole right to deliver what waits, until the returned file is closed.

        None if nothing waits, or if another process is at it.
        """
        if not self._exists():
            return None
        lock = FileIO(self._open("draining"))
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pass
        else:
            if self.waiting():
                return lock
            with _Tally(self) as tally:  # a killed process, or a user who removed files, may have left it wrong
                tally.waiting = len(self.waiting())
                tally.bytes = tally.bytes if tally.waiting else 0
        lock.close()
        return None

    def _exists(self) -> bool:
        return os.path.isdir(self.directory)

    def _path(self, name: str) -> str:
        return os.path.join(self.directory, name)

    def _open(self, name: str, flags: int = 0) -> int:
        return os.open(self._path(name), os.O_RDWR | os.O_CREAT | flags, 0o600)


class _Tally:
    """Running totals under a lock, so that adding a report takes no longer in a long spool."""

    def __init__(self, spool: Spool) -> None:
        self._spool, self._file = spool, spool._open("tally")

    def __enter__(self) -> "_Tally":
        fcntl.flock(self._file, fcntl.LOCK_EX)
        self._read = os.read(self._file, 64)
        numbers = [int(word) for word in self._read.split() if word.isdigit()]
        self.bytes, self.lost = [*numbers, 0, 0][:2]
        self.waiting = numbers[2] if len(numbers) > 2 else len(self._spool.waiting())
        return self

    def __exit__(self, *error: object) -> None:
        try:
            if (totals := _TALLY_FORMAT % (self.bytes, self.lost, self.waiting)) != self._read:
                os.pwrite(self._file, totals, 0)
        finally:
            os.close(self._file)


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK_BYTES) * _BLOCK_BYTES
