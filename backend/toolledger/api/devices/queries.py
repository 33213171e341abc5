"""Listing devices, and the users who have none."""

from datetime import timedelta
from typing import Annotated, Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, case, exists, func, inspect, literal, tuple_
from sqlmodel import col

from toolledger.api.devices.types import Device, DeviceState, Silence
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import optional
from toolledger.api.graph.loading import among
from toolledger.api.graph.paging import MAX_PAGE, After, Connection, First, connection, page_size
from toolledger.api.review.cursors import cursor_of, place_in
from toolledger.auth import listing, require
from toolledger.common import clock
from toolledger.common.jsondoc import printable
from toolledger.common.principal import Role
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.access import TokenRow
from toolledger.store.tables.devices import DeviceRow, SilenceRow

IDLE_AFTER = timedelta(days=1)

_OF: Any = inspect(DeviceRow).columns


@strawberry.input(description="Narrows the devices. One must meet every condition that is given.")
class DeviceFilter:
    user: str | None = optional("Whose it is.")
    state: DeviceState | None = optional("Where it stands.")


@strawberry.type
class DeviceQueries:
    @strawberry.field(description="Each user on each machine: silent ones first, and then the most recent.")
    async def devices(
        self,
        info: Info,
        filter: Annotated[DeviceFilter | None, strawberry.argument(description="Which devices.")] = None,
        first: First = None,
        after: After = None,
    ) -> Connection[Device]:
        size, where = page_size(first), filter or DeviceFilter()
        is_idle = (_OF.state == DeviceState.ACTIVE.value) & (_OF.reported_at < clock.now() - IDLE_AFTER)
        state = case((is_idle, DeviceState.IDLE.value), else_=_OF.state).label("state")
        rank = func.num_nonnulls(_OF.silence_id).label("rank"), _OF.seen_at, _OF.id
        devices: AnySelect = Select(*(column for column in _OF if column is not _OF.state), state, rank[0])
        devices = devices.where(_OF.workspace == info.context.workspace)
        if where.user is not None:
            devices = devices.where(_OF.user_name == printable(where.user))
        if where.state is not None:
            devices = devices.where(state == where.state.value)
        if after is not None:
            devices = devices.where(tuple_(*rank) < tuple_(*map(literal, place_in(after))))
        rows = await info.context.rows(devices.order_by(*(column.desc() for column in rank)).limit(size + 1))
        return connection(rows, size, Device, lambda row: cursor_of(row.rank, row.seen_at, row.id))

    @strawberry.field(description=f"Admins only. Up to {MAX_PAGE} users who hold a client's token and never reported.")
    async def users_without_device(self, info: Info) -> list[str]:
        require(info.context.viewer, Role.ADMIN)
        workspace, user = info.context.workspace, col(TokenRow.user_name)
        holders = listing.select_tokens(workspace).where(
            col(TokenRow.role) == Role.CLIENT.value,
            col(TokenRow.revoked_at).is_(None),
            col(TokenRow.expires_at) > func.now(),
            ~exists().where(_OF.workspace == workspace, _OF.user_name == user, _OF.reported_at.is_not(None)),
        )
        rows = await info.context.rows(holders.with_only_columns(user).distinct().order_by(user).limit(MAX_PAGE))
        return [name for (name,) in rows]


async def silence_by_id(context: Context, ids: list[UUID]) -> dict[UUID, Silence]:
    silences: AnySelect = Select(*inspect(SilenceRow).columns).where(col(SilenceRow.workspace) == context.workspace)
    return {row.id: Silence(row=row) for row in await context.rows(silences.where(among(col(SilenceRow.id), ids)))}
