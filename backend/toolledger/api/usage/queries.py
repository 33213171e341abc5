"""`usage`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import Enum
from types import SimpleNamespace
from typing import Annotated, Any

import strawberry
from strawberry import argument, enum_value

from toolledger.api.analysis.overview import zone_named
from toolledger.api.analysis.periods import END_OF_TIME, minute_of
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column, derived
from toolledger.api.graph.scalars import BigInt
from toolledger.api.usage.sums import days_in, usage_in
from toolledger.common.errors import BadInput
from toolledger.store.tables.usage import TOKEN_COUNTS, USAGE_COUNTS


@strawberry.enum(description="What to sum usage by.")
class UsageBy(Enum):
    MODEL = enum_value("model", description="The model that answered.")
    USER = enum_value("user_name", description="Whose token recorded it.")
    PROJECT = enum_value("project", description="The project of its conversation.")
    CLIENT = enum_value("client", description="The client of its conversation.")
    DAY = enum_value("day", description="The day in `timeZone`, such as 2027-01-31.")


@strawberry.type(description="Model requests, each counted once, whether the gateway or its client reported it.")
class Usage:
    row: strawberry.Private[Any]

    key: str | None = strawberry.field(description="The model, user, project, client or day; null where it is unknown.")
    parts: "list[Usage]" = strawberry.field(description="The same requests by `splitBy`; empty without that.")
    input_tokens: BigInt = column("Input that was neither read from a cache nor written to one.")
    output_tokens: BigInt = column("Reasoning included.")
    cache_read_tokens: BigInt = column("Input that providers read from their caches.")
    cache_write_tokens: BigInt = column("Input that providers wrote to their caches.")
    priced_requests: BigInt = column("The requests that the cost is made of.")
    unpriced_requests: BigInt = column("Requests without a usage or a price. The cost leaves them out.")
    unmetered_requests: BigInt = column("Requests without a usage. Tokens leave them out.")

    @derived("Requests that a model answered.")
    def requests(self) -> BigInt:
        return BigInt(self.row.priced_requests + self.row.unpriced_requests)

    @derived("The four kinds of tokens together.")
    def tokens(self) -> BigInt:
        return BigInt(_tokens_in(self.row))

    @derived("At list prices, in millionths of a US dollar; null where no request has a price.")
    def cost_microdollars(self) -> BigInt | None:
        return BigInt(self.row.cost_microdollars) if self.row.priced_requests else None


def _tokens_in(row: Any) -> int:
    return sum(getattr(row, name) for name in TOKEN_COUNTS)


async def usage_by(
    context: Context,
    levels: Sequence[UsageBy],
    since: datetime | None,
    until: datetime | None,
    time_zone: str,
    where: Mapping[UsageBy, str | None],
) -> list[Usage]:
    """Sums by the first of the levels, whose parts are by the next."""
    span = minute_of(since) if since else 0, minute_of(until, up=True) if until else END_OF_TIME
    zone = zone_named(time_zone)
    days = await days_in(context, span, zone) if UsageBy.DAY in levels else {}
    spans, names = list(days.values()) if UsageBy.DAY in levels else [span], [day.isoformat() for day in days]
    dimensions = [str(level.value) for level in levels if level is not UsageBy.DAY]
    conditions = {str(dimension.value): value for dimension, value in where.items() if value is not None}

    def summed(rows: Sequence[Any], level: UsageBy | None = None, *below: UsageBy) -> list[Usage]:
        groups = defaultdict[str | None, list[Any]](list)
        for row in rows if level else ():
            groups[names[row.span] if level is UsageBy.DAY else getattr(row, str(level and level.value))].append(row)
        sums = [Usage(row=_total_of(own), key=key, parts=summed(own, *below)) for key, own in groups.items()]
        sums.sort(key=lambda one: one.key or "")
        if level is not UsageBy.DAY:
            sums.sort(key=lambda one: (one.row.cost_microdollars, _tokens_in(one.row)), reverse=True)
        return sums

    return summed(await usage_in(context, spans, dimensions, conditions), *levels)


def _total_of(rows: Sequence[Any]) -> SimpleNamespace:
    columns = zip(*(row[-len(USAGE_COUNTS) :] for row in rows), strict=True)
    return SimpleNamespace(**dict(zip(USAGE_COUNTS, map(sum, columns), strict=True)))


@strawberry.type
class UsageQueries:
    @strawberry.field(
        description="Tokens and cost: days in order, all else costliest first. It trails by a few seconds."
    )
    async def usage(
        self,
        info: Info,
        by: Annotated[UsageBy, argument(description="A row for each of these that has any usage.")],
        since: Annotated[datetime | None, argument(description="From this minute on.")] = None,
        until: Annotated[datetime | None, argument(description="Before this moment, widened to a minute.")] = None,
        time_zone: Annotated[str, argument(description="Where days are cut, such as Asia/Kolkata.")] = "UTC",
        split_by: Annotated[UsageBy | None, argument(description="What each row's `parts` are by.")] = None,
        project: Annotated[str | None, argument(description="Only this project's conversations.")] = None,
        user: Annotated[str | None, argument(description="Only this user's.")] = None,
        model: Annotated[str | None, argument(description="Only what this model answered.")] = None,
        client: Annotated[str | None, argument(description="Only this client's conversations.")] = None,
    ) -> list[Usage]:
        if split_by is by:
            raise BadInput("`splitBy` must be another than `by`")
        where = {UsageBy.PROJECT: project, UsageBy.USER: user, UsageBy.MODEL: model, UsageBy.CLIENT: client}
        return await usage_by(info.context, [by, split_by] if split_by else [by], since, until, time_zone, where)
