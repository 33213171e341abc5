"""The calls that each rule has lately decided on."""

from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import literal_column, union_all
from sqlmodel import col, select

from toolledger.api.graph.context import Context
from toolledger.common import clock, ids
from toolledger.common.sightings import Verdict
from toolledger.store.tables.calls import CallRow

MAX_HITS = 5_000
RECENT = timedelta(days=30)


class Hits(NamedTuple):
    by_rule: dict[str, list[UUID]]
    """Newest first."""
    first_id: UUID
    """Every hit from here on is counted."""


async def recent_hits(context: Context) -> Hits:
    """It walks the index of the calls that met an objection, so an `allow` rule has no hits."""
    first_id = ids.first_id_at(clock.now() - RECENT)
    newest = select(CallRow.id, CallRow.verdict, CallRow.policy).order_by(col(CallRow.id).desc()).limit(MAX_HITS)
    newest = newest.where(CallRow.workspace == context.workspace, CallRow.id >= first_id)
    verdicts = (Verdict.WARN, Verdict.ASK, Verdict.DENY)
    # As literals, or a prepared plan could not use the partial index.
    lists = (newest.where(col(CallRow.verdict) == literal_column(f"'{verdict}'")) for verdict in verdicts)
    rows = await context.rows(union_all(*lists))
    for verdict in verdicts:
        if len(own := [row.id for row in rows if row.verdict == verdict]) == MAX_HITS:
            first_id = max(first_id, min(own))
    by_rule = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.id, reverse=True):
        if row.id >= first_id:
            by_rule[row.policy].append(row.id)
    return Hits(by_rule, first_id)
