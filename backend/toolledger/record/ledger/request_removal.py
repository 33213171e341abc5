"""Removing gateway requests, or only their bodies. The caller holds their users' locks, and writes `changes` after."""

from collections.abc import Sequence
from uuid import UUID

from asyncpg import Record

from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.early_results import drop_early
from toolledger.record.ledger.request_chain import prune
from toolledger.record.ledger.stored_sightings import Missing
from toolledger.store import journal
from toolledger.store.database import Connection
from toolledger.store.tables.requests import BODY_COLUMNS, digests_in

_CHOSEN = "workspace = $1 AND id = ANY($2)"
_HELD = ", ".join(("id", "user_name", "conversation_id", "node", "turn", *BODY_COLUMNS))


async def delete_requests(connection: Connection, changes: Changes, workspace: str, ids: Sequence[UUID]) -> None:
    """Delete these requests with their own findings. Their calls stay."""
    await journal.delete(connection, "findings", "workspace = $1 AND owner_id = ANY($2)", workspace, ids)
    rows = await journal.delete(connection, "ai_requests", _CHOSEN, workspace, ids, returning=_HELD)
    await _release(connection, changes, workspace, rows)


async def drop_request_bodies(connection: Connection, changes: Changes, workspace: str, ids: Sequence[UUID]) -> None:
    """Keep these requests' rows, which then say that their bodies have expired."""
    rows = await connection.fetch(f"SELECT {_HELD} FROM ai_requests WHERE {_CHOSEN}", workspace, ids)
    cleared = ", ".join(f"{column} = NULL" for column in ("node", "turn", "markers", "prompt", "error", *BODY_COLUMNS))
    missing = "request_missing = $3, response_missing = CASE WHEN response_bytes IS NOT NULL THEN $3 END"
    await journal.update(connection, "ai_requests", f"{cleared}, {missing}", _CHOSEN, workspace, ids, Missing.EXPIRED)
    await _release(connection, changes, workspace, rows)


async def _release(connection: Connection, changes: Changes, workspace: str, requests: Sequence[Record]) -> None:
    for row in requests:
        changes.touch(workspace, row["user_name"], row["conversation_id"], row["id"])
    await drop_early(connection, workspace, [row["id"] for row in requests])
    digests = [digest for row in requests for digest in (*digests_in(row["turn"]), *map(row.get, BODY_COLUMNS))]
    digests += await prune(connection, workspace, {row["node"] for row in requests} - {None})
    for digest in filter(None, digests):
        changes.refer(workspace, digest, -1)
