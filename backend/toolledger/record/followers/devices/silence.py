"""Noticing that a device has fallen silent. Only time in which it could be expected, and heard, counts against it."""

from datetime import datetime, time, timedelta

from toolledger.common import clock
from toolledger.common.ids import EPOCH, new_id
from toolledger.common.sightings import Vantage
from toolledger.record.followers.devices import FOLLOWER
from toolledger.record.followers.devices.device import Device
from toolledger.record.followers.devices.saving import end_silence, load_devices, save_devices
from toolledger.record.followers.following import take_turn
from toolledger.record.ledger.changes import THIS_CHANGE
from toolledger.record.ledger.revision import workspaces_in
from toolledger.rules.review import SILENT_WORKING_DAYS
from toolledger.store import journal
from toolledger.store.database import Connection, Database

PAUSE = timedelta(minutes=15)

_DAY = timedelta(days=1)
_SATURDAY = 5
# The same installation under a new name; or any machine of the user, where this one's name is not known.
_IS_SUCCEEDED = """EXISTS (SELECT FROM devices AS later
    WHERE (later.workspace, later.user_name) = ($1, devices.user_name) AND later.reported_at > devices.reported_at
    AND (later.installation = devices.installation OR (devices.machine IS NULL AND later.hooks_since IS NOT NULL)))"""
_QUEUE = f"INSERT INTO review_queue SELECT $1, {THIS_CHANGE}, $2"


class Watch:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._last_run: datetime | None = None

    async def run(self) -> None:
        """A longer wait than usual means that the server was away or asleep."""
        now, since = clock.now(), self._last_run
        self._last_run = now
        if since:
            for workspace in await workspaces_in(self._database, "devices"):
                await count_silence(self._database, workspace, max(since, now - 2 * PAUSE), now)


async def count_silence(database: Database, workspace: str, since: datetime, until: datetime) -> None:
    """For a stretch of time in which a server listened."""
    async with database.transaction() as connection:
        await take_turn(connection, FOLLOWER, workspace)
        watched = await load_devices(connection, f"workspace = $1 AND is_watched AND NOT {_IS_SUCCEEDED}", workspace)
        for device in watched:
            device.quiet_for += working_time(max(since, device.reported_at or since), until)
            if device.quiet_for >= SILENT_WORKING_DAYS * _DAY:
                await _begin_silence(connection, workspace, device, until)
        renamed = await load_devices(connection, f"workspace = $1 AND state = 'silent' AND {_IS_SUCCEEDED}", workspace)
        for device in renamed:
            await end_silence(connection, workspace, device, until)
        await save_devices(connection, workspace, [*watched, *renamed])


def working_time(since: datetime, until: datetime) -> timedelta:
    """Without Saturdays and Sundays. Both are in UTC."""
    total = timedelta(0)
    while since < until:
        end = min(until, datetime.combine(since.date() + _DAY, time(), since.tzinfo))
        total += end - since if since.weekday() < _SATURDAY else timedelta(0)
        since = end
    return total


async def _begin_silence(connection: Connection, workspace: str, device: Device, at: datetime) -> None:
    last = max(device.clients, key=lambda client: client.vantages.get(Vantage.HOOK, EPOCH))
    device.silence_id = new_id(at)
    row = {"workspace": workspace, "id": device.silence_id, "client": last.name}
    row |= {name: getattr(device, name) for name in ("user_name", "machine", "reported_at")}
    with journal.because(journal.Reason.DERIVED):
        await journal.insert_rows(connection, "silences", [row])
    await connection.execute(_QUEUE, workspace, device.silence_id)
