"""The one definition of each count. The rollup sums these, and the filters that open a count apply them."""

from typing import Any

from sqlalchemy import Boolean, ColumnElement, exists, func, literal_column, true
from sqlmodel import col

from toolledger.rules.artifacts.kinds import EDIT_TOOLS, PATCH_TOOLS, WRITE_TOOLS
from toolledger.store.tables.calls import IS_OVERFLOW, RAN, UNGUARDED, CallRow
from toolledger.store.tables.effects import RISKY, SENT_AFTER_SECRET, Flag, has_flag
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.requests import RequestRow
from toolledger.store.tables.rollups import bypassed_calls

Condition = ColumnElement[bool]

_ZERO: Any = literal_column("0")


def _is(column: Any, *values: str) -> Condition:
    """With the values in the statement's text, where the planner can match them to a partial index."""
    condition: Condition = column.in_([literal_column(f"'{value}'") for value in values])
    return condition


def _holds(condition: str) -> Condition:
    return literal_column(condition, Boolean)


_IS_OWN_RUN = _holds(f"NOT {IS_OVERFLOW}")
"""The row that keeps another call's overflow is no second run."""

CALLS: dict[str, Condition] = {
    "calls": true(),
    "tool_calls": col(CallRow.request_id).is_not(None),
    "executed": _is(CallRow.state, "executed", "unattested") & _IS_OWN_RUN,
    "intended": _is(CallRow.state, "intended"),
    "attested": _is(CallRow.state, "executed") & _IS_OWN_RUN,
    "unattested": _is(CallRow.state, "unattested") & _IS_OWN_RUN,
    "ran": _holds(RAN["yes"]) & _IS_OWN_RUN,
    "not_run": _holds(RAN["no"]),
    "run_unknown": _holds(RAN["unknown"]),
    "judged": col(CallRow.decision_id).is_not(None) & ~col(CallRow.judged_late),
    "unjudged": _holds(UNGUARDED),
    "inferred": _is(CallRow.correlation, "inferred"),
    "with_secrets": col(CallRow.secret_count) > _ZERO,
    "denied": _is(CallRow.verdict, "deny"),
    "warned": _is(CallRow.verdict, "warn"),
    "failed": (col(CallRow.failed) == true()) & _IS_OWN_RUN,
    "artifacts": col(CallRow.artifact_kind).is_not(None),
    "files": _is(CallRow.artifact_kind, "file"),
    "cards": _is(CallRow.artifact_kind, "card", "ui", "body"),
    "overflowed": col(CallRow.retained) & col(CallRow.body_missing).is_(None),
    "risky": _holds(f"({RISKY} OR {SENT_AFTER_SECRET})"),
    "file_changes": _holds(has_flag(Flag.FILE_CHANGE)),
    "commands": _holds(has_flag(Flag.COMMAND)),
    "host_calls": _holds(has_flag(Flag.HOST)),
    "package_calls": _holds(has_flag(Flag.PACKAGE)),
}

MAY_HAVE_BYPASSED = CALLS["unattested"] & ~_is(CallRow.source, "transcript")
"""Such a call has bypassed the gateway if its id is below its conversation's `judged_until`."""

BYPASSED = exists().where(bypassed_calls.c.workspace == CallRow.workspace, bypassed_calls.c.id == CallRow.id)
"""The calls that the rollup has found to be so."""

WROTE_UNDER_A_SKILL = (
    col(CallRow.skill).is_not(None)
    & CALLS["files"]
    & _is(func.lower(CallRow.tool), *sorted(WRITE_TOOLS | EDIT_TOOLS | PATCH_TOOLS))
    & _is(CallRow.outcome, "succeeded", "unknown")
)

# A provider bills neither for an error nor for counting tokens. For any other answer, usage is due.
_IS_UNMETERED = (
    col(RequestRow.input_tokens).is_(None)
    & _is(RequestRow.status, "completed", "interrupted")
    & ~_is(RequestRow.purpose, "probe")
)
_HAS_PRICE = col(RequestRow.cost_microdollars).is_not(None)

IS_TURN = _is(RequestRow.purpose, "turn")
REQUESTS: dict[str, Condition] = {
    "requests": true(),
    "turns": IS_TURN,
    "failed_requests": col(RequestRow.status) != literal_column("'completed'"),
}
_PRICING: dict[str, Condition] = {
    "priced_requests": _HAS_PRICE,
    "unpriced_requests": ~_HAS_PRICE & (col(RequestRow.input_tokens).is_not(None) | _IS_UNMETERED),
    "unmetered_requests": _IS_UNMETERED,
}

EVENTS: dict[str, Condition] = {
    "hook_events": true(),
    "prompts": _is(EventRow.kind, "prompt"),
    "skill_uses": col(EventRow.skill).is_not(None),
}


def _counted(conditions: dict[str, Condition]) -> dict[str, Any]:
    return {name: func.count().filter(condition) for name, condition in conditions.items()}


_TOKENS = {
    name: func.coalesce(func.sum(getattr(RequestRow, name)), _ZERO)
    for name in ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
}
BYPASSED_IN_WINDOW = MAY_HAVE_BYPASSED & (col(CallRow.id) < literal_column("windows.judged_until"))

CALL_TOTALS = _counted(CALLS | {"bypassed": BYPASSED_IN_WINDOW, "errors": CALLS["failed"]})
EVENT_TOTALS = _counted(EVENTS)
USAGE_TOTALS = _counted(_PRICING) | {
    **_TOKENS,
    "tokens": sum(_TOKENS.values(), _ZERO),
    "cost_microdollars": func.sum(RequestRow.cost_microdollars),
}
"""The clients' own records of their requests add to these too."""
REQUEST_TOTALS = _counted(REQUESTS | {"errors": REQUESTS["failed_requests"]}) | {
    **USAGE_TOTALS,
    "active_ms": func.sum(func.round(RequestRow.latency_ms)).filter(IS_TURN),
}
