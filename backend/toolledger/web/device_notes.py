"""What requests say of the devices that sent them. A request only notes it in memory, and a task saves it."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from cachetools import LRUCache
from msgspec import Meta, Struct, field

from toolledger.common.principal import Principal
from toolledger.common.sightings import Vantage
from toolledger.rules.clients.places import MAX_PLACE_CHARACTERS
from toolledger.rules.clients.versions import Version

PRECISION = timedelta(minutes=1)
MAX_NOTES = 10_000

_Count = Annotated[int, Meta(ge=0, lt=2**31)]
_Clients = Annotated[tuple[str, ...], Meta(max_length=100)]


class DeviceStatus(Struct, frozen=True):
    """As `laptop.spool.device` tells it."""

    machine: Annotated[str, Meta(min_length=1, max_length=MAX_PLACE_CHARACTERS)]
    version: Version | None = None
    waiting: _Count | None = None
    lost: _Count | None = None
    installation: Annotated[int, Meta(ge=0, le=2**63 - 1)] | None = None
    """It stays the same when the machine is renamed, as some are by each network that they join."""
    connected: _Clients = ()
    disconnected: _Clients = ()


class DeviceNote(Struct, kw_only=True):
    user: str
    at: datetime
    machine: str | None = None
    client: str | None = None
    vantage: Vantage | None = None
    client_version: str | None = None
    status: DeviceStatus | None = None
    session_id: str | None = None
    """Its first place gives `session_began`, and the machine where the request named none."""
    session_began: datetime | None = None
    noted_at: datetime = field(default_factory=lambda: datetime.now(UTC))


_Key = tuple[Principal, str | None, str | None, Vantage | None]


class DeviceNotes:
    def __init__(self) -> None:
        self._latest: LRUCache[_Key, DeviceNote] = LRUCache(MAX_NOTES)
        self._unsaved: dict[_Key, DeviceNote] = {}

    def add(self, principal: Principal, note: DeviceNote) -> None:
        """One that says nothing new counts only after `PRECISION`."""
        key = principal, note.machine, note.client, note.vantage
        if latest := self._latest.get(key):
            is_same = (latest.status, latest.client_version) == (note.status, note.client_version)
            if note.at < latest.at + (PRECISION if is_same else timedelta(0)):
                return
        if len(self._unsaved) < MAX_NOTES:
            self._latest[key] = self._unsaved[key] = note

    def take(self) -> dict[str, list[DeviceNote]]:
        """By workspace."""
        taken: dict[str, list[DeviceNote]] = {}
        while self._unsaved:
            (principal, *_), note = self._unsaved.popitem()
            taken.setdefault(principal.workspace, []).append(note)
        return taken
