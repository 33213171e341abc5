"""Makes deliveries of what waits in the outbox: one an event, or in a storm one for all."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any
from uuid import UUID

from toolledger.common.ids import first_id_at, new_id, time_of
from toolledger.store import journal
from toolledger.store.database import Connection, Database
from toolledger.store.tables.alerts import DeliveryState, DeliveryType

MAX_SINGLES_A_MINUTE = 10
MAX_LISTED = 100
LONGEST_GATHERING = timedelta(minutes=1)

_MINUTE = timedelta(minutes=1)
_CALM = LONGEST_GATHERING + timedelta(seconds=15)
_STORM_MEMORY = timedelta(minutes=10)

_WAITING = "SELECT DISTINCT workspace, destination FROM alert_outbox"
_OWN = "(workspace, destination) = ($1, $2)"
_TURN = "SELECT pg_advisory_xact_lock(hashtext('toolledger outbox ' || $2), hashtext($1))"
_RECENT = f"SELECT id, type FROM alert_deliveries WHERE {_OWN} AND id >= $3 ORDER BY id"
_COUNT = f"SELECT count(*) FROM alert_outbox WHERE {_OWN}"
_TAKE = f"""WITH taken AS (DELETE FROM alert_outbox WHERE {_OWN} RETURNING event_id)
    SELECT id, count(*) OVER () AS count FROM taken, LATERAL (
        SELECT id, harm FROM alert_events WHERE (workspace, id) = ($1, event_id) LIMIT 1) AS event
    ORDER BY harm DESC, id LIMIT {MAX_LISTED}"""
_ADD = f"""INSERT INTO alert_deliveries
    (workspace, destination, id, type, event_ids, event_count, state, attempts, due_at)
    VALUES ($1, $2, $3, $4, $5, $6, '{DeliveryState.PENDING}', 0, now())"""


async def gather(database: Database) -> None:
    async with database.reader.connect() as reading:
        waiting: Sequence[Any] = (await reading.exec_driver_sql(_WAITING)).all()
    for workspace, destination in waiting:
        async with database.transaction() as connection:
            await connection.execute(_TURN, workspace, destination)
            await _gather(connection, workspace, destination)


async def _gather(connection: Connection, workspace: str, destination: str) -> None:
    now = datetime.now(UTC)
    recent = await connection.fetch(_RECENT, workspace, destination, first_id_at(now - _STORM_MEMORY))
    singles = sum(type == DeliveryType.EVENT and now - time_of(id) < _MINUTE for id, type in recent)
    digests = [time_of(id) for id, type in recent if type == DeliveryType.DIGEST]
    is_storm = singles + await connection.fetchval(_COUNT, workspace, destination) > MAX_SINGLES_A_MINUTE
    if is_storm and digests and now < next_digest_at(digests):
        return
    events = await connection.fetch(_TAKE, workspace, destination)
    ids = [event["id"] for event in events]
    if ids and singles + len(ids) > MAX_SINGLES_A_MINUTE:
        await add_delivery(connection, workspace, destination, DeliveryType.DIGEST, ids, events[0]["count"])
    else:
        for id in ids:
            await add_delivery(connection, workspace, destination, DeliveryType.EVENT, [id], 1)


def next_digest_at(digests: Sequence[datetime]) -> datetime:
    """A short burst is told within seconds, and a long storm once a minute. One that has blown over does not count."""
    in_this_storm = 1
    for earlier, later in pairwise(digests):
        in_this_storm = 1 if later - earlier > _CALM else in_this_storm + 1
    return digests[-1] + min(timedelta(seconds=2 ** min(in_this_storm, 10)), LONGEST_GATHERING)


async def add_delivery(
    connection: Connection,
    workspace: str,
    destination: str,
    type: DeliveryType,
    event_ids: Sequence[UUID] = (),
    event_count: int = 0,
) -> UUID:
    id = new_id(datetime.now(UTC))
    await journal.insert(connection, "alert_deliveries", _ADD, workspace, destination, id, type, event_ids, event_count)
    return id
