"""Counts that no rollup holds. They stop at a bound, so that they take no longer on a large ledger."""

import strawberry
from sqlalchemy import func, literal_column, select

from toolledger.api.graph.context import Context
from toolledger.store.call_rows import AnySelect

MAX_TALLY = 5_000


@strawberry.type(description=f"A number of rows, counted up to {MAX_TALLY:,}.")
class Tally:
    count: int = strawberry.field(description="How many there are, or at least how many.")
    is_capped: bool = strawberry.field(description="There are more than `count`.")


async def tally(context: Context, rows: AnySelect) -> Tally:
    some = rows.with_only_columns(literal_column("1"), maintain_column_froms=True).limit(MAX_TALLY + 1).subquery()
    [(count,)] = await context.rows(select(func.count()).select_from(some))
    return Tally(count=min(count, MAX_TALLY), is_capped=count > MAX_TALLY)
