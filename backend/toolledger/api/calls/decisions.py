"""The governance chain's decision on a call."""

import strawberry

from toolledger.api.calls.loaders import sightings_by_call
from toolledger.api.graph.context import Info
from toolledger.api.graph.enums import Verdict
from toolledger.api.graph.fields import column, derived
from toolledger.store.tables.calls import CallRow


@strawberry.type(description="What one policy of the chain made of a call.")
class GovernanceStep:
    policy: str = strawberry.field(description="secret_scan, scope_check, tool_blocklist, rules or rate_limit.")
    result: str = strawberry.field(description="pass, warn, ask, fail, disabled or skip.")


@strawberry.type(description="The governance chain's answer for one call. Its text never quotes the call.")
class GovernanceDecision:
    row: strawberry.Private[CallRow]

    verdict: Verdict = column("Whether the call was let through.")
    policy: str | None = column("The policy or rule that decided; null where none did.")
    reason: str | None = column("Why it objected.")

    @derived("The id of the sighting that carried the decision.")
    def id(self) -> strawberry.ID:
        return strawberry.ID(str(self.row.decision_id))

    @strawberry.field(description="Each policy in the order in which it ran.")
    async def steps(self, info: Info) -> list[GovernanceStep]:
        sightings = await info.context.load(sightings_by_call, self.row.id) or ()
        return [
            GovernanceStep(policy=policy, result=result)
            for sighting in sightings
            if sighting.id == self.row.decision_id and sighting.decision
            for policy, result in sighting.decision.steps
        ]


def decision_of(row: CallRow) -> GovernanceDecision | None:
    return None if row.decision_id is None else GovernanceDecision(row=row)
