"""Writing notes into the devices' rows. Each function takes the follower's turn, or is called within it."""

from collections.abc import Iterable, Sequence
from datetime import datetime

import msgspec
from msgspec.structs import asdict, replace

from toolledger.common.ids import conversation_id, first_id_at, time_of
from toolledger.common.principal import Principal, Role
from toolledger.record.followers.devices import FOLLOWER
from toolledger.record.followers.devices.device import Device, device_id, read_clients
from toolledger.record.followers.following import take_turn
from toolledger.record.followers.review.decisions import record_decision
from toolledger.record.ledger.screening import Screen
from toolledger.record.ledger.session_places import FirstPlace, FirstPlaces, load_places
from toolledger.rules.review import Status
from toolledger.store import journal
from toolledger.store.database import Connection
from toolledger.store.tables.devices import DeviceRow
from toolledger.web.device_notes import DeviceNote
from toolledger.web.services import Services

_BY_IDS = "workspace = $1 AND id = ANY($2)"
_DERIVED = ("seen_at", "state", "is_watched")
_SAVE = (
    "INSERT INTO devices SELECT * FROM unnest($1::devices[]) ON CONFLICT (workspace, id) DO UPDATE SET "
    + ", ".join(
        f"{name} = excluded.{name}" for name in DeviceRow.model_fields if name not in ("workspace", "id", "user_name")
    )
)
_LAST_ERASURE = """SELECT id FROM audit_events WHERE workspace = $1 AND id >= $2 AND action = 'erasure'
    ORDER BY id DESC LIMIT 1"""
_OPEN_ITEMS = """SELECT item.id FROM review_occurrences AS own
    JOIN review_items AS item ON (item.workspace, item.id) = ($1, own.item_id)
    WHERE (own.workspace, own.evidence_id) = ($1, $2) AND item.status = 'open'"""


async def save_notes(services: Services, workspace: str, notes: Sequence[DeviceNote]) -> None:
    async with services.database.transaction() as connection:
        await take_turn(connection, FOLLOWER, workspace)
        # One that waited through an erasure could bring its user back.
        erasure = await connection.fetchval(_LAST_ERASURE, workspace, first_id_at(min(note.noted_at for note in notes)))
        notes = [note for note in notes if not erasure or note.noted_at > time_of(erasure)]
        await apply_notes(connection, services.ledger.screen, workspace, notes)


async def save_waiting_notes(services: Services) -> None:
    """Those that cannot be saved are not kept, as each device's next request brings newer ones."""
    for workspace, notes in services.device_notes.take().items():
        await save_notes(services, workspace, notes)


async def apply_notes(connection: Connection, screen: Screen, workspace: str, notes: Sequence[DeviceNote]) -> None:
    places: FirstPlaces = {}
    sessions = [note.session_id and screen.labels(note.session_id)[note.session_id] for note in notes]
    ids = [conversation_id(note.user, name) if name else None for note, name in zip(notes, sessions, strict=True)]
    await load_places(connection, [(workspace, places, ids)])
    notes = [_screened(screen, note, places[id] if id else None) for note, id in zip(notes, ids, strict=True)]
    wanted = {(note.user, machine) for note in notes for machine in (note.machine, None)}
    stored = await load_devices(connection, _BY_IDS, workspace, [device_id(*key) for key in wanted])
    devices = {key: Device(device_id(*key), *key) for key in wanted}
    devices |= {(device.user_name, device.machine): device for device in stored}
    silent_since = {device.id: device.reported_at for device in stored if device.silence_id}
    for note in sorted(notes, key=lambda note: note.at):
        devices[note.user, note.machine].take(note)
    for (user, machine), device in devices.items():
        if machine:
            devices[user, None].yield_to(device)
    for device in devices.values():
        if device.silence_id and (device.reported_at != silent_since[device.id] or not device.clients):
            await end_silence(connection, workspace, device, max(note.at for note in notes))
    kept = {device.id: device for device in devices.values() if device.machine or device.clients}
    await save_devices(connection, workspace, kept.values())
    if emptied := [device.id for device in stored if device.id not in kept]:
        await connection.execute(f"DELETE FROM devices WHERE {_BY_IDS}", workspace, emptied)


def _screened(screen: Screen, note: DeviceNote, first: FirstPlace | None) -> DeviceNote:
    """Those from stored rows too: a rescan may not have reached them."""
    machine, status = note.machine or (first.place.machine if first else None), note.status
    label = screen.labels(machine, note.client, note.client_version, status.version if status else None)
    return replace(
        note,
        machine=label[machine],
        client=label[note.client],
        client_version=label[note.client_version],
        status=status and replace(status, version=label[status.version]),
        session_began=first.at if first else None,
    )


async def load_devices(connection: Connection, where: str, *arguments: object) -> list[Device]:
    rows = await connection.fetch(
        f"SELECT {', '.join(Device.__struct_fields__)} FROM devices WHERE {where}", *arguments
    )
    return [replace(Device(*row), clients=read_clients(row["clients"])) for row in rows]


async def save_devices(connection: Connection, workspace: str, devices: Iterable[Device]) -> None:
    rows = [
        asdict(device)
        | {name: getattr(device, name) for name in _DERIVED}
        | {"workspace": workspace, "clients": msgspec.json.encode(device.clients)}
        for device in devices
    ]
    await connection.execute(_SAVE, rows)


async def end_silence(connection: Connection, workspace: str, device: Device, at: datetime) -> None:
    """Its item is resolved rather than withdrawn, so that the gap stays on record."""
    with journal.because(journal.Reason.DERIVED):
        await journal.update(connection, "silences", "ended_at = $3", _BY_IDS, workspace, [device.silence_id], at)
        if items := [id for (id,) in await connection.fetch(_OPEN_ITEMS, workspace, device.silence_id)]:
            server = Principal(workspace, "toolledger", Role.REVIEWER)
            await record_decision(connection, server, items, Status.RESOLVED, "It has reported again.")
    device.silence_id = None
