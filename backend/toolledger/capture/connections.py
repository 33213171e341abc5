"""A pool of connections to providers and MCP servers: an aiohttp session that adds nothing to a request."""

import asyncio
import ssl

from aiohttp import (
    ClientConnectorError,
    ClientError,
    ClientSession,
    ClientTimeout,
    ConnectionTimeoutError,
    DummyCookieJar,
    TCPConnector,
)
from yarl import URL

from toolledger.capture.decoding import ACCEPTED_ENCODINGS
from toolledger.capture.incoming import READ_AHEAD_BYTES, UpstreamResponse, UpstreamSilent, failure
from toolledger.capture.outgoing import UpstreamRequest

CONNECT_SECONDS = 15
MAX_HEADER_BYTES = 64 * 1024


class Pool:
    def __init__(self, idle_seconds: float) -> None:
        self._session = ClientSession(
            connector=TCPConnector(limit=0, keepalive_timeout=idle_seconds, ssl=ssl.create_default_context()),
            cookie_jar=DummyCookieJar(),
            skip_auto_headers=("user-agent", "accept", "content-type"),
            # aiohttp loses what it has yet to decompress when a TLS connection closes.
            auto_decompress=False,
            read_bufsize=READ_AHEAD_BYTES,
            max_field_size=MAX_HEADER_BYTES,
        )

    async def close(self) -> None:
        await self._session.close()

    async def send(self, request: UpstreamRequest, url: URL) -> UpstreamResponse:
        """aiohttp sends an idempotent request once more if the other side has just closed the idle connection."""
        if url.user is not None and any(name == "authorization" for name, _ in request.headers):
            url = url.with_user(None)  # the request's own credential goes before a login in the address
        connect_seconds = min(CONNECT_SECONDS, request.timeout_seconds)
        try:
            async with asyncio.timeout(request.timeout_seconds):
                response = await self._session.request(
                    request.method,
                    url,
                    headers=[*request.headers, ("accept-encoding", ACCEPTED_ENCODINGS)],
                    data=request.body or None,
                    proxy=request.proxy,
                    allow_redirects=False,
                    timeout=ClientTimeout(connect=connect_seconds),
                )
        except (ClientError, OSError) as error:
            failed = failure(request, error, "could not be reached")
            if isinstance(error, ConnectionTimeoutError):
                failed = UpstreamSilent(f"{request.address} accepted no connection within {connect_seconds:g} s")
            failed.was_sent = not isinstance(error, ConnectionTimeoutError | ClientConnectorError)
            raise failed from None
        return UpstreamResponse(request, response)
