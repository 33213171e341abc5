"""Takes a request to the tap, and keeps what is known of each MCP session."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache, partial

from cachetools import LRUCache

from toolledger.auth import require
from toolledger.capture.tap.relay import SESSION_HEADER, Relay
from toolledger.capture.tap.upstream import Upstreams
from toolledger.capture.transport import Transport
from toolledger.errors import BadInput, ToolledgerError
from toolledger.jsondoc import Json
from toolledger.jsonfields import member
from toolledger.principal import Principal, Role
from toolledger.sightings import Vantage
from toolledger.web.exchange import Exchange
from toolledger.web.runs import Runs
from toolledger.web.services import Services, in_background
from toolledger.wires.mcp.book import Book
from toolledger.wires.mcp.interceptor import Interceptor, SeenStamps
from toolledger.wires.mcp.messages import INTERNAL_ERROR, PARSE_ERROR, Packet, error_response, read_packet

PREFIX = "/mcp/"
MAX_SESSIONS = 10_000
REMEMBERED_LISTINGS = 1000

_Key = tuple[Principal, str, str | None]


class Tap:
    def __init__(self, services: Services) -> None:
        self._services, self._upstreams, self._stamps = services, Upstreams(services), SeenStamps()
        self._sessions: LRUCache[_Key, Interceptor] = LRUCache(MAX_SESSIONS)
        """A session that is let go still ends the calls that it has open."""
        self._schemas_of = lru_cache(REMEMBERED_LISTINGS)(_no_schemas_yet)
        self._relays: set[Relay] = set()

    @asynccontextmanager
    async def lifespan(self) -> AsyncIterator[None]:
        async with Transport() as self._http, in_background(self._end_streams_at_stop()):
            yield
            await asyncio.gather(*(session.finish() for session in self._sessions.values()))

    async def handle(self, exchange: Exchange) -> None:
        principal = self._services.auth.identify(exchange.headers)
        require(principal, Role.CLIENT)
        server = exchange.path.removeprefix(PREFIX).removesuffix("/")
        outgoing = self._upstreams.outgoing(exchange, server)
        body = outgoing.body = await exchange.body()
        try:
            # What cannot be read cannot be judged, so it does not go on.
            has_messages = body or exchange.method == "POST"
            packet = (
                await self._services.ledger.compute(len(body), partial(read_packet, body))
                if has_messages
                else Packet([])
            )
        except BadInput as error:
            await exchange.refuse(error, error_response(None, PARSE_ERROR, str(error)))
            return

        key = (principal, server, exchange.headers.get(SESSION_HEADER))
        initializes = any(member(message, "method") == "initialize" for message in packet.messages)
        session = self._new_session(key, one_client=True) if initializes else self._session(key)
        relay = Relay(self._http, exchange, outgoing, session, self._services.ledger)
        if initializes:
            relay.on_session_id = lambda id: self._sessions.update({(principal, server, id): session})
        self._relays.add(relay)
        try:
            await relay.run(packet)
        except ToolledgerError as error:
            if exchange.answering:
                raise
            id = member(packet.messages[0], "id") if packet.messages and not packet.is_batch else None
            await exchange.refuse(error, error_response(id, INTERNAL_ERROR, str(error)))
        finally:
            self._relays.remove(relay)
        if key[2] and relay.ended_session:
            self._sessions.pop(key, None)
            await session.finish()

    def _session(self, key: _Key) -> Interceptor:
        if (session := self._sessions.get(key)) is None:
            session = self._sessions[key] = self._new_session(key, one_client=key[2] is not None)
        return session

    def _new_session(self, key: _Key, *, one_client: bool) -> Interceptor:
        principal, server, _ = key
        book = Book(server, self._schemas_of(principal, server), one_client=one_client)
        return Interceptor(book, Runs(self._services, principal, Vantage.PROXY), self._stamps)

    async def _end_streams_at_stop(self) -> None:
        await self._services.stopping.wait()
        while True:
            for relay in self._relays:
                relay.stop_listening()
            await asyncio.sleep(0.1)


def _no_schemas_yet(_principal: Principal, _server: str) -> dict[str, Json]:
    return {}
