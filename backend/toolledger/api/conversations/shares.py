"""Conversations as far as they fall in a time range. Only those that cross one of its ends are counted on the spot."""

from typing import Any

from sqlalchemy import BigInteger, FromClause, cast, func, literal_column, or_, select, true

from toolledger.api.analysis.periods import Minutes, moment_of
from toolledger.store.tables.rollups import COUNTS, EXTENT, IS_LISTED, conversation_facts, slice_facts

_facts, _slices = conversation_facts.c, slice_facts.c


def wholly_within(minutes: Minutes) -> list[Any]:
    """Both ends are bounded on both sides, so that the index of either can serve."""
    return [within for end in (_facts.first_at, _facts.last_at) for within in minutes.hold(end, moment_of)]


def shares_of_crossing(workspace: str, minutes: Minutes, *conditions: Any) -> FromClause:
    """Rows like those of `conversation_facts`, with the counts of the range alone."""
    share = (
        select(*(cast(func.sum(_slices[name]), BigInteger).label(name) for name in COUNTS))
        .where(_slices.workspace == _facts.workspace, _slices.owner == _facts.id, *minutes.hold_slice(_slices.slice))
        .having(func.count() > literal_column("0"))
        .lateral("share")
    )
    ends = [moment_of(minute) for minute in minutes if minute is not None]
    crosses = or_(*(EXTENT.bool_op("@>")(cast(end, _facts.first_at.type)) & (_facts.first_at < end) for end in ends))
    described = (column for column in _facts if column.name not in COUNTS)
    crossing = select(*described, share).select_from(conversation_facts.join(share, true()))
    # The fence keeps the planner from walking all conversations in the order of the page.
    return crossing.where(_facts.workspace == workspace, IS_LISTED, crosses, *conditions).offset(0).subquery("crossing")
