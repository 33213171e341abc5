"""What is known of one device, and how a note changes that. Pure, and notes may come in any order."""

from datetime import datetime, timedelta
from uuid import UUID

import msgspec
from msgspec import Struct

from toolledger.common.hashing import hash_of
from toolledger.common.ids import EPOCH
from toolledger.common.sightings import Vantage
from toolledger.rules.clients import CLIENTS
from toolledger.store.tables.devices import DeviceState
from toolledger.web.device_notes import DeviceNote, DeviceStatus

MAX_CLIENTS = 50
WATCHED_AFTER = timedelta(days=1)
"""A machine that reports for less, such as a build's container, is not missed."""


class Client(Struct, omit_defaults=True):
    name: str | None
    version: str | None = None
    version_at: datetime = EPOCH
    vantages: dict[Vantage, datetime] = {}
    """When each last reported."""
    set_up_at: datetime = EPOCH
    """When it was last connected or disconnected."""
    is_disconnected: bool = False

    @property
    def reported_at(self) -> datetime | None:
        """An import tells of the past, and says nothing of whether the client reports."""
        return max((at for vantage, at in self.vantages.items() if vantage is not Vantage.TRANSCRIPT), default=None)

    @property
    def seen_at(self) -> datetime:
        return max(self.version_at, self.set_up_at, *self.vantages.values())

    @property
    def should_report(self) -> bool:
        return not self.is_disconnected and (Vantage.HOOK in self.vantages or self.set_up_at > EPOCH)

    def set_up(self, at: datetime, *, is_disconnected: bool) -> None:
        if at > self.set_up_at:
            self.set_up_at, self.is_disconnected = at, is_disconnected


read_clients = msgspec.json.Decoder(list[Client]).decode


def device_id(user: str, machine: str | None) -> UUID:
    return UUID(bytes=hash_of("device", user, machine or ""))


class Device(Struct):
    """The fields and properties are the columns of `DeviceRow`."""

    id: UUID
    user_name: str
    machine: str | None
    installation: int | None = None
    version: str | None = None
    waiting: int | None = None
    lost: int | None = None
    told_at: datetime | None = None
    clients: list[Client] = []
    reported_at: datetime | None = None
    hooks_since: datetime | None = None
    quiet_for: timedelta = timedelta(0)
    silence_id: UUID | None = None

    @property
    def seen_at(self) -> datetime:
        return max([self.reported_at or EPOCH, *(client.seen_at for client in self.clients)])

    @property
    def state(self) -> DeviceState:
        should_report = any(client.should_report for client in self.clients)
        if self.silence_id:
            return DeviceState.SILENT
        if not should_report and any(client.is_disconnected for client in self.clients):
            return DeviceState.DISCONNECTED
        if any(client.reported_at for client in self.clients):
            return DeviceState.ACTIVE
        return DeviceState.WAITING if self.reported_at else DeviceState.IMPORTED

    @property
    def is_watched(self) -> bool:
        if not (self.hooks_since and self.reported_at) or self.state is not DeviceState.ACTIVE:
            return False
        return self.reported_at - self.hooks_since >= WATCHED_AFTER and any(one.should_report for one in self.clients)

    def take(self, note: DeviceNote) -> None:
        if note.status:
            self._take_status(note.status, note.at)
        if note.vantage or note.client_version:
            client = self._client(note.client)
            if note.client_version and note.at >= client.version_at:
                client.version, client.version_at = note.client_version, note.at
            if note.vantage:
                client.vantages[note.vantage] = max(note.at, client.vantages.get(note.vantage, note.at))
            if note.vantage is Vantage.HOOK:
                self.hooks_since = min(note.at, self.hooks_since or note.at)
                if client.is_disconnected and note.session_began:  # one that began earlier only kept its old settings
                    client.set_up(note.session_began, is_disconnected=False)
        is_live = note.status or note.vantage not in (None, Vantage.TRANSCRIPT)
        if is_live and note.at > (self.reported_at or EPOCH):
            self.reported_at, self.quiet_for = note.at, timedelta(0)
        self.clients = sorted(self.clients, key=lambda client: client.seen_at, reverse=True)[:MAX_CLIENTS]

    def _take_status(self, status: DeviceStatus, at: datetime) -> None:
        if at >= (self.told_at or EPOCH):
            self.version, self.waiting, self.lost, self.told_at = status.version, status.waiting, status.lost, at
            self.installation = status.installation
        for name in CLIENTS.keys() & status.connected:
            self._client(name).set_up(at, is_disconnected=False)
        for client in self.clients:
            if client.name in status.disconnected and (client.should_report or client.reported_at):
                client.set_up(at, is_disconnected=True)

    def _client(self, name: str | None) -> Client:
        if (client := next((client for client in self.clients if client.name == name), None)) is None:
            self.clients.append(client := Client(name))
        return client

    def yield_to(self, named: "Device") -> None:
        """For a user's unknown machine. A call's first report may name no machine or client where the next does."""
        for own in self.clients:
            for other in (other for other in named.clients if own.name in (None, other.name)):
                own.vantages = {
                    vantage: at for vantage, at in own.vantages.items() if at > other.vantages.get(vantage, EPOCH)
                }
        self.clients = [client for client in self.clients if client.vantages]
