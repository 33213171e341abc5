"""The memory that the requests in flight may take in one process. Past it, more are turned away unread."""

from collections import Counter

from toolledger.errors import Unavailable

LARGE_BYTES = 8 * 1024 * 1024
"""Requests that weigh more have a room of their own, so that they never crowd out the ordinary ones."""
ORDINARY_ROOM_BYTES = 1024 * 1024 * 1024
LARGE_ROOM_BYTES = 512 * 1024 * 1024
OWN_ROOM_BYTES = 8 * 1024 * 1024
"""What each user's requests for a verdict may take when others have filled the room. Without one, a call runs."""

User = tuple[str, str]


class Room:
    def __init__(self) -> None:
        self._free = {False: ORDINARY_ROOM_BYTES, True: LARGE_ROOM_BYTES}
        self._awaiting_verdicts: Counter[User] = Counter()

    def resize(self, held: int, wanted: int, verdict_for: User | None = None) -> None:
        """Trade one request's share for another. The last to come in may overdraw, so that no request is too heavy."""
        was_large, is_large = held > LARGE_BYTES, wanted > LARGE_BYTES
        is_full = self._free[is_large] + (held if was_large is is_large else 0) <= 0
        own = self._awaiting_verdicts[verdict_for] + wanted - held if verdict_for else 0
        if wanted > held and is_full and not 0 < own <= OWN_ROOM_BYTES:
            raise Unavailable("the server is holding as many requests as it has memory for")
        self._free[was_large] += held
        self._free[is_large] -= wanted
        if verdict_for and own:
            self._awaiting_verdicts[verdict_for] = own
        elif verdict_for:
            del self._awaiting_verdicts[verdict_for]
