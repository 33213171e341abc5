"""Follows the calls' feed, as a call's row knows the machine and the client even where one vantage point does not."""

from functools import partial

from toolledger.common.ids import time_of
from toolledger.record.followers.devices import FOLLOWER
from toolledger.record.followers.devices.saving import apply_notes
from toolledger.record.followers.following import Follower
from toolledger.record.ledger.joined_call import vantages_in
from toolledger.record.ledger.screening import Screen
from toolledger.store.database import Connection
from toolledger.store.feed import HORIZON, Place
from toolledger.web.device_notes import DeviceNote
from toolledger.web.feature import Job
from toolledger.web.services import Services

PAUSE_SECONDS = 3
BATCH = 5_000

_LATEST = f"""WITH changed AS (
        SELECT change, id, user_name, machine, client, slots FROM tool_calls
        WHERE workspace = $1 AND change >= $2 AND (change, id) > ($2, $3) AND change < {HORIZON.name}
        ORDER BY change, id LIMIT {BATCH})
    SELECT * FROM (SELECT change, id FROM changed ORDER BY change DESC, id DESC LIMIT 1) AS reached, (
        SELECT DISTINCT ON (user_name, machine, client, slots) user_name, machine, client, slots, id AS latest
        FROM changed ORDER BY user_name, machine, client, slots, id DESC) AS reporters"""


def devices_job(services: Services) -> Job:
    follower = Follower(FOLLOWER, partial(_step, services.ledger.screen), ("tool_calls",))
    return Job(FOLLOWER, PAUSE_SECONDS, partial(follower.catch_up, services.database))


async def _step(screen: Screen, connection: Connection, workspace: str, after: Place) -> Place:
    if not (rows := await connection.fetch(_LATEST, workspace, *after)):
        return after
    notes = [
        DeviceNote(user=user, machine=machine, client=client, vantage=vantage, at=time_of(latest))
        for _, _, user, machine, client, slots, latest in rows
        for vantage in vantages_in(slots)
    ]
    await apply_notes(connection, screen, workspace, notes)
    return Place(rows[0]["change"], rows[0]["id"])
