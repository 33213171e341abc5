"""Selects calls with the columns that readers need, stored and derived."""

from typing import Any, TypeAlias

from sqlalchemy import Boolean, Select, Text, inspect, literal_column, true
from sqlmodel import col, select

from toolledger.store.tables.calls import RUN_EVIDENCE, UNJUDGED, CallRow
from toolledger.store.tables.rollups import bypassed_calls

AnySelect: TypeAlias = Select[*tuple[Any, ...]]

_UNREAD = {"sightings", "match", "slots", "open_until", "script_until", "first_change", "change", "salt"}
# Not EXISTS, for which the planner may read the whole table.
_BYPASSED = select(true()).where(bypassed_calls.c.workspace == CallRow.workspace, bypassed_calls.c.id == CallRow.id)
_CALLS: AnySelect = Select(
    *(column for column in inspect(CallRow).columns if column.name not in _UNREAD),
    _BYPASSED.correlate_except(bypassed_calls).scalar_subquery().label("bypassed"),
    literal_column(RUN_EVIDENCE, Text).label("run_evidence"),
    literal_column(UNJUDGED, Boolean).label("unjudged"),
)


def select_calls(workspace: str) -> AnySelect:
    """Selects the rows that `ToolCall` and `Artifact` are made of."""
    return _CALLS.where(col(CallRow.workspace) == workspace)
