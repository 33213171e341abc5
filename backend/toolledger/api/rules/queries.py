"""Rules, for reviewers. Only the operator changes them, in the config file."""

import asyncio
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from enum import Enum
from typing import Annotated
from uuid import UUID

import msgspec
import strawberry
import tomlkit
from strawberry import enum_value

from toolledger.api.calls.loaders import call_by_id
from toolledger.api.calls.types import ToolCall, call_or_none
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import optional
from toolledger.api.rules.hits import recent_hits
from toolledger.api.rules.trial import try_rule
from toolledger.common.errors import BadInput
from toolledger.common.ids import time_of
from toolledger.config.reading import settings_from
from toolledger.rules.governance import rules
from toolledger.rules.governance.rules import each

_SHOWN_CALLS = 50
_SHOWN_NAMES = 10
_DRAFT_CONDITIONS = ("risk", "effect", "target", "tool", "project", "user")
_VALUES_IN_A_DRAFT = 100


@strawberry.enum(description="What a rule does with a call that it matches.")
class RuleMode(Enum):
    DENY = enum_value("deny", description="Refuses it.")
    ASK = enum_value("ask", description="Has the client ask its user, or refuses it where nobody can be asked.")
    WARN = enum_value("warn", description="Lets it go on, with a warning in the ledger.")
    ALLOW = enum_value("allow", description="Spares it the rules that follow.")


@strawberry.type(description="One condition of a rule.")
class RuleCondition:
    name: str = strawberry.field(description="risk, effect, target, tool, project or user.")
    values: list[str] = strawberry.field(description="Any of these meets it.")


@strawberry.type(description="One `[[governance.rules]]` of the config file.")
class Rule:
    hit_ids: strawberry.Private[list[UUID]]

    name: str = strawberry.field(description="As in `GovernanceDecision.policy`.")
    mode: RuleMode = strawberry.field(description="What it does.")
    conditions: list[RuleCondition] = strawberry.field(description="A call must meet all of them.")
    reason: str | None = strawberry.field(description="The operator's words to the model and the user.")
    hit_count: int | None = strawberry.field(description="Calls that it decided on since `hitsSince`; null for ALLOW.")

    @strawberry.field(description="The five latest of those calls.")
    async def recent_hits(self, info: Info) -> list[ToolCall]:
        rows = await asyncio.gather(*(info.context.load(call_by_id, id) for id in self.hit_ids[:5]))
        return list(filter(None, map(call_or_none, rows)))


@strawberry.type(description="The rules in force on the server that answers, and the state of its config file.")
class Rulebook:
    rules: list[Rule] = strawberry.field(description="Those that apply to this workspace, in their order.")
    hits_since: datetime = strawberry.field(description="30 days ago, or later if there are too many hits to count.")
    loaded_at: datetime = strawberry.field(description="When the settings in force were read.")
    config_error: str | None = strawberry.field(description="Why the config file, as it is now, is not in force.")
    awaiting_restart: list[str] = strawberry.field(
        description="Changed tables of the file that are read only at start."
    )


@strawberry.input(description="A rule to try. It has the keys of `[[governance.rules]]`, and needs one condition.")
class RuleDraft:
    name: str = strawberry.field(default="draft", description="Its name.")
    mode: RuleMode = strawberry.field(default=RuleMode.DENY, description="What it would do.")
    risk: list[str] | None = optional("Such as history-rewrite.")
    effect: list[str] | None = optional("read, write, delete, program, host or package.")
    target: list[str] | None = optional("Globs for an effect's target.")
    tool: list[str] | None = optional("Globs for the tool's name.")
    project: list[str] | None = optional("Globs for the project.")
    user: list[str] | None = optional("Globs for the user.")

    def checked(self) -> rules.Rule:
        given = {name: values for name in _DRAFT_CONDITIONS if (values := getattr(self, name)) is not None}
        if sum(map(len, given.values())) > _VALUES_IN_A_DRAFT:
            raise BadInput(f"a draft has at most {_VALUES_IN_A_DRAFT} values")
        conditions = {name: values[0] if len(values) == 1 else values for name, values in given.items()}
        return settings_from({"name": self.name, "mode": self.mode.value, **conditions}, rules.Rule)


@strawberry.type(description="A user or a project among a trial's calls.")
class TrialShare:
    name: str = strawberry.field(description="Its name.")
    calls: int = strawberry.field(description="Its calls that the draft matches.")


def _shares(names: Iterable[str | None]) -> list[TrialShare]:
    counts = Counter(filter(None, names))
    return [TrialShare(name=name, calls=calls) for name, calls in counts.most_common(_SHOWN_NAMES)]


@strawberry.type(description="The stored calls that a draft would have matched, were it the only rule.")
class RuleTrial:
    toml: str = strawberry.field(description="The draft as text for the config file.")
    count: int = strawberry.field(description="How many it matches.")
    stopped_at: datetime | None = strawberry.field(description="Older calls were not tried; null if all were.")
    calls: list[ToolCall] = strawberry.field(description="The latest 50.")
    users: list[TrialShare] = strawberry.field(description="The ten users with the most.")
    projects: list[TrialShare] = strawberry.field(description="The ten projects with the most.")


def _shown(rule: rules.Rule, hit_ids: list[UUID]) -> Rule:
    given = ((name, each(getattr(rule, name))) for name in _DRAFT_CONDITIONS)
    return Rule(
        name=rule.name,
        mode=RuleMode(rule.mode),
        conditions=[RuleCondition(name=name, values=list(map(str, values))) for name, values in given if values],
        reason=rule.reason,
        hit_count=None if rule.mode == "allow" else len(hit_ids),
        hit_ids=hit_ids,
    )


@strawberry.type
class RuleQueries:
    @strawberry.field(description="The governance rules.")
    async def rulebook(self, info: Info) -> Rulebook:
        context, live = info.context, info.context.services.live_config
        hits = await recent_hits(context)
        own = [rule for rule in live.current.governance.rules if rule.serves(context.workspace)]
        # The message may quote any part of the file.
        is_operator = context.workspace == live.current.server.operator_workspace
        return Rulebook(
            rules=[_shown(rule, hits.by_rule.get(rule.name, [])) for rule in own],
            hits_since=time_of(hits.first_id),
            loaded_at=live.loaded_at,
            config_error=live.error and (live.error if is_operator else "The server's log says why."),
            awaiting_restart=live.awaiting_restart,
        )

    @strawberry.field(description="Tries a draft rule against history. It changes nothing.")
    async def try_rule(
        self,
        info: Info,
        draft: Annotated[RuleDraft, strawberry.argument(description="The rule.")],
        since: Annotated[datetime | None, strawberry.argument(description="Calls from this moment on.")] = None,
    ) -> RuleTrial:
        rule = draft.checked()
        matches, stopped_at = await try_rule(info.context, rule, since)
        return RuleTrial(
            toml=tomlkit.dumps({"governance": {"rules": [msgspec.to_builtins(rule)]}}),
            count=len(matches),
            stopped_at=stopped_at,
            calls=[ToolCall(row=row) for row in matches[:_SHOWN_CALLS]],
            users=_shares(row.user_name for row in matches),
            projects=_shares(row.project for row in matches),
        )
