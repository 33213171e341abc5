"""Runs the policies in order. The first deny ends the chain."""

from typing import TYPE_CHECKING

from toolledger.common.sightings import Decision, Verdict
from toolledger.rules.governance.policies import Policy, RateLimit, ScopeCheck, SecretScan, ToolBlocklist
from toolledger.rules.governance.proposal import Proposal
from toolledger.rules.governance.settings import GovernanceSettings, Mode

if TYPE_CHECKING:
    from redis.asyncio import Redis

_TOO_LATE = "It would have been denied, but it was not judged in time to be stopped."


class Chain:
    def __init__(self, settings: GovernanceSettings, redis: "Redis | None") -> None:
        self._policies: list[tuple[str, Mode, Policy]] = [
            ("secret_scan", settings.secret_scan.mode, SecretScan()),
            ("scope_check", settings.scope_check.mode, ScopeCheck(settings.scope_check)),
            ("tool_blocklist", settings.tool_blocklist.mode, ToolBlocklist(settings.tool_blocklist)),
            # Last, so that a call which another policy denies uses up none of the rate.
            ("rate_limit", settings.rate_limit.mode, RateLimit(settings.rate_limit, redis)),
        ]

    async def judge(self, proposal: Proposal) -> Decision:
        steps = []
        denial: tuple[str, str] | None = None
        warning: tuple[str, str] | None = None
        for name, mode, policy in self._policies:
            if mode == "off":
                step = "disabled"
            elif denial or (proposal.late and isinstance(policy, RateLimit)):
                step = "skip"
            elif (reason := await policy.objection(proposal)) is None:
                step = "pass"
            elif mode == "warn":
                step, warning = "warn", warning or (name, reason)
            elif proposal.late:
                step, denial = "warn", (name, f"{reason} {_TOO_LATE}")
            else:
                step, denial = "fail", (name, reason)
            steps.append((name, step))
        verdict = Verdict.DENY if denial and not proposal.late else Verdict.WARN
        if deciding := denial or warning:
            return Decision(verdict, *deciding, tuple(steps), proposal.late)
        return Decision(Verdict.ALLOW, steps=tuple(steps), late=proposal.late)
