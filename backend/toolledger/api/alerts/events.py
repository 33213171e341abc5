"""The events that webhooks carry, as a cursor feed and as a subscription. Neither has gaps."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, inspect
from sqlmodel import col, select

from toolledger.api.changes.tail import wakings
from toolledger.api.graph.budget import Budget
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column
from toolledger.api.graph.paging import DEFAULT_PAGE, First, page_size
from toolledger.api.graph.scalars import id_or_none
from toolledger.api.review.occurrences import evidence_by_id
from toolledger.api.review.types import ReviewItem, item_by_id
from toolledger.record.followers.alerts.events import Alert, alert_of
from toolledger.store.call_rows import AnySelect
from toolledger.store.feed import START, Place, is_past
from toolledger.store.tables.alerts import AlertEventRow
from toolledger.store.tables.feed import ChangeFeedRow

_ORDER = col(AlertEventRow.change), col(AlertEventRow.id)


@strawberry.type(description="Something that someone should hear of. It has the fields of a webhook's `data`.")
class AlertEvent:
    row: strawberry.Private[Alert]

    id: strawberry.ID = column("The event's id.")
    type: str = column("item.opened, item.reopened, item.extended or call.denied.")
    kind: str = column("An item's kind, or denied.")
    subject: str | None = column("A secret's rule, a risk's name or a policy's name.")
    title: str = column("What happened, in a line that holds no user's text.")
    harm: int = column("From 1 to 10; higher is worse.")
    raised_at: datetime = column("When toolledger noticed it.")
    url: str = column("Its page in the console.")
    item_id: strawberry.ID | None = column("Null for a denied call.")
    call_id: strawberry.ID | None = column("Null where the evidence is no call.")
    user: str = column("Whose token recorded the evidence.")
    client: str | None = column("Such as claude-code or codex; null where it is not known.")
    project: str | None = column("Null where it is not known.")
    tool: str | None = column("For a call or a tool's definition.")
    server: str | None = column("That tool's MCP server.")

    @strawberry.field(description="The item as it stands now.")
    async def item(self, info: Info) -> ReviewItem | None:
        return await info.context.load(item_by_id, id_or_none(self.row.item_id or ""))


@strawberry.type(description="One stretch of the events, oldest first.")
class AlertEvents:
    events: list[AlertEvent] = strawberry.field(description="Those after `after`.")
    cursor: str = strawberry.field(description="Pass it as `after` next time, also where `events` is empty.")
    has_more: bool = strawberry.field(description="Whether more are waiting.")


@strawberry.type
class AlertQueries:
    @strawberry.field(description="Every event, whether or not an `[[alerts]]` destination wants it.")
    async def alert_events(
        self,
        info: Info,
        after: Annotated[str | None, strawberry.argument(description="The last `cursor`; null for the start.")] = None,
        first: First = None,
    ) -> AlertEvents:
        lineage = await _lineage(info.context)
        place = START if after is None else Place.of_cursor(after, lineage)
        return await _stretch(info.context, lineage, place, page_size(first))


@strawberry.type
class AlertSubscriptions:
    @strawberry.subscription(description="`alertEvents` as they are raised. The first stretch comes at once.")
    async def alert_events_raised(
        self,
        info: Info,
        after: Annotated[str | None, strawberry.argument(description="The last `cursor`; null for now.")] = None,
    ) -> AsyncGenerator[AlertEvents, None]:
        context, lineage = info.context, await _lineage(info.context)
        place = await _end(context) if after is None else Place.of_cursor(after, lineage)
        yield (stretch := await _stretch(context, lineage, place, DEFAULT_PAGE))
        async with aclosing(wakings(context)) as changes:
            async for _ in changes:
                has_more = True
                while has_more:
                    context.budget = Budget()
                    stretch = await _stretch(context, lineage, Place.of_cursor(stretch.cursor, lineage), DEFAULT_PAGE)
                    has_more = stretch.has_more
                    if stretch.events:
                        yield stretch


def select_events(workspace: str) -> AnySelect:
    return Select(*inspect(AlertEventRow).columns).where(col(AlertEventRow.workspace) == workspace)


async def events_of(context: Context, rows: Sequence[Any]) -> dict[UUID, AlertEvent]:
    """In the order of the rows, without those whose evidence has just been erased."""
    evidence = await evidence_by_id(context, [row.evidence_id for row in rows]) if rows else {}
    return {
        row.id: AlertEvent(row=alert_of(row, evidence[row.evidence_id], context.services.public_url))
        for row in rows
        if row.evidence_id in evidence
    }


async def _stretch(context: Context, lineage: UUID, after: Place, size: int) -> AlertEvents:
    later = select_events(context.workspace).where(is_past(AlertEventRow, after))
    rows = await context.rows(later.order_by(*_ORDER).limit(size + 1))
    shown = rows[:size]
    end = Place(shown[-1].change, shown[-1].id) if shown else after
    events = list((await events_of(context, shown)).values())
    return AlertEvents(events=events, cursor=end.cursor(lineage), has_more=len(rows) > size)


async def _lineage(context: Context) -> UUID:
    lineage: UUID = (await context.rows(select(ChangeFeedRow.lineage)))[0][0]
    return lineage


async def _end(context: Context) -> Place:
    last = await context.rows(select_events(context.workspace).order_by(*(key.desc() for key in _ORDER)).limit(1))
    return Place(last[0].change, last[0].id) if last else START
