"""Sorting what a verification reads into files, so that its memory does not grow with the store."""

from collections import Counter, defaultdict
from pathlib import Path

_BYTES_HELD = 16 * 1024 * 1024


class Piles:
    """Each pile is a file. Several processes may add to one, as each write is of whole items."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: defaultdict[str, bytearray] = defaultdict(bytearray)
        self._bytes = 0
        self.counts = Counter[str]()
        """Of the items that were added here."""

    def add(self, pile: str, item: bytes) -> None:
        self._held[pile] += item
        self.counts[pile] += 1
        self._bytes += len(item)
        if self._bytes > _BYTES_HELD:
            self.flush()

    def flush(self) -> None:
        for pile, items in self._held.items():
            with (self._folder / pile).open("ab") as file:
                file.write(items)
        self._held.clear()
        self._bytes = 0

    def take(self, pile: str) -> bytes:
        file = self._folder / pile
        items = file.read_bytes() if file.exists() else b""
        file.unlink(missing_ok=True)
        return items
