"""A memory of what is in use, which lets go of the rest."""

import math
import time
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Recent(Generic[K, V]):
    """Two generations: an entry that is read moves to the young one, and the old one is dropped whole.

    That is several times quicker than keeping an exact order. It holds about `limit` by weight at most, and half of
    that at least. An unused entry goes after one to two times `idle_seconds`.
    """

    def __init__(self, limit: int, idle_seconds: float = math.inf, weigh: Callable[[V], int] = lambda _: 1) -> None:
        self._limit, self._idle_seconds, self._weigh = limit, idle_seconds, weigh
        self._young: dict[K, V] = {}
        self._old: dict[K, V] = {}
        self._weight, self._born = 0, time.monotonic()

    def get(self, key: K) -> V | None:
        """It drops nothing, so that all of a request's entries are still there to be read."""
        value = self._young.get(key)
        if value is None and (value := self._old.pop(key, None)) is not None:
            self._young[key] = value
            self._weight += self._weigh(value)
        return value

    def get_each(self, keys: Iterable[K]) -> list[V | None]:
        return [self._young.get(key) or self.get(key) for key in keys]

    def put(self, key: K, value: V) -> None:
        self._young[key] = value
        self._weight += self._weigh(value)
        if self._weight > self._limit // 2 or time.monotonic() - self._born > self._idle_seconds:
            self._young, self._old, self._weight, self._born = {}, self._young, 0, time.monotonic()
