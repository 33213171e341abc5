"""Sums of usage over ranges of time, from the few stored periods that each is made of. Times are minutes since 1970."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import text

from toolledger.api.analysis.periods import minute_of, moment_of, runs_in
from toolledger.api.graph.context import Context
from toolledger.common.jsondoc import printable
from toolledger.record.followers.rollup.sql import each
from toolledger.record.followers.rollup.usage import USAGE_PERIOD_MINUTES, USED_IN_WINDOW
from toolledger.store.tables.usage import GRAINS, QUARTER_MINUTES, USAGE_COUNTS

Span = tuple[int, int]

_DAY = 1440
_RUNS = """WITH runs AS (SELECT * FROM unnest(CAST(:spans AS int[]), CAST(:lengths AS int2[]), CAST(:lows AS bigint[]),
    CAST(:highs AS bigint[])) AS run (span, length, first, until))"""
_IN_PERIODS = """SELECT span, {columns} FROM runs, LATERAL (SELECT * FROM period_usage
    WHERE (workspace, grain, minutes) = (:workspace, :grain, length)
        AND start >= first AND start < until OFFSET 0) AS used
    WHERE {conditions}"""
# Minutes that make no whole quarter of an hour are summed on the spot, in the conversations that were then active.
_IN_MINUTES = f"""SELECT span, {{columns}} FROM runs, LATERAL (
    SELECT user_name, client, project, used.* FROM (
        SELECT DISTINCT conversation_id, user_name, client, project,
            first AS low, first_id_of(first) AS low_id, first_id_of(until) AS high_id
        FROM conversation_usage WHERE workspace = :workspace AND start >= 0
            AND start > first - {QUARTER_MINUTES} AND start < until) AS windows,
        LATERAL ({USED_IN_WINDOW.replace("$1", ":workspace")}) AS used OFFSET 0) AS used
    WHERE length = 1 AND {{conditions}}"""


async def usage_in(
    context: Context, spans: Sequence[Span], by: Sequence[str], where: Mapping[str, str]
) -> Sequence[Any]:
    """A row for each span and each value of the dimensions `by`: its `span` by number, those values and the counts."""
    runs = [(number, *run) for number, span in enumerate(spans) for run in runs_in(*span, (1, *USAGE_PERIOD_MINUTES))]
    if not runs:
        return []
    grain = next(number for number, kept in enumerate(GRAINS) if {*by, *where} <= set(kept))
    sources = [_IN_PERIODS, *([_IN_MINUTES] if any(length == 1 for _, length, _, _ in runs) else [])]
    rows = " UNION ALL ".join(sources).format(
        columns=each("{}", (*by, *USAGE_COUNTS)),
        conditions=" AND ".join(f"{name} = :{name}" for name in where) or "true",
    )
    groups, totals = each("{}", ("span", *by)), each("CAST(COALESCE(sum({}), 0) AS bigint) AS {}", USAGE_COUNTS)
    return await context.rows(
        text(f"""{_RUNS} SELECT {groups}, {totals} FROM ({rows}) AS used GROUP BY {groups}
                 HAVING sum(priced_requests) > 0 OR sum(unpriced_requests) > 0"""),
        workspace=context.workspace,
        grain=grain,
        **dict(zip(("spans", "lengths", "lows", "highs"), map(list, zip(*runs, strict=True)), strict=True)),
        **{name: printable(value) for name, value in where.items()},
    )


async def days_in(context: Context, span: Span, zone: ZoneInfo) -> dict[date, Span]:
    """The zone's days that may have any usage, in order, each as far as it lies in the span."""
    start, end = span
    statement = text(f"""SELECT DISTINCT start FROM period_usage
                         WHERE (workspace, grain, minutes) = (:workspace, 0, {_DAY})
                         AND start > CAST(:start AS bigint) - {_DAY} AND start < :end""")
    used = await context.rows(statement, workspace=context.workspace, start=start, end=end)
    days = {
        moment_of(minute).astimezone(zone).date()
        for (first,) in used
        for minute in (first, first + 720, first + _DAY - 1)
    }

    def midnight(day: date) -> int:
        return minute_of(datetime.combine(day, time(), zone))

    return {day: (max(midnight(day), start), min(midnight(day + timedelta(1)), end)) for day in sorted(days)}
