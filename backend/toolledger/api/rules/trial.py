"""Tries a rule on stored calls, by the code that judges new ones."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from toolledger.api.analysis.counts import CallCount
from toolledger.api.calls import effects as filters
from toolledger.api.calls.filters import ToolCallFilter
from toolledger.api.calls.listing import matching_calls
from toolledger.api.graph.context import Context
from toolledger.common.ids import time_of
from toolledger.common.places import Place
from toolledger.common.sightings import Tool
from toolledger.rules.effects import Doings, Effect, EffectKind, RaisedRisk, Risk, Unknown
from toolledger.rules.governance.rules import Call, Rule, RuleSet, each
from toolledger.store.call_effects import effects_of
from toolledger.store.tables.calls import CallRow

MAX_TRIED = 20_000
_AT_ONCE = 2_500
_INDEXED = (EffectKind.HOST, EffectKind.PACKAGE, EffectKind.DELETE)
_UNKNOWNS = {unknown.value: unknown for unknown in Unknown}


class Trial(NamedTuple):
    matches: list[CallRow]
    stopped_at: datetime | None
    """Older calls were not tried."""


async def try_rule(context: Context, rule: Rule, since: datetime | None) -> Trial:
    where, rules = _candidates(rule, since), RuleSet([rule])
    matches: list[CallRow] = []
    before = None
    for _ in range(MAX_TRIED // _AT_ONCE):
        rows = await matching_calls(context, where, _AT_ONCE, before)
        matches += await asyncio.to_thread(_matching, rules, rows)
        if len(rows) < _AT_ONCE:
            return Trial(matches, None)
        before = rows[-1].id
    return Trial(matches, time_of(rows[-1].id))


def _candidates(rule: Rule, since: datetime | None) -> ToolCallFilter:
    """A filter that an index serves, and that every call which the rule matches passes."""
    risks, kinds = each(rule.risk), each(rule.effect)
    if risks:
        only = risks[0].value if len(risks) == 1 else None
        return ToolCallFilter(since=since, risk=only, counted=None if only else CallCount.RISKY)
    if len(kinds) == 1 and kinds[0] in _INDEXED:
        return ToolCallFilter(since=since, effect=filters.EffectFilter(kind=filters.EffectKind(kinds[0].value)))
    return ToolCallFilter(since=since)


def _matching(rules: RuleSet, rows: Sequence[CallRow]) -> list[CallRow]:
    return [row for row in rows if rules.first_match(_call(row))]


def _call(row: CallRow) -> Call:
    doings = Doings(
        tuple(Effect(*effect) for effect in effects_of(row)),
        tuple(RaisedRisk(Risk(risk), "") for risk in row.risks or ()),
        _UNKNOWNS.get(row.effects_unknown or ""),
    )
    place = Place(cwd=row.cwd, root=row.root, remote=row.project)
    return Call(row.workspace, row.user_name, row.client, Tool(row.tool, server=row.server), place, doings)
