"""A workspace's counts over time."""

from datetime import UTC, datetime
from itertools import pairwise
from types import SimpleNamespace
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import strawberry
from sqlalchemy import Select, func

from toolledger.api.analysis.buckets import MAX_BUCKETS, edges_of
from toolledger.api.analysis.counts import Counts
from toolledger.api.analysis.periods import END_OF_TIME, minute_of, moment_of, sums
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column
from toolledger.api.graph.scalars import BigInt
from toolledger.common.errors import BadInput
from toolledger.store.tables.rollups import COUNTS, period_facts

TOP = 10

_NOTHING = SimpleNamespace(**dict.fromkeys(COUNTS, 0))


@strawberry.type(description="One step of a time series.")
class Bucket:
    start: datetime = strawberry.field(description="As a filter's `since`.")
    end: datetime = strawberry.field(description="As a filter's `until`.")
    counts: Counts = strawberry.field(description="What falls between the two.")


@strawberry.type(description="A tool or a user, and how many calls it has.")
class Share:
    row: strawberry.Private[object]

    name: str = column("As in the filter of the same name.")
    calls: BigInt = column("Rows of the ledger.")


@strawberry.type(description="What happened in a time range. It trails the ledger by a few seconds.")
class Overview:
    since: datetime = strawberry.field(description="The range's start, widened to a whole minute.")
    until: datetime = strawberry.field(description="The range's end, widened to a whole minute.")
    counts: Counts = strawberry.field(description="The whole range.")
    buckets: list[Bucket] = strawberry.field(description=f"The range in up to {MAX_BUCKETS} steps, empty ones too.")

    @strawberry.field(description=f"The {TOP} tools with the most calls.")
    async def top_tools(self, info: Info) -> list[Share]:
        return await self._top(info.context, "tool")

    @strawberry.field(description=f"The {TOP} users with the most calls.")
    async def top_users(self, info: Info) -> list[Share]:
        return await self._top(info.context, "user")

    async def _top(self, context: Context, subject: str) -> list[Share]:
        shares = sums(context.workspace, subject, [minute_of(self.since), minute_of(self.until)], ["calls"])
        most = shares.order_by(shares.selected_columns.calls.desc(), shares.selected_columns.name).limit(TOP)
        return [Share(row=row) for row in await context.rows(most)]


@strawberry.type
class OverviewQueries:
    @strawberry.field(description="Counts for a time range, and over time.")
    async def overview(
        self,
        info: Info,
        since: Annotated[datetime | None, strawberry.argument(description="By default, the first record.")] = None,
        until: Annotated[datetime | None, strawberry.argument(description="By default, past the last.")] = None,
        time_zone: Annotated[str, strawberry.argument(description="Where days are cut, such as Asia/Kolkata.")] = "UTC",
    ) -> Overview:
        context, zone = info.context, zone_named(time_zone)
        start, end = await _bounds(context, since, until)
        edges = edges_of(start, end, zone)
        found = {row.bucket: row for row in await context.rows(sums(context.workspace, "all", edges, COUNTS))}
        totals = zip(*([0] * len(COUNTS), *(row[-len(COUNTS) :] for row in found.values())), strict=True)
        return Overview(
            since=moment_of(start),
            until=moment_of(end),
            counts=Counts(row=SimpleNamespace(**dict(zip(COUNTS, map(sum, totals), strict=True)))),
            buckets=[
                Bucket(start=moment_of(low), end=moment_of(high), counts=Counts(row=found.get(bucket, _NOTHING)))
                for bucket, (low, high) in enumerate(pairwise(edges))
            ],
        )


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise BadInput("`timeZone` must be an IANA name, such as Asia/Kolkata") from None


async def _bounds(context: Context, since: datetime | None, until: datetime | None) -> tuple[int, int]:
    first = last = now = minute_of(datetime.now(UTC))
    if not (since and until):
        stored = period_facts.c
        [(first, last)] = await context.rows(
            Select(func.least(func.min(stored.start), now), func.greatest(func.max(stored.start), now)).where(
                stored.workspace == context.workspace,
                *(stored.subject == "all", stored.user_name == "", stored.minutes == 1),
            )
        )
    end = minute_of(until, up=True) if until else min(last + 1, END_OF_TIME)
    return min(minute_of(since) if since else first, end), end
