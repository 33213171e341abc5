"""A sliding window that counts each call once, however many times it is judged.

A repeated delivery is known by its identity. A second vantage point's view of a call is paired, one to one, with an
admitted call of the same user, tool and input that this vantage point has not yet seen.
"""

import asyncio
import logging
import time
from collections import deque
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from toolledger.common.hashing import hash_of
from toolledger.common.sightings import Vantage
from toolledger.rules.governance.proposal import Proposal
from toolledger.rules.governance.settings import RateLimitSettings

if TYPE_CHECKING:
    from redis.asyncio import Redis

MAX_REMEMBERED = 50_000
REDIS_TIMEOUT_SECONDS = 0.1
REDIS_REST_SECONDS = 5.0

_JUDGES = (Vantage.HOOK, Vantage.PROXY, Vantage.IN_PROCESS)

_recurring_hash = lru_cache(1024)(hash_of)

log = logging.getLogger(__name__)

# KEYS: the identity, the bucket, the calls that this vantage point has yet to see, and those of the others.
_ADMIT = """
local limit, window = tonumber(ARGV[1]), tonumber(ARGV[2])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
if redis.call('EXISTS', KEYS[1]) == 1 then return 1 end
redis.call('ZREMRANGEBYSCORE', KEYS[3], 0, now - window)
if #redis.call('ZPOPMIN', KEYS[3]) == 0 then
  redis.call('ZREMRANGEBYSCORE', KEYS[2], 0, now - window)
  if redis.call('ZCARD', KEYS[2]) >= limit then return 0 end
  for index = 2, #KEYS do
    if index ~= 3 then
      redis.call('ZADD', KEYS[index], now, ARGV[3])
      redis.call('PEXPIRE', KEYS[index], window)
    end
  end
end
redis.call('SET', KEYS[1], '', 'PX', window)
return 1
"""


class _Keys(NamedTuple):
    identity: bytes
    bucket: bytes
    match: bytes


@dataclass(slots=True)
class _Alike:
    """Calls with one tool and input, numbered in order: those from `expired` to `admitted` are in the window."""

    expired: int = 0
    admitted: int = 0
    seen: dict[Vantage, int] = field(default_factory=dict)


class _LocalWindow:
    def __init__(self, settings: RateLimitSettings) -> None:
        self._settings = settings
        self._entries: deque[tuple[float, _Keys, bool]] = deque()
        self._identities: set[bytes] = set()
        self._counts: dict[bytes, int] = {}
        self._alike: dict[bytes, _Alike] = {}

    def admits(self, keys: _Keys, vantage: Vantage) -> bool:
        now = time.monotonic()
        while self._entries and (self._entries[0][0] <= now or len(self._entries) > MAX_REMEMBERED):
            self._forget_oldest()
        if keys.identity in self._identities:
            return True
        alike = self._alike.get(keys.match) or _Alike()
        seen = max(alike.seen.get(vantage, 0), alike.expired)
        is_new_call = seen == alike.admitted
        if is_new_call:
            count = self._counts.get(keys.bucket, 0)
            if count >= self._settings.max_calls:
                return False
            self._counts[keys.bucket] = count + 1
            self._alike[keys.match] = alike
            alike.admitted += 1
        alike.seen[vantage] = seen + 1
        self._identities.add(keys.identity)
        self._entries.append((now + self._settings.window_seconds, keys, is_new_call))
        return True

    def _forget_oldest(self) -> None:
        _, keys, was_counted = self._entries.popleft()
        self._identities.remove(keys.identity)
        if was_counted:
            self._counts[keys.bucket] -= 1
            if not self._counts[keys.bucket]:
                del self._counts[keys.bucket]
            alike = self._alike[keys.match]
            alike.expired += 1
            if alike.expired == alike.admitted:
                del self._alike[keys.match]


class Limiter:
    def __init__(self, settings: RateLimitSettings, redis: "Redis | None") -> None:
        self._settings = settings
        self._local = _LocalWindow(settings)
        self._script = redis.register_script(_ADMIT) if redis else None
        self._redis_rests_until = 0.0

    async def admits(self, proposal: Proposal) -> bool:
        keys, vantage = self._keys(proposal), proposal.sighting.vantage
        # Counted here too, so that the local window is already filled when Redis goes away.
        admitted = self._local.admits(keys, vantage)
        if self._script is None or time.monotonic() < self._redis_rests_until:
            return admitted
        from redis import RedisError  # a server without Redis never loads the library

        unseen = [keys.match.hex() + judge for judge in (vantage, *(other for other in _JUDGES if other != vantage))]
        names = [f"toolledger:rate:{name}" for name in (keys.identity.hex(), keys.bucket.hex(), *unseen)]
        arguments = (self._settings.max_calls, round(self._settings.window_seconds * 1000), keys.identity)
        try:
            async with asyncio.timeout(REDIS_TIMEOUT_SECONDS):
                return bool(await self._script(names, arguments))
        except (RedisError, OSError) as error:
            self._redis_rests_until = time.monotonic() + REDIS_REST_SECONDS
            log.warning("Redis did not answer (%s); the rate limit counts in this process", type(error).__name__)
            return admitted

    def _keys(self, proposal: Proposal) -> _Keys:
        sighting = proposal.sighting
        user = _recurring_hash(proposal.principal.workspace, proposal.principal.user)
        session = sighting.session_id or ""
        match = hash_of(user, proposal.match)
        # A server runs a call each time that it gets one, whatever id the call bears.
        call_id = sighting.call_id if sighting.vantage is Vantage.HOOK else None
        identity = hash_of(match, sighting.vantage, session, call_id or sighting.delivery)
        return _Keys(identity, hash_of(user, session) if self._settings.per == "session" else user, match)
