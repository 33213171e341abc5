"""The pieces in which a scan found nothing. Keys and names recur, and the gateway sees most text twice."""

from collections import defaultdict

from toolledger.rules.scanning.pieces import Piece

MAX_CLEARED_BYTES = 4 * 1024 * 1024
_ENTRY_BYTES = 200


class Cleared:
    """It starts anew when it is full. What recurs is soon back, and threads need no lock for that."""

    def __init__(self) -> None:
        self.texts: defaultdict[str, set[str]] = defaultdict(set)
        """By label."""
        self._size = 0

    def add(self, pieces: list[Piece]) -> None:
        self._size += sum([label.__sizeof__() + text.__sizeof__() + _ENTRY_BYTES for label, text, _ in pieces])
        if self._size > MAX_CLEARED_BYTES:
            self.texts, self._size = defaultdict(set), 0
            return
        for label, text, _ in pieces:
            self.texts[label].add(text)
