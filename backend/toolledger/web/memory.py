"""The memory that the requests in flight may take in one process. Past it, more are refused unread."""

from collections import Counter

from toolledger.common.errors import Unavailable

LARGE_BYTES = 8 * 1024 * 1024
"""Requests that take more draw on a pool of their own, so that they never crowd out the ordinary ones."""
ORDINARY_POOL_BYTES = 1024 * 1024 * 1024
LARGE_POOL_BYTES = 512 * 1024 * 1024
USER_RESERVE_BYTES = 8 * 1024 * 1024
"""What each user's requests for a verdict may take from a full pool. A client runs a call that gets no verdict."""

User = tuple[str, str]


class MemoryBudget:
    def __init__(self) -> None:
        self._free = {False: ORDINARY_POOL_BYTES, True: LARGE_POOL_BYTES}
        self._awaiting_verdicts: Counter[User] = Counter()

    def resize(self, held: int, wanted: int, verdict_for: User | None = None) -> None:
        """Change a request's share from `held` bytes to `wanted`.

        A pool with anything left grants any size, so that no request is too large ever to be served.
        """
        was_large, is_large = held > LARGE_BYTES, wanted > LARGE_BYTES
        is_full = self._free[is_large] + (held if was_large is is_large else 0) <= 0
        own = self._awaiting_verdicts[verdict_for] + wanted - held if verdict_for else 0
        if wanted > held and is_full and not 0 < own <= USER_RESERVE_BYTES:
            raise Unavailable("the server is holding as many requests as it has memory for")
        self._free[was_large] += held
        self._free[is_large] -= wanted
        if verdict_for and own:
            self._awaiting_verdicts[verdict_for] = own
        elif verdict_for:
            del self._awaiting_verdicts[verdict_for]
