"""Connections to providers and MCP servers, on aiohttp's pool, writer and parser.

Its sessions are passed over. They take two thirds of a request's time, for cookies, redirects and other services that
a relay has no use for.
"""

from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from aiohttp import (
    ClientError,
    ClientOSError,
    ClientRequest,
    ClientTimeout,
    ServerDisconnectedError,
    StreamReader,
    TCPConnector,
)
from aiohttp.client import IDEMPOTENT_METHODS
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError, StreamWriter
from yarl import URL

from toolledger.capture.incoming import Incoming, UpstreamSilent, failure
from toolledger.capture.outgoing import UpstreamRequest

CONNECT_SECONDS = 15
MAX_HEADER_BYTES = 64 * 1024

_BURST_BYTES = 4096
_DO_NOTHING: Any = staticmethod(tuple)  # a built-in, as a Python function would cost most of what it saves
_INTERIM = frozenset(range(100, 200)) - {101}


class Pool(TCPConnector):
    def __init__(self, idle_seconds: float) -> None:
        super().__init__(limit=0, keepalive_timeout=idle_seconds)
        self._factory = partial(_PatientHandler, loop=self._loop)  # type: ignore[assignment]
        self._way_to = lru_cache(1024)(self._new_way)

    def _new_way(self, root: str, proxy: str | None) -> ClientRequest:
        """What the pool connects by. It gathers the headers that belong to the address, such as a proxy's login."""
        url, skipped = URL(root, encoded=True), ("user-agent", "accept")
        return ClientRequest(
            "GET", url, proxy=URL(proxy) if proxy else None, skip_auto_headers=skipped, loop=self._loop
        )

    async def send(self, request: UpstreamRequest, url: URL) -> Incoming:
        try:
            if request.method in IDEMPOTENT_METHODS:
                # The other side may have closed an idle connection just then.
                with suppress(ServerDisconnectedError, ConnectionResetError, ClientOSError):
                    return await self._attempt(request, url)
            return await self._attempt(request, url)
        except (ClientError, HttpProcessingError, OSError) as error:
            raise failure(request, error, "could not be reached") from None

    async def _attempt(self, request: UpstreamRequest, url: URL) -> Incoming:
        way, seconds = self._way_to(request.root, request.proxy), min(CONNECT_SECONDS, request.timeout_seconds)
        try:
            connection = await self.connect(way, [], _connecting_for(seconds))
        except TimeoutError:
            raise UpstreamSilent(f"{request.address} accepted no connection within {seconds:g} s") from None
        handler = connection.protocol
        assert handler is not None
        silence = self._loop.call_later(request.timeout_seconds, handler.set_exception, TimeoutError())
        try:
            handler.set_response_params(
                skip_payload=request.method == "HEAD", read_until_eof=True, max_field_size=MAX_HEADER_BYTES
            )
            writer = StreamWriter(handler, self._loop)
            await writer.write_headers(*_head_of(request, url, way))
            await writer.write(request.body, drain=False)  # a refusal may come before the body is out
            head, body = await handler.read()
            while head.code in _INTERIM:
                head, body = await handler.read()
            return Incoming(request, connection, head, body)
        except BaseException:
            connection.close()
            raise
        finally:
            silence.cancel()


@lru_cache
def _connecting_for(seconds: float) -> ClientTimeout:
    return ClientTimeout(connect=seconds)


def _head_of(request: UpstreamRequest, url: URL, way: ClientRequest) -> tuple[str, Any]:
    headers = way.headers.copy()
    headers.update(request.headers)
    if request.body or request.method not in ClientRequest.GET_METHODS:
        headers["content-length"] = str(len(request.body))
    target = url.with_user(None) if request.proxy and not way.is_ssl() else url.raw_path_qs
    return f"{request.method} {target} HTTP/1.1", headers


class _ByteReader(StreamReader):
    """It does not note where HTTP's chunks end, which is half of the cost of a burst of events."""

    __slots__ = ()
    begin_http_chunk_receiving = end_http_chunk_receiving = _DO_NOTHING


class _PatientHandler(ResponseHandler):
    """TLS reports a close even while reading is paused, and aiohttp would then drop what it has yet to decode."""

    _close_when_read: partial[None] | None = None

    def connection_lost(self, exc: BaseException | None) -> None:
        if self._reading_paused:
            self._connection_lost_called = self._should_close = True  # so that nobody waits for it or uses it again
            self._close_when_read = partial(self.connection_lost, exc)
        else:
            super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        if len(data) > _BURST_BYTES and (self._payload is None or self._payload.is_eof()):
            head, end, data = data.partition(b"\r\n\r\n")
            super().data_received(head + end)  # by itself, as it makes the reader for what follows
        if type(self._payload) is StreamReader:
            self._payload.__class__ = _ByteReader
        super().data_received(data)
        # aiohttp tells of a malformed chunk only whoever waits for a head, and leaves the body's reader waiting.
        if self._exception and self._payload and not self._payload.is_eof():
            self._payload.set_exception(self._exception)

    def resume_reading(self, resume_parser: bool = True) -> None:
        super().resume_reading(resume_parser)
        if self._close_when_read and not self._reading_paused:
            self._loop.call_soon(self._close_when_read)  # not now, as the parser may be the caller
            self._close_when_read = None
