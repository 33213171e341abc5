"""Connections to providers and MCP servers, on aiohttp's pool, writer and parser.

Its sessions are passed over. They take two thirds of a request's time, for cookies, redirects and retries that a
relay must not have.
"""

from functools import lru_cache, partial

from aiohttp import ClientError, ClientRequest, ClientTimeout, TCPConnector
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError, StreamWriter
from yarl import URL

from toolledger.capture.incoming import Incoming, UpstreamSilent, failure
from toolledger.capture.outgoing import UpstreamRequest

CONNECT_SECONDS = 15
MAX_HEADER_BYTES = 64 * 1024


class Pool(TCPConnector):
    def __init__(self, idle_seconds: float) -> None:
        super().__init__(limit=0, keepalive_timeout=idle_seconds)
        self._factory = partial(_PatientHandler, loop=self._loop)  # type: ignore[assignment]
        self._timeout = ClientTimeout(connect=CONNECT_SECONDS)
        self._way_to = lru_cache(1024)(self._new_way)

    def _new_way(self, root: str, proxy: str | None) -> ClientRequest:
        """What the pool connects by. It gathers the headers that belong to the address, such as a proxy's login."""
        url, skipped = URL(root, encoded=True), ("user-agent", "accept")
        return ClientRequest(
            "GET", url, proxy=URL(proxy) if proxy else None, skip_auto_headers=skipped, loop=self._loop
        )

    async def send(self, request: UpstreamRequest, url: URL) -> Incoming:
        connection = None
        try:
            way = self._way_to(request.root, request.proxy)
            connection = await self.connect(way, [], self._timeout)
            handler = connection.protocol
            assert handler is not None
            handler.set_response_params(
                skip_payload=request.method == "HEAD",
                read_until_eof=True,
                read_timeout=request.timeout_seconds,
                max_field_size=MAX_HEADER_BYTES,
            )
            headers = way.headers.copy()
            headers.update(request.headers)
            if request.body or request.method not in ClientRequest.GET_METHODS:
                headers["content-length"] = str(len(request.body))
            target = url.with_user(None) if request.proxy and not way.is_ssl() else url.raw_path_qs
            writer = StreamWriter(handler, self._loop)
            await writer.write_headers(f"{request.method} {target} HTTP/1.1", headers)
            await writer.write(request.body, drain=False)  # a refusal may come before the body is out
            while True:
                handler.start_timeout()
                head, body = await handler.read()
                if head.code >= 200 or head.code == 101:
                    return Incoming(request, connection, head, body)
        except BaseException as error:
            if connection:
                connection.close()
            elif isinstance(error, TimeoutError):
                raise UpstreamSilent(f"{request.address} accepted no connection within {CONNECT_SECONDS} s") from None
            if isinstance(error, ClientError | HttpProcessingError | OSError):
                raise failure(request, error, "could not be reached") from None
            raise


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
        super().data_received(data)
        # aiohttp tells of a malformed chunk only whoever waits for a head, and leaves the body's reader waiting.
        if self._exception and self._payload and not self._payload.is_eof():
            self._payload.set_exception(self._exception)

    def resume_reading(self, resume_parser: bool = True) -> None:
        super().resume_reading(resume_parser)
        if self._close_when_read and not self._reading_paused:
            self._loop.call_soon(self._close_when_read)  # not now, as the parser may be the caller
            self._close_when_read = None
