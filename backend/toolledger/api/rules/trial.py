"""Tries a rule on stored calls, by the code that judges new ones."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from toolledger.api.analysis.counts import CallCount
from toolledger.api.calls import effects as filters
from toolledger.api.calls.filters import ToolCallFilter
from toolledger.api.calls.listing import matching_calls
from toolledger.api.graph.context import Context
from toolledger.common.ids import time_of
from toolledger.common.jsondoc import loads_kept
from toolledger.common.places import Place
from toolledger.common.sightings import Tool
from toolledger.rules.effects import Doings, Effect, EffectKind, RaisedRisk, Risk, Unknown, of_call
from toolledger.rules.governance.rules import Call, Rule, RuleSet, each
from toolledger.store.bodies import read_bodies
from toolledger.store.call_effects import effects_of
from toolledger.store.tables.calls import CallRow

MAX_TRIED = 20_000
_AT_ONCE = 2_500
_INPUTS_AT_ONCE = 100
_INDEXED = (EffectKind.HOST, EffectKind.PACKAGE, EffectKind.DELETE)
_UNKNOWNS = {unknown.value: unknown for unknown in Unknown}


class Trial(NamedTuple):
    matches: list[CallRow]
    stopped_at: datetime | None
    """Older calls were not tried."""


async def try_rule(context: Context, rule: Rule, since: datetime | None) -> Trial:
    where = _candidates(rule, since)
    trial = await _try_on(context, rule, where)
    if where.effect is None:
        return trial
    # No index has the effects that are not listed, so those are sought among the latest calls.
    latest = await _try_on(context, rule, ToolCallFilter(since=since))
    matches = {row.id: row for row in (*trial.matches, *latest.matches)}
    return Trial([matches[id] for id in sorted(matches, reverse=True)], trial.stopped_at)


async def _try_on(context: Context, rule: Rule, where: ToolCallFilter) -> Trial:
    rules = RuleSet([rule])
    matches: list[CallRow] = []
    before = None
    for _ in range(MAX_TRIED // _AT_ONCE):
        rows = await matching_calls(context, where, _AT_ONCE, before)
        unlisted = await _unlisted_effects(context, rows) if rule.effect or rule.target else {}
        matches += await asyncio.to_thread(_matching, rules, rows, unlisted)
        if len(rows) < _AT_ONCE:
            return Trial(matches, None)
        before = rows[-1].id
    return Trial(matches, time_of(rows[-1].id))


def _candidates(rule: Rule, since: datetime | None) -> ToolCallFilter:
    """A filter that an index serves, and that every call passes which the rule matches by what is stored of it."""
    risks, kinds = each(rule.risk), each(rule.effect)
    if risks:
        only = risks[0].value if len(risks) == 1 else None
        return ToolCallFilter(since=since, risk=only, counted=None if only else CallCount.RISKY)
    if len(kinds) == 1 and kinds[0] in _INDEXED:
        return ToolCallFilter(since=since, effect=filters.EffectFilter(kind=filters.EffectKind(kinds[0].value)))
    return ToolCallFilter(since=since)


async def _unlisted_effects(context: Context, rows: Sequence[CallRow]) -> dict[UUID, tuple[Effect, ...]]:
    """They are not stored, so the inputs that may have some are read again."""
    unsure = [row for row in rows if row.effects_unknown in (Unknown.NOT_LITERAL, Unknown.UNPARSED)]
    found: dict[UUID, tuple[Effect, ...]] = {}
    for start in range(0, len(unsure), _INPUTS_AT_ONCE):
        some = unsure[start : start + _INPUTS_AT_ONCE]
        digests = {row.input_digest for row in some if row.input_digest}
        async with context.services.database.transaction() as connection:
            inputs = await read_bodies(connection, context.workspace, digests)
        found |= await asyncio.to_thread(_read_again, some, inputs)
    return found


def _read_again(rows: Sequence[CallRow], inputs: Mapping[bytes, bytes]) -> dict[UUID, tuple[Effect, ...]]:
    return {
        row.id: of_call(Tool(row.tool, loads_kept(input), row.server), row.cwd, row.root).unlisted
        for row in rows
        if (input := inputs.get(row.input_digest or b""))
    }


def _matching(rules: RuleSet, rows: Sequence[CallRow], unlisted: Mapping[UUID, tuple[Effect, ...]]) -> list[CallRow]:
    return [row for row in rows if rules.deciding(_call(row, unlisted.get(row.id, ())))]


def _call(row: CallRow, unlisted: tuple[Effect, ...]) -> Call:
    doings = Doings(
        tuple(Effect(*effect) for effect in effects_of(row)),
        tuple(RaisedRisk(Risk(risk), "") for risk in row.risks or ()),
        _UNKNOWNS.get(row.effects_unknown or ""),
        unlisted=unlisted,
    )
    place = Place(cwd=row.cwd, root=row.root, remote=row.project)
    return Call(row.workspace, row.user_name, row.client, Tool(row.tool, server=row.server), place, doings)
