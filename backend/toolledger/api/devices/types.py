"""A device, and its clients."""

from datetime import datetime
from enum import Enum
from typing import Any

import strawberry
from strawberry import enum_value

from toolledger.api.graph.enums import Vantage
from toolledger.api.graph.fields import column, derived, row_id
from toolledger.record.followers.devices.device import Client, read_clients
from toolledger.rules.clients import CLIENTS
from toolledger.rules.review import SILENT_WORKING_DAYS
from toolledger.store.tables.devices import SilenceRow


@strawberry.enum(description="Where a device stands.")
class DeviceState(Enum):
    ACTIVE = enum_value("active", description="It reported within the last day.")
    IDLE = enum_value("idle", description="It has not, and is not missed.")
    SILENT = enum_value("silent", description=f"It used to report, and has not for {SILENT_WORKING_DAYS} working days.")
    WAITING = enum_value("waiting", description="It is connected, and no client has reported from it yet.")
    DISCONNECTED = enum_value("disconnected", description="`toolledger disconnect` was run for all of its clients.")
    IMPORTED = enum_value("imported", description="Only imported history tells of it.")


@strawberry.type(description="A vantage point that has seen a client.")
class DeviceVantage:
    vantage: Vantage = strawberry.field(description="The vantage point.")
    last_seen_at: datetime = strawberry.field(description="The time of the latest thing that it saw.")


@strawberry.type(description="One client on one device.")
class DeviceClient:
    row: strawberry.Private[Client]

    name: str | None = column("Such as claude-code or codex; null where it is not known.")
    version: str | None = column("As its requests, hooks or transcript last gave it; null if none did.")
    last_reported_at: datetime | None = column("Null if it never has. Imports do not count.", "reported_at")

    @derived("Whether it is a client that `toolledger connect` can give hooks.")
    def can_have_hooks(self) -> bool:
        return self.row.name in CLIENTS

    @derived("When `toolledger disconnect` was run for it; null unless it has stayed so.")
    def disconnected_at(self) -> datetime | None:
        return self.row.set_up_at if self.row.is_disconnected else None

    @derived("Those that have seen it.")
    def vantages(self) -> list[DeviceVantage]:
        seen = {vantage.name: at for vantage, at in self.row.vantages.items()}
        return [DeviceVantage(vantage=one, last_seen_at=seen[one.name]) for one in Vantage if one.name in seen]


@strawberry.type(description="A device's spool, as the device last told of it.")
class DeviceSpool:
    row: strawberry.Private[Any]

    waiting: int = column("Reports that waited for the server.")
    lost: int | None = column("Reports that were ever given up: the spool was full, or the server refused them.")
    told_at: datetime = column("When it said so. It can say nothing while it cannot reach the server.")


@strawberry.type(description="One user on one machine.")
class Device:
    row: strawberry.Private[Any]

    user: str = column("Whose token it reports with.", "user_name")
    machine: str | None = column("Its host name. Null stands for all of the user's reports that name none.")
    state: DeviceState = column("Where it stands.")
    version: str | None = column("That of toolledger on it; null if it has not said.")
    last_reported_at: datetime | None = column("To within a minute. Imports do not count.", "reported_at")

    id = row_id("The device's id.")

    @derived("Null if it has never told.")
    def spool(self) -> DeviceSpool | None:
        return None if self.row.waiting is None else DeviceSpool(row=self.row)

    @derived("The most recent first.")
    def clients(self) -> list[DeviceClient]:
        return [DeviceClient(row=client) for client in read_clients(self.row.clients)]


@strawberry.type(description="A time in which a device did not report.")
class Silence:
    row: strawberry.Private[SilenceRow]

    machine: str | None = column("Null where its reports named none.")
    last_reported_at: datetime = column("Its last report before.", "reported_at")
    ended_at: datetime | None = column("When it reported again; null if it has not.")
