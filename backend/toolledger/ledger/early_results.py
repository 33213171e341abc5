"""Storing the history that a book could not place, and handing it to the call that turns up for it."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from uuid import UUID

import msgspec
from asyncpg import Record

from toolledger.ids import first_id_at
from toolledger.ledger.book import Book
from toolledger.ledger.changes import Changes
from toolledger.ledger.keys import id_key
from toolledger.ledger.marks import Mark
from toolledger.ledger.report import Entry, ScreenedSighting
from toolledger.principal import Principal, Role
from toolledger.scanning import Finding
from toolledger.store.bodies import Body, unpacked
from toolledger.store.database import Connection, Database
from toolledger.store.tables.early_results import EarlyResultRow

EARLY_RESULT_LIFETIME = timedelta(hours=24)

_WAITING = """SELECT sighting, body FROM early_results
              WHERE (workspace, user_name) = ($1, $2) AND delivery = ANY($3) ORDER BY delivery"""

_encode = msgspec.msgpack.Encoder(uuid_format="bytes").encode
_decode = msgspec.msgpack.Decoder(tuple[Mark, list[Finding]]).decode


async def load_early(connection: Connection, book: Book, deliveries: Iterable[bytes]) -> Entry:
    """Put these in the book, and return them as the report that they would have been."""
    entry = Entry(Principal(book.workspace, book.user, Role.CLIENT), None)
    for row in await connection.fetch(_WAITING, book.workspace, book.user, set(deliveries)):
        mark, findings = _decode(row["sighting"])
        book.early[mark.delivery] = mark
        entry.sightings.append(ScreenedSighting(mark, (), findings))
        if row["body"]:
            body = Body(unpacked(row["body"]))
            entry.bodies[body.digest] = body
    entry.weigh()
    return entry


def keep_early(changes: Changes, book: Book, entry: Entry) -> None:
    """Store those of a new report's sightings that wait."""
    for sighting in entry.sightings:
        if book.early.get((mark := sighting.mark).delivery) is mark:
            body = entry.bodies.get(mark.result.digest or b"") if mark.result else None
            row = {
                "id": mark.id,
                "id_key": mark.call_id and id_key(mark.call_id),
                "match": mark.match,
                "request_id": mark.request_id,
                "sighting": _encode((mark, sighting.result_findings)),
                "body": body and body.packed,
            }
            changes.insert(EarlyResultRow, _key(book, mark) | row)


def release_early(changes: Changes, book: Book, loaded: Entry) -> None:
    """Delete those of the loaded sightings that wait no longer."""
    for sighting in loaded.sightings:
        if sighting.mark.delivery not in book.early:
            changes.delete(EarlyResultRow, _key(book, sighting.mark))


def _key(book: Book, mark: Mark) -> dict[str, object]:
    return {"workspace": book.workspace, "user_name": book.user, "delivery": mark.delivery}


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
