"""Sums over a time range, read from the few stored periods that it is made of. Times are minutes since 1970."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from sqlalchemy import ARRAY, BigInteger, Select, SmallInteger, Uuid, case, cast, func, literal, select, true

from toolledger.api.analysis.counts import or_zero
from toolledger.api.graph.paging import TimeRange
from toolledger.common.ids import EPOCH, first_id_at
from toolledger.common.jsondoc import printable
from toolledger.record.followers.rollup.sql import PERIOD_MINUTES
from toolledger.store.tables.rollups import period_facts

_MINUTE = timedelta(minutes=1)
END_OF_TIME = (datetime(9000, 1, 1, tzinfo=UTC) - EPOCH) // _MINUTE


def _within_reach(moment: datetime) -> datetime:
    """Ids hold no earlier time, and a later one could overflow in another zone."""
    return min(max(moment, EPOCH), moment_of(END_OF_TIME))


def minute_of(moment: datetime, *, up: bool = False) -> int:
    minutes, rest = divmod(_within_reach(moment) - EPOCH, _MINUTE)
    return minutes + bool(up and rest)


def moment_of(minute: int) -> datetime:
    return EPOCH + minute * _MINUTE


class Minutes(NamedTuple):
    """A filter's time range, widened to whole minutes. An open end is None."""

    start: int | None
    end: int | None

    @staticmethod
    def of(during: TimeRange) -> "Minutes":
        since, until = during.since, during.until
        return Minutes(minute_of(since) if since else None, minute_of(until, up=True) if until else None)

    @property
    def edges(self) -> list[int]:
        return [self.start or 0, END_OF_TIME if self.end is None else self.end]

    def hold(self, column: Any, value_at: Callable[[int], Any]) -> Iterator[Any]:
        if self.start is not None:
            yield column >= value_at(self.start)
        if self.end is not None:
            yield column < value_at(self.end)

    def hold_slice(self, column: Any) -> Iterator[Any]:
        return self.hold(column, int)

    def hold_id(self, column: Any) -> Iterator[Any]:
        return self.hold(column, lambda minute: first_id_at(moment_of(minute)))


def runs_in(start: int, end: int, lengths: Sequence[int] = PERIOD_MINUTES) -> Iterator[tuple[int, int, int]]:
    """Cover the range with the longest periods that fit: (their length, the first one's start, the last one's end)."""
    if start >= end:
        return
    *shorter, length = lengths
    low, high = -(-start // length) * length, end // length * length
    if low < high:
        yield length, low, high
        yield from runs_in(start, low, shorter or lengths)
        yield from runs_in(high, end, shorter or lengths)
    else:
        yield from runs_in(start, end, shorter)


def sums(
    workspace: str,
    subject: str,
    edges: Sequence[int],
    counts: Iterable[str],
    *,
    user: str | None = None,
    project: str | None = None,
) -> Select[Any]:
    """For each range between two edges and each name with anything in it: its `bucket`, `key`, `name` and `counts`."""
    runs = [(bucket, *run) for bucket, (start, end) in enumerate(pairwise(edges)) for run in runs_in(start, end)]
    kinds = {"bucket": SmallInteger, "minutes": SmallInteger, "low": BigInteger, "high": BigInteger}
    arrays = (literal([run[place] for run in runs], ARRAY(kind)) for place, kind in enumerate(kinds.values()))
    wanted = func.unnest(*arrays).table_valued(*kinds).render_derived("wanted")
    stored, counts = period_facts.c, list(counts)
    within = [stored.scope == 0]
    if project is not None:
        key, is_minute = func.project_key(printable(project), type_=BigInteger), wanted.c.minutes == 1
        within = [stored.scope == case((is_minute, 0), else_=key), ~is_minute | (stored.project == key)]
    found = (
        select(stored.name, *(stored[name] for name in counts))
        .where(stored.workspace == workspace, stored.subject == subject, stored.user_name == printable(user or ""))
        .where(stored.minutes == wanted.c.minutes, stored.start >= wanted.c.low, stored.start < wanted.c.high)
        .where(*within)
        .offset(0)
        .lateral("found")
    )
    totals = (cast(or_zero(func.sum(found.c[name])), BigInteger).label(name) for name in counts)
    named = wanted.c.bucket, func.name_key(found.c.name, type_=Uuid).label("key"), found.c.name
    return select(*named, *totals).select_from(wanted.join(found, true())).group_by(wanted.c.bucket, found.c.name)
