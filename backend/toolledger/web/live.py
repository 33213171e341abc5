"""Tells live pages that a workspace has changed. A notice carries no data, so a lost one only delays a page."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from redis.asyncio import Redis

CHANNEL = "toolledger:changes"
COALESCE_SECONDS = 0.1
POLL_SECONDS = 2

log = logging.getLogger(__name__)


class ChangeNotifier:
    """While other processes write and Redis cannot tell us of it, listeners are woken every `POLL_SECONDS`."""

    def __init__(self, redis: "Redis | None" = None, *, alone: bool = True) -> None:
        self._redis = redis
        self._polling = redis is not None or not alone
        self._name = secrets.token_hex(8)
        self._listeners: dict[str, set[asyncio.Event]] = {}
        self._unsent: set[str] = set()
        self._closed = False

    def publish(self, workspace: str) -> None:
        self._wake(workspace)
        if self._redis:
            self._unsent.add(workspace)

    async def changes(self, workspace: str) -> AsyncIterator[None]:
        """Yields after each change, once for a burst of them. It ends when the server stops."""
        changed = asyncio.Event()
        self._listeners.setdefault(workspace, set()).add(changed)
        try:
            while not self._closed:
                with suppress(TimeoutError):
                    async with asyncio.timeout(POLL_SECONDS):
                        await changed.wait()
                if (changed.is_set() or self._polling) and not self._closed:
                    changed.clear()
                    yield
                    await asyncio.sleep(COALESCE_SECONDS)
        finally:
            self._listeners[workspace].discard(changed)

    def close(self) -> None:
        self._closed = True
        self._wake(*self._listeners)

    async def relay(self) -> None:
        """Pass changes to and from the other nodes, for as long as the server runs."""
        if self._redis is None:
            return
        from redis import RedisError

        warned = False
        while True:
            try:
                await self._relay_through(self._redis)
            except (RedisError, OSError) as error:
                if not (warned and self._polling):
                    log.warning("Redis is away; recording goes on, and live pages poll: %s", error)
                self._polling = warned = True
                await asyncio.sleep(1)

    async def _relay_through(self, redis: "Redis") -> None:
        async with redis.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(CHANNEL)
            self._polling = False
            self._wake(*self._listeners)
            while True:
                await asyncio.sleep(COALESCE_SECONDS)
                if unsent := list(self._unsent):
                    self._unsent.clear()
                    await redis.publish(CHANNEL, " ".join([self._name, *unsent]))
                while message := await subscription.get_message():
                    sender, *workspaces = message["data"].decode().split()
                    if sender != self._name:
                        self._wake(*workspaces)

    def _wake(self, *workspaces: str) -> None:
        for workspace in workspaces:
            for changed in self._listeners.get(workspace, ()):
                changed.set()
