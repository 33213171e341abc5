"""Calls that a client's own prompt was shown for.

The MCP tap judges a call again after the hook did, and can ask nobody. A call that reaches it after a prompt has been
approved, or the client would not have sent it.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

from cachetools import TTLCache

from toolledger.common.hashing import hash_of
from toolledger.rules.governance.proposal import Proposal

if TYPE_CHECKING:
    from redis.asyncio import Redis

MAX_PROMPTS = 10_000
PROMPT_SECONDS = 3600


class Approvals:
    def __init__(self, redis: "Redis | None") -> None:
        self._redis = redis
        self._asked: TTLCache[str, int] = TTLCache(MAX_PROMPTS, PROMPT_SECONDS)

    async def note_asked(self, proposal: Proposal) -> None:
        key = _key(proposal)
        if await self._shared("INCR", key) is None:
            self._asked[key] = self._asked.get(key, 0) + 1
        else:
            await self._shared("EXPIRE", key, PROMPT_SECONDS)

    async def use(self, proposal: Proposal) -> bool:
        """Each prompt lets one call through."""
        key = _key(proposal)
        if self._asked.get(key):
            self._asked[key] -= 1
            return True
        if (left := await self._shared("DECR", key)) is not None and left <= 0:
            await self._shared("DEL", key)
        return left is not None and left >= 0

    async def _shared(self, *command: str | int) -> int | None:
        """None where there is no Redis, or it fails."""
        if self._redis:
            from redis.exceptions import RedisError

            with suppress(RedisError, OSError):
                return int(await self._redis.execute_command(*command))  # type: ignore[no-untyped-call]
        return None


def _key(proposal: Proposal) -> str:
    principal = proposal.principal
    return "toolledger:asked:" + hash_of(principal.workspace, principal.user, proposal.match.hex()).hex()
