"""Calls as a server's vantage point recorded them, for the request that finishes one."""

from collections.abc import Sequence
from typing import NamedTuple

from asyncpg import Record

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.sightings import Kind
from toolledger.record.ledger.joined_call import IN_PROCESS, PROXY, are_start_and_ending, rank_of, slot_of
from toolledger.record.ledger.keys import id_key
from toolledger.record.ledger.stored_sightings import SIGHTING_COLUMNS, StoredSighting, sightings_of
from toolledger.store.bodies import read_bodies
from toolledger.store.database import Connection

_NEWEST = 32

_BY_KEY = f"""
SELECT DISTINCT ON (call.id) call.* FROM unnest($2::bytea[]) AS probe(key),
LATERAL (SELECT target FROM call_keys WHERE (workspace, key) = ($1, probe.key) AND ($3::text IS NULL OR user_name = $3)
         ORDER BY user_name DESC, target DESC LIMIT {_NEWEST}) AS found,
LATERAL (SELECT {", ".join(SIGHTING_COLUMNS)}, user_name, artifact_bytes, body_missing FROM tool_calls
         WHERE (workspace, id) = ($1, found.target) OFFSET 0) AS call
ORDER BY call.id DESC"""


class ServedCall(NamedTuple):
    user: str
    start: StoredSighting
    ending: StoredSighting | None
    """The best that is known so far."""
    input: Json
    """As it is stored, so redacted. None where it is not kept."""


async def rows_by_key(
    connection: Connection, workspace: str, keys: Sequence[bytes], user: str | None = None
) -> list[Record]:
    """Newest first."""
    return await connection.fetch(_BY_KEY, workspace, keys, user)


async def served_calls(
    connection: Connection, workspace: str, user: str | None, execution_ids: Sequence[str], handle: bytes | None = None
) -> list[ServedCall]:
    """Those whose start has one of these ids, or this handle. Newest first."""
    found = []
    for row in await rows_by_key(connection, workspace, [*map(id_key, execution_ids), *filter(None, [handle])], user):
        sightings = [sighting for sighting in sightings_of(row) if slot_of(sighting) & (PROXY | IN_PROCESS)]
        for start in sightings:
            if start.kind is Kind.START and (
                start.execution_id in execution_ids or (handle and start.handle == handle)
            ):
                ending = min(
                    (sighting for sighting in sightings if are_start_and_ending(sighting, start)),
                    key=rank_of,
                    default=None,
                )
                found.append(ServedCall(row["user_name"], start, ending, await _input_of(connection, workspace, start)))
    return found


async def _input_of(connection: Connection, workspace: str, start: StoredSighting) -> Json:
    if not (start.input and start.input.digest) or start.input.missing:
        return None
    body = (await read_bodies(connection, workspace, [start.input.digest])).get(start.input.digest)
    return body and jsondoc.loads(body)
