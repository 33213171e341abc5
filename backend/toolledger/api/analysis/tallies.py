"""Counts that no rollup holds. They stop at a bound, so that they take no longer on a large ledger."""

import strawberry
from sqlalchemy import func, literal_column, select

from toolledger.api.graph.context import Context
from toolledger.store.call_rows import AnySelect

MAX_TALLY = 5_000
MAX_ALARMS = 100
"""For calls, as each takes look-ups of its own."""


@strawberry.type(description="A number of rows, counted up to a bound.")
class Tally:
    count: int = strawberry.field(description="How many there are, or at least how many.")
    is_capped: bool = strawberry.field(description="There are more than `count`.")


async def tally(context: Context, rows: AnySelect, bound: int = MAX_TALLY) -> Tally:
    some = rows.with_only_columns(literal_column("1"), maintain_column_froms=True).limit(bound + 1).subquery()
    [(count,)] = await context.rows(select(func.count()).select_from(some))
    return Tally(count=min(count, bound), is_capped=count > bound)
