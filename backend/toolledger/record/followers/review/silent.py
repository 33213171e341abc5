"""Evidence of hooks that say nothing: a session that only the gateway sees, and a device's silence."""

from collections.abc import Sequence
from datetime import timedelta
from uuid import UUID

from asyncpg import Record

from toolledger.common.ids import time_of
from toolledger.common.sightings import Vantage
from toolledger.record.followers.devices.device import Client, read_clients
from toolledger.record.followers.rollup.sql import probe
from toolledger.record.ledger.joined_call import HISTORY, HOOK_RUN, HOOK_START
from toolledger.rules.clients import CLIENTS
from toolledger.store.database import Connection

HOOKS_NEARBY = timedelta(minutes=10)

_HOOKS = HOOK_START | HOOK_RUN
LACKS_HOOKS = f"(slots & {HISTORY | _HOOKS}) = {HISTORY}"
"""For a row of `tool_calls`. A hook reports before a tool runs, so by the time of its result none is still to come."""

_EARLIER = probe("tool_calls", "own.conversation_id", f"id < own.id AND (slots & {HISTORY | _HOOKS}) <> 0")
_HOOK_EVENT = probe("plugin_usage_events", "own.conversation_id", f"vantage = '{Vantage.HOOK}'")
# Only a session's first result is evidence, so that it counts once. CASE keeps the dearer probe for that one.
_UNHOOKED = f"""SELECT id, user_name, client, session_id IS NULL OR (SELECT parent_session_id FROM ai_requests
        WHERE (workspace, id) = ($1, own.request_id)) IS NOT NULL AS is_loose
    FROM (SELECT * FROM tool_calls WHERE workspace = $1 AND id = ANY($2) OFFSET 0) AS own
    WHERE {LACKS_HOOKS} AND client = ANY($3) AND conversation_id IS NOT NULL
    AND CASE WHEN (SELECT true FROM {_EARLIER}) THEN false ELSE (SELECT true FROM {_HOOK_EVENT}) IS NULL END"""
_CLIENTS = "SELECT clients FROM devices WHERE (workspace, user_name) = ($1, $2) ORDER BY seen_at DESC LIMIT 100"
_SILENCES = "SELECT id, user_name, machine FROM silences WHERE workspace = $1 AND id = ANY($2)"


async def unhooked_among(connection: Connection, workspace: str, call_ids: Sequence[UUID]) -> list[Record]:
    """The first call of each session that has no hooks, though its client is of a kind that can have them."""
    calls = await connection.fetch(_UNHOOKED, workspace, call_ids, list(CLIENTS))
    clients = {
        user: [
            client for (stored,) in await connection.fetch(_CLIENTS, workspace, user) for client in read_clients(stored)
        ]
        for user in {call["user_name"] for call in calls}
    }
    return [call for call in calls if not _is_explained(call, clients[call["user_name"]])]


def _is_explained(call: Record, of_user: list[Client]) -> bool:
    """It had been disconnected everywhere. Or its hooks were at work, and may know this session by another name."""
    own, began = [client for client in of_user if client.name == call["client"]], time_of(call["id"])
    if any(one.is_disconnected and one.set_up_at < began for one in own) and not any(one.should_report for one in own):
        return True
    hooked_at = [client.vantages[Vantage.HOOK] for client in own if Vantage.HOOK in client.vantages]
    return call["is_loose"] and any(at > began - HOOKS_NEARBY for at in hooked_at)


async def silences_among(connection: Connection, workspace: str, ids: Sequence[UUID]) -> list[Record]:
    return await connection.fetch(_SILENCES, workspace, ids)
