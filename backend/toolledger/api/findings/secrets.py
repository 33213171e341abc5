"""Findings grouped by fingerprint: one secret, and every place where it occurred."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, func, literal, or_
from sqlalchemy.orm import aliased
from sqlmodel import col, select

from toolledger.api.findings.filters import FindingFilter
from toolledger.api.findings.loaders import select_findings
from toolledger.api.findings.repeats import is_a_place
from toolledger.api.findings.types import Finding
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column, derived, row_time
from toolledger.api.graph.loading import rows_by_key
from toolledger.api.graph.paging import After, Connection, First, connection, cursor_id, page_size
from toolledger.common import ids
from toolledger.common.sightings import Vantage
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.findings import FindingRow
from toolledger.store.tables.requests import RequestRow

MAX_COUNTED = 1_000
_FEW_SECRETS = 300
_LAST_ID = UUID(int=2**128 - 1)
_ID, _FINGERPRINT = col(FindingRow.id), col(FindingRow.fingerprint)

_REACHED = "The gateway carried it to or from a model provider, so that provider has had it. Replace it."
_UNANSWERED = (
    "The gateway saw it in a request that no provider answered. A provider may have had it all the same. Replace it."
)
_NOT_SEEN = (
    "The gateway did not see it. That does not mean that it is contained: it was redacted only here, and a client "
    "that talks to its provider directly sends it prompts and results as they are. Replace it."
)


@strawberry.type(description="How far one secret has spread, in the whole workspace.")
class Spread:
    row: strawberry.Private[Any]

    users: list[str] = column(f"Whose tokens recorded it, in its latest {MAX_COUNTED:,} places.")
    reached_provider: bool = column(
        "Whether a provider sent it, or answered a request that held it. False does not mean that it is contained."
    )

    @derived(f"The calls, prompts, replies and requests in which it occurred, counted up to {MAX_COUNTED:,}.")
    def count(self) -> int:
        return min(int(self.row.places), MAX_COUNTED)

    @derived("Whether there are more places than `count`.")
    def count_is_capped(self) -> bool:
        return bool(self.row.places > MAX_COUNTED)

    @derived("When it was first seen.")
    def first_seen_at(self) -> datetime:
        return ids.time_of(self.row.first_id)

    @derived("What `reachedProvider` means for the secret, in plain words.")
    def explanation(self) -> str:
        return _REACHED if self.row.reached_provider else _UNANSWERED if self.row.at_gateway else _NOT_SEEN


@strawberry.type(description="One secret, known only by its fingerprint.")
class Secret:
    row: strawberry.Private[FindingRow]

    fingerprint: str = column("A keyed hash of the secret.")
    rule: str = column("What kind of secret it is.")

    last_seen_at = row_time("When it was last seen, among the findings that the filter matches.")

    @derived("The last place where it was seen, among those that the filter matches.")
    def latest(self) -> Finding:
        return Finding(row=self.row)

    @strawberry.field(
        description="How far it has spread; null if its findings have just been erased.", metadata={"exported": True}
    )
    async def spread(self, info: Info) -> Spread | None:
        rows = await info.context.load(_spread_by_fingerprint, self.row.fingerprint)
        return Spread(row=rows[0]) if rows and rows[0].places else None

    @strawberry.field(
        description="Every place where it occurred, newest first. A call is one place, with its first finding."
    )
    async def places(self, info: Info, first: First = None, after: After = None) -> Connection[Finding]:
        size, before = page_size(first), cursor_id(after)
        key = (self.row.fingerprint, before or _LAST_ID, size + 1)
        return connection(await info.context.load(_places_by_fingerprint, key) or (), size, Finding)


async def _places_by_fingerprint(context: Context, pages: list[Any]) -> dict[Any, list[FindingRow]]:
    def places(fingerprint: Any, before: Any, limit: Any) -> AnySelect:
        earlier = select_findings(context.workspace).where(fingerprint == _FINGERPRINT, before > _ID, is_a_place())
        return earlier.order_by(_ID.desc()).limit(limit)

    return await rows_by_key(context, pages, [_FINGERPRINT, _ID, literal(0)], places)


async def _spread_by_fingerprint(context: Context, fingerprints: list[str]) -> dict[str, list[Any]]:
    def spread(fingerprint: Any) -> AnySelect:
        places = select_findings(context.workspace).where(fingerprint == _FINGERPRINT).correlate_except(FindingRow)
        latest = places.with_only_columns(col(FindingRow.user_name)).where(is_a_place()).order_by(_ID.desc())
        counted = latest.limit(MAX_COUNTED + 1).lateral()
        at_gateway = places.where(col(FindingRow.vantage) == Vantage.GATEWAY)
        carrier = select(RequestRow.first_byte_ms).where(
            RequestRow.workspace == context.workspace, RequestRow.id == FindingRow.request_id
        )
        was_answered = carrier.correlate(FindingRow).scalar_subquery().is_not(None)
        came_from_provider = col(FindingRow.subject).in_(("input", "response"))
        return Select(
            func.count().label("places"),
            func.array_agg(counted.c.user_name.distinct()).label("users"),
            places.with_only_columns(_ID).order_by(_ID).limit(1).scalar_subquery().label("first_id"),
            at_gateway.exists().label("at_gateway"),
            at_gateway.where(or_(came_from_provider, was_answered)).exists().label("reached_provider"),
        ).select_from(counted)

    return await rows_by_key(context, fingerprints, [_FINGERPRINT], spread)


async def latest_of_each_secret(
    context: Context, where: FindingFilter, limit: int, before: UUID | None
) -> Sequence[FindingRow]:
    """Few secrets may each have countless findings, and are looked up one by one. Many soon fill a page in order."""
    matching = select_findings(context.workspace).where(*where.conditions())
    fingerprints = [row[0] for row in await context.rows(_some_fingerprints(context.workspace))]
    if len(fingerprints) <= _FEW_SECRETS:
        last = matching.order_by(_ID.desc()).limit(1)
        found = await rows_by_key(context, fingerprints, [_FINGERPRINT], lambda key: last.where(key == _FINGERPRINT))
        latest = [row for [row] in found.values() if before is None or row.id < before]
        return sorted(latest, key=lambda row: row.id, reverse=True)[:limit]
    later: Any = aliased(FindingRow)
    is_same = (later.workspace == context.workspace, later.fingerprint == _FINGERPRINT)
    a_later = select(later.id).where(*is_same, later.id > _ID, *where.conditions(later)).order_by(later.id).limit(1)
    is_secret = col(FindingRow.scanner) == "secret"
    newest = matching.where(is_secret, (before or _LAST_ID) > _ID, a_later.scalar_subquery().is_(None))
    return await context.rows(newest.order_by(_ID.desc()).limit(limit))


def _some_fingerprints(workspace: str) -> AnySelect:
    least = select(func.min(_FINGERPRINT).label("value")).where(FindingRow.workspace == workspace)
    found = least.cte("found", recursive=True)
    following = least.where(found.c.value < _FINGERPRINT).scalar_subquery()
    found = found.union_all(Select(following).select_from(found).where(found.c.value.is_not(None)))
    return Select(found.c.value).where(found.c.value.is_not(None)).limit(_FEW_SECRETS + 1)
