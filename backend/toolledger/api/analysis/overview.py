"""A workspace's counts over time."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise
from types import SimpleNamespace
from typing import Annotated, Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import strawberry
from sqlalchemy import Select, func

from toolledger.api.analysis.buckets import MAX_BUCKETS, edges_of
from toolledger.api.analysis.counts import Counts
from toolledger.api.analysis.periods import END_OF_TIME, minute_of, moment_of, sums
from toolledger.api.analysis.tallies import MAX_ALARMS, Tally, tally
from toolledger.api.calls.filters import ToolCallFilter
from toolledger.api.calls.listing import select_few
from toolledger.api.effects.files import select_changed_files
from toolledger.api.effects.targets import select_targets
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column, derived
from toolledger.api.graph.scalars import BigInt
from toolledger.common.errors import BadInput
from toolledger.rules.effects import Risk
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.rollups import COUNTS, period_facts

TOP = 10

_ONLY_UP_TO_NOW = "Null for a range that has ended."
_NOTHING = SimpleNamespace(**dict.fromkeys(COUNTS, 0))


@strawberry.type(description="One step of a time series.")
class Bucket:
    start: datetime = strawberry.field(description="As a filter's `since`.")
    end: datetime = strawberry.field(description="As a filter's `until`.")
    counts: Counts = strawberry.field(description="What falls between the two.")


@strawberry.type(description="A tool, a user or a risk, and how many calls it has.")
class Share:
    row: strawberry.Private[object]

    name: str = column("As in the filter of the same name.")
    calls: BigInt = column("Rows of the ledger.")


@strawberry.type(description="A project or a user, and its part of the counts.")
class Breakdown:
    row: strawberry.Private[object]

    name: str = column("As in the filter of the same name.")

    @derived("As far as they fall in the time range.")
    def counts(self) -> Counts:
        return Counts(row=self.row)


@strawberry.type(description="What happened in a time range. It trails the ledger by a few seconds.")
class Overview:
    is_up_to_now: strawberry.Private[bool]

    since: datetime = strawberry.field(description="The range's start, widened to a whole minute.")
    until: datetime = strawberry.field(description="The range's end, widened to a whole minute.")
    counts: Counts = strawberry.field(description="The whole range.")
    project: str | None = strawberry.field(description="The project that it is narrowed to.")
    buckets: list[Bucket] = strawberry.field(description=f"The range in up to {MAX_BUCKETS} steps, empty ones too.")

    @strawberry.field(description=f"The {TOP} tools with the most calls.")
    async def top_tools(self, info: Info) -> list[Share]:
        return [Share(row=row) for row in await self._top(info.context, "tool", ["calls"])]

    @strawberry.field(description=f"The {TOP} users with the most calls.")
    async def top_users(self, info: Info) -> list[Share]:
        return [Share(row=row) for row in await self._top(info.context, "user", ["calls"])]

    @strawberry.field(description="Each risk that was raised, the most frequent first.")
    async def risks(self, info: Info) -> list[Share]:
        return [Share(row=row) for row in await self._top(info.context, "risk", ["calls"], limit=len(Risk))]

    @strawberry.field(description=f"The {TOP} users with the most calls, with all their counts.")
    async def users(self, info: Info) -> list[Breakdown]:
        return [Breakdown(row=row) for row in await self._top(info.context, "user", COUNTS)]

    @strawberry.field(description=f"The {TOP} projects with the most calls. Calls without a project are left out.")
    async def projects(self, info: Info) -> list[Breakdown]:
        if self.project is not None:
            only = SimpleNamespace(**vars(self.counts.row), name=self.project)
            return [Breakdown(row=only)] if only.calls else []
        return [Breakdown(row=row) for row in await self._top(info.context, "project", COUNTS)]

    @strawberry.field(description="Calls that sent data out after their session had met a secret.")
    async def sent_after_secret(self, info: Info) -> Tally:
        where = ToolCallFilter(since=self.since, until=self.until, project=self.project, sent_after_secret=True)
        return await tally(info.context, select_few(info.context.workspace, where), MAX_ALARMS)

    @strawberry.field(description=f"Distinct files: the rows of `changedFiles`. {_ONLY_UP_TO_NOW}")
    async def files_changed(self, info: Info) -> Tally | None:
        return await self._distinct(info, select_changed_files(info.context.workspace, self.project, self.since))

    @strawberry.field(description=f"Distinct hosts: the rows of `targets`. {_ONLY_UP_TO_NOW}")
    async def hosts(self, info: Info) -> Tally | None:
        return await self._distinct(info, select_targets(info.context.workspace, "host", self.project, self.since))

    @strawberry.field(description=f"Those of them that had not been seen before. {_ONLY_UP_TO_NOW}")
    async def new_hosts(self, info: Info) -> Tally | None:
        hosts = select_targets(info.context.workspace, "host", self.project, first_seen_since=self.since)
        return await self._distinct(info, hosts)

    @strawberry.field(description=f"Distinct packages: the rows of `targets`. {_ONLY_UP_TO_NOW}")
    async def packages(self, info: Info) -> Tally | None:
        return await self._distinct(info, select_targets(info.context.workspace, "package", self.project, self.since))

    async def _distinct(self, info: Info, targets: AnySelect) -> Tally | None:
        """A target has only its first and its last call, which say nothing of a range that has ended."""
        return await tally(info.context, targets) if self.is_up_to_now else None

    async def _top(self, context: Context, subject: str, counts: Sequence[str], limit: int = TOP) -> Sequence[Any]:
        edges = [minute_of(self.since), minute_of(self.until)]
        shares = sums(context.workspace, subject, edges, counts, project=self.project)
        calls, name = shares.selected_columns.calls, shares.selected_columns.name
        return await context.rows(shares.having(calls > 0).order_by(calls.desc(), name).limit(limit))


@strawberry.type
class OverviewQueries:
    @strawberry.field(description="Counts for a time range, and over time.")
    async def overview(
        self,
        info: Info,
        since: Annotated[datetime | None, strawberry.argument(description="By default, the first record.")] = None,
        until: Annotated[datetime | None, strawberry.argument(description="By default, past the last.")] = None,
        time_zone: Annotated[str, strawberry.argument(description="Where days are cut, such as Asia/Kolkata.")] = "UTC",
        project: Annotated[str | None, strawberry.argument(description="Only this project.")] = None,
    ) -> Overview:
        context, zone = info.context, zone_named(time_zone)
        start, end = await _bounds(context, since, until)
        edges = edges_of(start, end, zone)
        counted = sums(context.workspace, "all", edges, COUNTS, project=project)
        found = {row.bucket: row for row in await context.rows(counted)}
        totals = zip(*([0] * len(COUNTS), *(row[-len(COUNTS) :] for row in found.values())), strict=True)
        return Overview(
            is_up_to_now=end >= minute_of(datetime.now(UTC)),
            project=project,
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
                *(stored.subject == "all", stored.user_name == "", stored.minutes == 1, stored.scope == 0),
            )
        )
    end = minute_of(until, up=True) if until else min(last + 1, END_OF_TIME)
    return min(minute_of(since) if since else first, end), end
