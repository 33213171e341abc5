"""GraphQL over a WebSocket, for subscriptions."""

import asyncio
from contextlib import suppress
from typing import Any

from litestar import WebSocket, websocket
from litestar.exceptions import WebSocketDisconnect
from litestar.handlers import WebsocketRouteHandler
from litestar.status_codes import WS_1001_GOING_AWAY
from strawberry.litestar.controller import GraphQLController
from strawberry.subscriptions import GRAPHQL_TRANSPORT_WS_PROTOCOL

from toolledger.api.graph.context import Context
from toolledger.api.graph.endpoint import PATH
from toolledger.api.graph.execution import Schema
from toolledger.common import jsondoc
from toolledger.common.errors import ToolledgerError
from toolledger.web.handlers import reviewer_of
from toolledger.web.services import Services, in_background

MAX_SUBSCRIPTIONS = 20
RECHECK_SECONDS = 1
_CREDENTIAL_ENDED = 4403

Socket = WebSocket[Any, Any, Any]


class _View(GraphQLController[Context, None]):
    """Only its WebSocket side is used, so it is never mounted."""

    protocols = (GRAPHQL_TRANSPORT_WS_PROTOCOL,)
    max_subscriptions_per_connection = MAX_SUBSCRIPTIONS

    def __init__(self, schema: Schema) -> None:
        self.schema = schema

    def encode_json(self, data: object) -> str:
        return jsondoc.dumps(data).decode()


def socket_route(services: Services, schema: Schema) -> WebsocketRouteHandler:
    view = _View(schema)

    @websocket(PATH)
    async def graphql_socket(socket: Socket) -> None:
        try:
            viewer = reviewer_of(services, socket, socket.query_params.get("workspace"))
        except ToolledgerError:
            await view.reject_websocket(socket)
            return
        async with in_background(_close_when_due(services, socket, viewer.workspace)):
            await view.run(socket, context=Context(services, viewer), root_value=None)

    return graphql_socket


async def _close_when_due(services: Services, socket: Socket, workspace: str) -> None:
    """A socket must not outlive its credential, nor hold up a stop."""
    code, reason = WS_1001_GOING_AWAY, "the server is stopping"
    try:
        while not services.stopping.is_set():
            with suppress(TimeoutError):
                async with asyncio.timeout(RECHECK_SECONDS):
                    await services.stopping.wait()
            reviewer_of(services, socket, workspace)
    except ToolledgerError:
        code, reason = _CREDENTIAL_ENDED, "the credential has expired, or has been revoked"
    with suppress(WebSocketDisconnect):
        await socket.close(code, reason)
