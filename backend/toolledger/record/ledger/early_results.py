"""Storing the history that a working set could not place, and handing it to the call that turns up for it."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from uuid import UUID

import msgspec
from asyncpg import Record

from toolledger.common.ids import first_id_at
from toolledger.common.principal import Principal, Role
from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.keys import id_key
from toolledger.record.ledger.report import Entry, ScreenedSighting
from toolledger.record.ledger.stored_sightings import StoredSighting
from toolledger.record.ledger.working_set import WorkingSet
from toolledger.rules.scanning import Finding
from toolledger.store.bodies import Body
from toolledger.store.database import Connection, Database
from toolledger.store.packing import unpacked
from toolledger.store.tables.early_results import EarlyResultRow

EARLY_RESULT_LIFETIME = timedelta(hours=24)

_WAITING = """SELECT sighting, body FROM early_results
              WHERE (workspace, user_name) = ($1, $2) AND delivery = ANY($3) ORDER BY delivery"""

_encode = msgspec.msgpack.Encoder(uuid_format="bytes").encode
_decode = msgspec.msgpack.Decoder(tuple[StoredSighting, list[Finding]]).decode


async def load_early(connection: Connection, working_set: WorkingSet, deliveries: Iterable[bytes]) -> Entry:
    """Put these in the working set, and return them as the report that they would have been."""
    entry = Entry(Principal(working_set.workspace, working_set.user, Role.CLIENT), None)
    for row in await connection.fetch(_WAITING, working_set.workspace, working_set.user, set(deliveries)):
        sighting, findings = _decode(row["sighting"])
        working_set.early[sighting.delivery] = sighting
        entry.sightings.append(ScreenedSighting(sighting, (), findings))
        if row["body"]:
            body = Body(unpacked(row["body"]))
            entry.bodies[body.digest] = body
    entry.weigh()
    return entry


def keep_early(changes: Changes, working_set: WorkingSet, entry: Entry) -> None:
    """Store those of a new report's sightings that wait."""
    for screened in entry.sightings:
        if working_set.early.get((sighting := screened.stored).delivery) is sighting:
            body = entry.bodies.get(sighting.result.digest or b"") if sighting.result else None
            row = {
                "id": sighting.id,
                "id_key": sighting.call_id and id_key(sighting.call_id),
                "match": sighting.match,
                "request_id": sighting.request_id,
                "sighting": _encode((sighting, screened.result_findings)),
                "body": body and body.packed,
            }
            changes.insert(EarlyResultRow, _key(working_set, sighting) | row)


def release_early(changes: Changes, working_set: WorkingSet, loaded: Entry) -> None:
    """Delete those of the loaded sightings that wait no longer."""
    for screened in loaded.sightings:
        if screened.stored.delivery not in working_set.early:
            changes.delete(EarlyResultRow, _key(working_set, screened.stored))


def _key(working_set: WorkingSet, sighting: StoredSighting) -> dict[str, object]:
    return {"workspace": working_set.workspace, "user_name": working_set.user, "delivery": sighting.delivery}


async def early_bodies(connection: Connection, workspace: str, request_ids: Sequence[UUID]) -> list[Record]:
    """Each has a request_id and a packed body."""
    statement = "SELECT request_id, body FROM early_results WHERE workspace = $1 AND request_id = ANY($2)"
    return await connection.fetch(f"{statement} AND body IS NOT NULL", workspace, request_ids)


async def drop_early(connection: Connection, workspace: str, request_ids: Sequence[UUID]) -> None:
    statement = "DELETE FROM early_results WHERE workspace = $1 AND request_id = ANY($2)"
    await connection.execute(statement, workspace, request_ids)


async def drop_unclaimed(database: Database) -> None:
    oldest = first_id_at(datetime.now(UTC) - EARLY_RESULT_LIFETIME)
    async with database.transaction() as connection:
        await connection.execute("DELETE FROM early_results WHERE id < $1", oldest)
