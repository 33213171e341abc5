"""The gateway's handler: it identifies the client, then passes the request on, recorded or not."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import datetime

from toolledger.capture.decoding import decompressed_body
from toolledger.capture.gateway.background import is_answer, waiting_for
from toolledger.capture.gateway.model_request import HASHING_SPEEDUP, read_request
from toolledger.capture.gateway.preparing import RelayResult
from toolledger.capture.gateway.recording import Recorder
from toolledger.capture.gateway.relay import Relay, whole_body
from toolledger.capture.gateway.tokens import identify, join_token
from toolledger.capture.gateway.upstream import Upstreams
from toolledger.capture.transport import Transport
from toolledger.common import clock
from toolledger.common.errors import ToolledgerError, Unavailable
from toolledger.common.offload import offload
from toolledger.common.principal import Principal
from toolledger.store.tables.requests import Status
from toolledger.web.exchange import Exchange
from toolledger.web.services import Services
from toolledger.wires.table import Action, Endpoint, endpoint_of

MAX_OPEN_REQUESTS = 4096


class Gateway:
    def __init__(self, services: Services) -> None:
        self._services, self._ledger = services, services.ledger
        self._upstreams, self._recorder = Upstreams(services), Recorder(services)
        self._open: set[Exchange] = set()

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        async with Transport() as self._http:
            yield

    async def handle(self, exchange: Exchange) -> None:
        join_token(self._services.auth, exchange)
        at, endpoint = clock.now(), endpoint_of(exchange.method, exchange.path, exchange.headers)
        try:
            principal = identify(self._services.auth, exchange)
            if endpoint.action is Action.LOOK_UP or endpoint.action is Action.OTHER:
                await self._pass(exchange, endpoint)
            elif endpoint.action is Action.COLLECT:
                await self._collect(exchange, principal, endpoint)
            else:
                await self._relay(exchange, principal, endpoint, at)
        except ToolledgerError as error:
            if not exchange.answering:
                await exchange.refuse(error, endpoint.wire.error_body(error.status, str(error)))
        finally:
            self._open.discard(exchange)

    async def _body(self, exchange: Exchange) -> bytes:
        if len(self._open) >= MAX_OPEN_REQUESTS:
            raise Unavailable("the gateway is relaying as many requests as it can hold")
        self._open.add(exchange)
        return await exchange.body(parsed=False)

    async def _pass(self, exchange: Exchange, endpoint: Endpoint) -> None:
        if exchange.method == "GET" and exchange.path == "/v1/responses":
            message = "the gateway speaks HTTP, not WebSocket: send a POST"
            return await exchange.answer_json(426, endpoint.wire.error_body(426, message))
        outgoing = await self._upstreams.direct(exchange, endpoint, await self._body(exchange))
        with exchange.while_connected():
            response = await self._http.send(outgoing)
            try:
                if response.status >= 400:
                    body = await whole_body(response, exchange)
                    return await exchange.answer(response.status, body, response.relayed_headers())
                await exchange.start(response.status, response.relayed_headers())
                await response.pass_on(exchange)
            finally:
                response.release()
        return await exchange.write(b"", last=True)

    async def _collect(self, exchange: Exchange, principal: Principal, endpoint: Endpoint) -> None:
        self._ledger.require_available()
        waiting = await waiting_for(self._services.database, exchange, principal, endpoint)
        if waiting is None:
            return await self._pass(exchange, endpoint)

        async def record(relayed: RelayResult) -> None:
            if is_answer(relayed):
                await self._recorder.record(await self._recorder.begin(waiting.request), relayed, waiting.thread)

        outgoing = await self._upstreams.direct(exchange, endpoint, await self._body(exchange))
        return await Relay(exchange, waiting.request, outgoing).run(self._http, record)

    async def _relay(self, exchange: Exchange, principal: Principal, endpoint: Endpoint, at: datetime) -> None:
        self._ledger.require_available()
        sent = await self._body(exchange)
        body = await decompressed_body(exchange, sent)
        request = await offload(
            len(body) // HASHING_SPEEDUP, lambda: read_request(exchange, principal, endpoint, body, at)
        )
        reading = asyncio.create_task(self._recorder.begin(request))

        async def record(relayed: RelayResult) -> None:
            await self._recorder.record(await reading, relayed)

        route = self._upstreams.route_of(request)
        try:
            outgoing = await self._upstreams.routed(exchange, request, route, sent)
        except ToolledgerError as error:
            provider = route.provider if route else endpoint.provider
            with suppress(Unavailable):
                await record(
                    RelayResult(status=Status.REJECTED, provider=provider, http_status=error.status, error=str(error))
                )
            raise
        await Relay(exchange, request, outgoing).run(self._http, record)
