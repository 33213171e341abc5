"""Checks a whole store against itself: bodies against digests, counts against references, rows against sightings."""

from collections.abc import AsyncIterator, Iterable

from asyncpg import DataCorruptedError, Record

from toolledger.record.followers.rollup.checking import faults_in_rollup
from toolledger.record.ledger.lookup import call_of
from toolledger.record.ledger.projection import digests_kept, project
from toolledger.record.ledger.revision import CALLS, workspaces_in
from toolledger.record.ledger.stored_sightings import sightings_of
from toolledger.record.upkeep.columns import DIGEST_COLUMNS
from toolledger.store.bodies import CorruptBody, each_digest, read_bodies
from toolledger.store.database import Connection, Database
from toolledger.store.tables.requests import digests_in

_ROWS_A_FETCH = 2000


async def faults_in_store(database: Database) -> AsyncIterator[str]:
    """Safe beside a running server: references are counted in one snapshot, and nothing is changed."""
    for workspace in await workspaces_in(database, "artifact_payloads"):
        async for digests in each_digest(database, workspace):
            async for digest in _corrupt(database, workspace, digests):
                yield f"{workspace}: the body {digest.hex()} does not match its digest"
    async with database.transaction() as connection:
        await connection.execute(
            """SET TRANSACTION ISOLATION LEVEL REPEATABLE READ;
               CREATE TEMPORARY TABLE reference (workspace text, digest bytea) ON COMMIT DROP"""
        )
        async for rows in _all_rows(connection, f"SELECT * FROM {CALLS}"):
            for row in rows:
                if columns := _misprojected(row):
                    yield f"{row['workspace']}: the call {row['id']} disagrees with its sightings on {columns}"
            await _note(connection, ((row["workspace"], one) for row in rows for one in digests_kept(call_of(row))))
        for table, names in DIGEST_COLUMNS.items():
            async for rows in _all_rows(connection, f"SELECT workspace, {', '.join(names)} FROM {table}"):
                packed = ((row["workspace"], row[name]) for row in rows for name in names)
                await _note(connection, ((workspace, one) for workspace, many in packed for one in digests_in(many)))
        for workspace, digest, counted, found in await connection.fetch(
            """SELECT workspace, digest, ref_count, COALESCE(found, 0) FROM artifact_payloads
               FULL JOIN (SELECT workspace, digest, count(*) AS found FROM reference GROUP BY 1, 2) AS referred
               USING (workspace, digest)
               WHERE ref_count IS DISTINCT FROM COALESCE(found, 0) OR (ref_count = 0 AND pins = 0)"""
        ):
            stored = "is missing" if counted is None else f"counts {counted}"
            yield f"{workspace}: the body {digest.hex()} has {found} references, and {stored}"
    async for fault in faults_in_rollup(database):
        yield fault


async def _corrupt(database: Database, workspace: str, digests: list[bytes]) -> AsyncIterator[bytes]:
    try:
        async with database.transaction() as connection:
            await read_bodies(connection, workspace, digests)
    except (CorruptBody, DataCorruptedError):
        if len(digests) == 1:
            yield digests[0]
            return
        for digest in digests:
            async for corrupt in _corrupt(database, workspace, [digest]):
                yield corrupt


async def _all_rows(connection: Connection, statement: str) -> AsyncIterator[list[Record]]:
    cursor = await connection.cursor(statement)
    while rows := await cursor.fetch(_ROWS_A_FETCH):
        yield rows


async def _note(connection: Connection, references: Iterable[tuple[str, bytes]]) -> None:
    await connection.copy_records_to_table("reference", records=references)


def _misprojected(row: Record) -> str:
    projected = project(row["user_name"], call_of(row))
    # An earlier release's sightings have fewer fields, and whether a call ran inside this one is in that call's row.
    is_same = {
        "sightings": sightings_of(dict(row) | projected) == sightings_of(row),
        "ran_inside": True,
    }
    return ", ".join(name for name, value in projected.items() if not is_same.get(name, row[name] == value))
