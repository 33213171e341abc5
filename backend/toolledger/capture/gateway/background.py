"""OpenAI's background responses. The answer comes with a later look-up, and belongs to the request that began it."""

from typing import NamedTuple

from msgspec.structs import replace

from toolledger.capture.gateway.model_request import ModelRequest, read_request
from toolledger.capture.gateway.preparing import RelayResult
from toolledger.common.hashing import hash_of
from toolledger.common.ids import time_of
from toolledger.common.principal import Principal
from toolledger.rules.clients import WireSession
from toolledger.store.database import Database
from toolledger.store.tables.requests import STILL_RUNNING
from toolledger.web.exchange import Exchange
from toolledger.wires.table import Endpoint


class BackgroundRequest(NamedTuple):
    request: ModelRequest
    """The look-up, with the id and the session of the request that began the response."""
    thread: str


async def waiting_for(
    database: Database, exchange: Exchange, principal: Principal, endpoint: Endpoint
) -> BackgroundRequest | None:
    """This user's request that still lacks the response which is being looked up."""
    async with database.transaction() as connection:
        row = await connection.fetchrow(
            """SELECT id, thread, client, session_id, agent_id, trace_id FROM ai_requests
               WHERE (workspace, continued_as) = ($1, $2) AND stop_reason = ANY($3) LIMIT 1""",
            principal.workspace,
            hash_of(principal.user, endpoint.response_id or ""),
            STILL_RUNNING,
        )
    if row is None:
        return None
    request = replace(
        read_request(exchange, principal, endpoint, b"{}", time_of(row["id"])),
        id=row["id"],
        client=row["client"],
        session=WireSession(row["session_id"], row["agent_id"]),
        trace_id=row["trace_id"],
    )
    return BackgroundRequest(request, row["thread"])


def is_answer(relayed: RelayResult) -> bool:
    """A look-up that fails, or finds the model still at work, says nothing about the request."""
    response = relayed.response
    return response is not None and response.is_whole and response.reply.stop_reason not in (None, *STILL_RUNNING)
