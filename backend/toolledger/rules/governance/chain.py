"""Runs the policies in order. The first deny ends the chain."""

import asyncio
from typing import TYPE_CHECKING

from msgspec.structs import replace

from toolledger.common.places import NOWHERE
from toolledger.common.sightings import Decision, Vantage, Verdict
from toolledger.rules.governance.approvals import Approvals
from toolledger.rules.governance.policies import Policy, RateLimit, ScopeCheck, SecretScan, ToolBlocklist, is_large
from toolledger.rules.governance.proposal import Proposal
from toolledger.rules.governance.rules import RULES_POLICY, Call, RuleSet
from toolledger.rules.governance.settings import GovernanceSettings, Mode

if TYPE_CHECKING:
    from redis.asyncio import Redis

_TOO_LATE = {
    Verdict.DENY: "It would have been denied, but it was not judged in time to be stopped.",
    Verdict.ASK: "It was not judged in time for anyone to be asked.",
}
_STEPS = {Verdict.ALLOW: "pass", Verdict.WARN: "warn", Verdict.ASK: "ask", Verdict.DENY: "fail"}
_NO_OBJECTION = Decision(Verdict.ALLOW)


class Chain:
    def __init__(self, settings: GovernanceSettings, redis: "Redis | None") -> None:
        self._redis, self._approvals = redis, Approvals(redis)
        self._settings, self._rate_limit = settings, RateLimit(settings.rate_limit, redis)
        self.configure(settings)

    def configure(self, settings: GovernanceSettings) -> None:
        """The rate limit keeps its counts unless its own settings change."""
        if settings.rate_limit != self._settings.rate_limit:
            self._rate_limit = RateLimit(settings.rate_limit, self._redis)
        self._settings, self.rules = settings, RuleSet(settings.rules)
        self._policies: list[tuple[str, Mode, Policy | RuleSet]] = [
            ("secret_scan", settings.secret_scan.mode, SecretScan()),
            ("scope_check", settings.scope_check.mode, ScopeCheck(settings.scope_check)),
            ("tool_blocklist", settings.tool_blocklist.mode, ToolBlocklist(settings.tool_blocklist)),
            # Last, so that a call which another policy denies uses up none of the rate.
            ("rate_limit", settings.rate_limit.mode, self._rate_limit),
        ]
        if settings.rules:
            self._policies.insert(-1, (RULES_POLICY, "deny", self.rules))

    async def judge(self, proposal: Proposal) -> Decision:
        steps = []
        deciding = _NO_OBJECTION
        for name, mode, policy in self._policies:
            if mode == "off":
                step = "disabled"
            elif deciding.verdict is Verdict.DENY or (proposal.late and isinstance(policy, RateLimit)):
                step = "skip"
            else:
                if isinstance(policy, RuleSet):
                    own = await self._by_rules(policy, proposal)
                else:
                    reason = await policy.objection(proposal)
                    own = Decision(Verdict(mode), name, reason) if reason else _NO_OBJECTION
                step = "warn" if proposal.late and own.verdict in _TOO_LATE else _STEPS[own.verdict]
                # Among equals the first decides, but a rule comes before all: its hits are counted by its name.
                deciding = max((own, deciding) if name == RULES_POLICY else (deciding, own), key=_severity)
            steps.append((name, step))
        if proposal.late and deciding.verdict in _TOO_LATE:
            deciding = Decision(Verdict.WARN, deciding.policy, f"{deciding.reason} {_TOO_LATE[deciding.verdict]}")
        return replace(deciding, steps=tuple(steps), late=proposal.late)

    async def _by_rules(self, rules: RuleSet, proposal: Proposal) -> Decision:
        principal, sighting = proposal.principal, proposal.sighting
        call = Call(principal.workspace, principal.user, sighting.client, sighting.tool, sighting.place or NOWHERE)
        if is_large(sighting.tool.input):
            decision = await asyncio.to_thread(rules.decide, call, can_ask=True)
        else:
            decision = rules.decide(call, can_ask=True)
        if decision is None or decision.verdict is not Verdict.ASK or proposal.late:
            return decision or _NO_OBJECTION
        if proposal.can_ask:
            if sighting.tool.server:
                await self._approvals.note_asked(proposal)
            return decision
        if sighting.vantage is not Vantage.HOOK and await self._approvals.use(proposal):
            return decision
        return rules.decide(call, can_ask=False) or _NO_OBJECTION


def _severity(decision: Decision) -> int:
    return decision.verdict.severity
