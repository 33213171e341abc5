"""Takes a request to the tap, and finds its session."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import lru_cache, partial

from toolledger.auth import require
from toolledger.capture.tap.relay import SESSION_HEADER, Relay
from toolledger.capture.tap.sessions import SessionClients
from toolledger.capture.tap.stored_calls import StoredCalls, scope_of
from toolledger.capture.tap.upstream import Upstreams
from toolledger.capture.transport import Transport
from toolledger.common.errors import BadInput, ToolledgerError, Unavailable
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member
from toolledger.common.offload import offload
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import Hints, Vantage
from toolledger.rules.clients import mcp_keys
from toolledger.web.exchange import Exchange
from toolledger.web.services import Services, in_background
from toolledger.wires.mcp.background import Background
from toolledger.wires.mcp.interceptor import Interceptor, SeenStamps
from toolledger.wires.mcp.messages import (
    INTERNAL_ERROR,
    PARSE_ERROR,
    Packet,
    client_name_in,
    error_response,
    read_packet,
)

PREFIX = "/mcp/"
REMEMBERED_LISTINGS = 1000


class Tap:
    def __init__(self, services: Services) -> None:
        self._services, self._upstreams, self._stamps = services, Upstreams(services), SeenStamps()
        self._clients, self._background = SessionClients(services.database), Background()
        self._listing_of = lru_cache(REMEMBERED_LISTINGS)(_nothing_listed_yet)
        self._relays: set[Relay] = set()

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        async with Transport() as self._http, in_background(self._end_streams_at_stop()):
            yield
            await self._background.close()

    async def handle(self, exchange: Exchange) -> None:
        principal = self._services.auth.identify(exchange.headers)
        require(principal, Role.CLIENT)
        server = exchange.path.removeprefix(PREFIX).removesuffix("/")
        outgoing = self._upstreams.outgoing(exchange, server)
        exchange.awaits_verdict_for(principal)
        body = outgoing.body = await exchange.body()
        try:
            # What cannot be read cannot be judged, so it does not go on.
            has_messages = body or exchange.method == "POST"
            packet = await offload(len(body), partial(read_packet, body)) if has_messages else Packet([])
        except BadInput as error:
            await exchange.refuse(error, error_response(None, PARSE_ERROR, str(error)))
            return

        interceptor = self._interceptor(principal, server, exchange.headers.get(SESSION_HEADER))
        relay = Relay(self._http, exchange, outgoing, interceptor)
        if (name := client_name_in(packet)) and (client := mcp_keys({}, {}, name).client):
            relay.on_session_id = partial(self._begin_session, principal, server, client)
        self._relays.add(relay)
        try:
            interceptor.client = await self._client_of(principal, server, exchange, packet)
            await relay.run(packet)
        except ToolledgerError as error:
            if exchange.answering:
                raise
            id = member(packet.messages[0], "id") if packet.messages and not packet.is_batch else None
            await exchange.refuse(error, error_response(id, INTERNAL_ERROR, str(error)))
        finally:
            self._relays.remove(relay)

    def _interceptor(self, principal: Principal, server: str, session_id: str | None) -> Interceptor:
        scope = self._scope(principal, server, session_id)
        schemas, hints = self._listing_of(principal, server)
        return Interceptor(
            server=server,
            recorder=self._services.mcp_recorder(principal, Vantage.PROXY, scope),
            open_calls=StoredCalls(self._services, principal, scope, self._scope(principal, server, None)),
            one_client=session_id is not None,
            seen_stamps=self._stamps,
            schemas=schemas,
            hints=hints,
            background=self._background,
        )

    def _scope(self, principal: Principal, server: str, session_id: str | None) -> bytes:
        return scope_of(self._services, principal, Vantage.PROXY, server, session_id or "")

    async def _begin_session(self, principal: Principal, server: str, client: str, session_id: str) -> None:
        scope = self._scope(principal, server, session_id)
        await self._background.finish(partial(self._clients.add, principal.workspace, scope, client))

    async def _client_of(self, principal: Principal, server: str, exchange: Exchange, packet: Packet) -> str | None:
        session_id = exchange.headers.get(SESSION_HEADER)
        if session_id and any(member(message, "method") == "tools/call" for message in packet.messages):
            with suppress(Unavailable):  # the call's start fails in its turn, unless it is denied
                return await self._clients.client_of(principal.workspace, self._scope(principal, server, session_id))
        return None

    async def _end_streams_at_stop(self) -> None:
        await self._services.stopping.wait()
        while True:
            for relay in self._relays:
                relay.stop_listening()
            await asyncio.sleep(0.1)


def _nothing_listed_yet(_principal: Principal, _server: str) -> tuple[dict[str, Json], dict[str, Hints | None]]:
    return {}, {}
