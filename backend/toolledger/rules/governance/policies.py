"""The policies. A reason is shown to the model and stored, so it names the rule and never quotes the call."""

import asyncio
from itertools import accumulate
from typing import TYPE_CHECKING, Protocol

from toolledger.common.jsondoc import Json
from toolledger.common.principal import Role
from toolledger.rules.governance.input_texts import nodes_of, texts_of
from toolledger.rules.governance.limiter import Limiter
from toolledger.rules.governance.proposal import Proposal
from toolledger.rules.governance.settings import RateLimitSettings, ScopeCheckSettings, ToolBlocklistSettings
from toolledger.rules.governance.tool_names import ToolGlobs, ToolNames

if TYPE_CHECKING:
    from redis.asyncio import Redis

_INLINE_INPUT = 16 * 1024
_COST_OF_A_NODE = 64


class Policy(Protocol):
    async def objection(self, proposal: Proposal) -> str | None:
        """Why the call should not run, or None."""


def _names(proposal: Proposal) -> ToolNames:
    return ToolNames(proposal.sighting.tool, proposal.sighting.client)


class SecretScan:
    async def objection(self, proposal: Proposal) -> str | None:
        if proposal.findings is None:  # or padding that is slow to scan would carry a credential past
            return "The input could not be scanned for credentials."
        rules = sorted({finding.rule for finding in proposal.findings if finding.scanner == "secret"})
        return f"The input holds a credential ({', '.join(rules[:3])})." if rules else None


class ScopeCheck:
    def __init__(self, settings: ScopeCheckSettings) -> None:
        self._tools = ToolGlobs(settings.tools)

    async def objection(self, proposal: Proposal) -> str | None:
        index = None if proposal.principal.role is Role.ADMIN else self._tools.first_match(_names(proposal))
        return None if index is None else f"Only an admin may call this tool (scope_check.tools[{index}])."


class ToolBlocklist:
    def __init__(self, settings: ToolBlocklistSettings) -> None:
        self._tools = ToolGlobs(settings.tools)
        self._inputs = settings.compiled_inputs()

    async def objection(self, proposal: Proposal) -> str | None:
        if (index := self._tools.first_match(_names(proposal))) is not None:
            return f"This tool is on the blocklist (tool_blocklist.tools[{index}])."
        if not self._inputs:
            return None
        value = proposal.sighting.tool.input
        index = await asyncio.to_thread(self._blocked, value) if is_large(value) else self._blocked(value)
        return None if index is None else f"This input is on the blocklist (tool_blocklist.inputs[{index}])."

    def _blocked(self, value: Json) -> int | None:
        for text in texts_of(value):
            for index, pattern in enumerate(self._inputs):
                if pattern.search(text):
                    return index
        return None


def is_large(value: Json) -> bool:
    costs = (_COST_OF_A_NODE + (len(node) if isinstance(node, str) else 0) for node in nodes_of(value))
    return any(total > _INLINE_INPUT for total in accumulate(costs))


class RateLimit:
    def __init__(self, settings: RateLimitSettings, redis: "Redis | None") -> None:
        self._limiter = Limiter(settings, redis)
        self._reason = (
            f"This {settings.per} is over its limit of {settings.max_calls} tool calls "
            f"in {settings.window_seconds:g} seconds."
        )

    async def objection(self, proposal: Proposal) -> str | None:
        return None if await self._limiter.admits(proposal) else self._reason
