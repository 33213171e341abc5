"""Where a workspace's alerts go, and how each delivery went."""

from datetime import datetime
from enum import Enum
from typing import Annotated, Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, inspect
from sqlmodel import col
from strawberry import enum_value

from toolledger.api.alerts.events import AlertEvent, events_of, select_events
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column, derived, row_id, row_time
from toolledger.api.graph.loading import among, rows_by_key
from toolledger.api.graph.paging import After, Connection, First, page
from toolledger.auth import require
from toolledger.common.errors import NotFound
from toolledger.common.principal import Role
from toolledger.config.alerts import AlertSettings
from toolledger.record.followers.alerts.gathering import add_delivery
from toolledger.store import audit
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.alerts import AlertEventRow, DeliveryRow, DeliveryType

_ID, _DESTINATION = col(DeliveryRow.id), col(DeliveryRow.destination)


@strawberry.enum(description="Where a delivery stands.")
class DeliveryState(Enum):
    PENDING = enum_value("pending", description="It is being sent, or waits for its next attempt.")
    SENT = enum_value("sent", description="The receiver took it.")
    FAILED = enum_value("failed", description="It was given up. A test is given up after one attempt.")
    DROPPED = enum_value("dropped", description="What it told of was erased or withdrawn before it got through.")


@strawberry.type(description="One message to one destination.")
class AlertDelivery:
    row: strawberry.Private[DeliveryRow]

    destination: str = column("The destination's name.")
    type: str = column("event, digest or test.")
    event_count: int = column("How many events it tells of.")
    state: DeliveryState = column("Where it stands.")
    attempts: int = column("How often it was tried.")
    attempted_at: datetime | None = column("When it was last tried.")
    next_attempt_at: datetime | None = column("Null unless it is pending.", "due_at")
    answer: str | None = column("How the last attempt ended, such as `503 Service Unavailable`.")

    id = row_id("The delivery's id. Every attempt has `msg_` and its hex digits as `webhook-id`.")
    created_at = row_time("When it was made up.")

    @strawberry.field(description="The worst of its events; null for a test, or if that has been erased.")
    async def event(self, info: Info) -> AlertEvent | None:
        return await info.context.load(_event_by_id, next(iter(self.row.event_ids), None))


@strawberry.type(description="One `[[alerts]]` of the config file. Its address is a credential, and is never shown.")
class AlertDestination:
    row: strawberry.Private[AlertSettings]

    name: str = column("Its `name`, or else the variable that holds its address.", "destination")
    format: str = column("webhook or slack.")

    @derived("The kinds of event that it gets.")
    def on(self) -> list[str]:
        return list(self.row.on)

    @strawberry.field(description="Its newest delivery from this workspace.")
    async def last_delivery(self, info: Info) -> AlertDelivery | None:
        rows = await info.context.load(_last_by_destination, self.row.destination)
        return AlertDelivery(row=rows[0]) if rows else None


@strawberry.type
class DeliveryQueries:
    @strawberry.field(description="Admins only. Where this workspace's alerts go.")
    def alert_destinations(self, info: Info) -> list[AlertDestination]:
        return [AlertDestination(row=settings) for settings in _destinations(info.context)]

    @strawberry.field(description="Admins only. The last 30 days' deliveries, newest first.")
    async def alert_deliveries(
        self,
        info: Info,
        state: Annotated[DeliveryState | None, strawberry.argument(description="Only those that stand so.")] = None,
        first: First = None,
        after: After = None,
    ) -> Connection[AlertDelivery]:
        require(info.context.viewer, Role.ADMIN)
        deliveries = _select_deliveries(info.context.workspace)
        if state is not None:
            deliveries = deliveries.where(col(DeliveryRow.state) == str(state.value))
        return await page(info.context, deliveries, AlertDelivery, first, after)


@strawberry.type
class AlertMutations:
    @strawberry.mutation(description="Admins only. Puts a test in the outbox; `alertDeliveries` shows how it went.")
    async def send_test_alert(
        self, info: Info, destination: Annotated[str, strawberry.argument(description="A destination's name.")]
    ) -> AlertDelivery:
        context = info.context
        if destination not in (settings.destination for settings in _destinations(context)):
            raise NotFound("no `[[alerts]]` of this workspace has that name")
        async with context.services.database.transaction() as connection:
            id = await add_delivery(connection, context.workspace, destination, DeliveryType.TEST)
            await audit.record(connection, context.workspace, context.viewer.user, "alert.tested", destination)
        [row] = await context.rows(_select_deliveries(context.workspace).where(col(DeliveryRow.id) == id))
        return AlertDelivery(row=row)


def _destinations(context: Context) -> list[AlertSettings]:
    require(context.viewer, Role.ADMIN)
    return [settings for settings in context.services.config.alerts if settings.serves(context.workspace)]


def _select_deliveries(workspace: str) -> AnySelect:
    return Select(*inspect(DeliveryRow).columns).where(col(DeliveryRow.workspace) == workspace)


async def _last_by_destination(context: Context, names: list[str]) -> dict[str, list[Any]]:
    last = _select_deliveries(context.workspace).order_by(_ID.desc()).limit(1)
    return await rows_by_key(context, names, [_DESTINATION], lambda name: last.where(name == _DESTINATION))


async def _event_by_id(context: Context, ids: list[UUID]) -> dict[UUID, AlertEvent]:
    rows = await context.rows(select_events(context.workspace).where(among(col(AlertEventRow.id), ids)))
    return await events_of(context, rows)
