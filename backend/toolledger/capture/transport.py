"""Sending a request to a provider or an MCP server. aiohttp is slow to load, so only a server that relays does."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace
from yarl import URL

from toolledger.capture.incoming import Incoming, UpstreamFailed, UpstreamSilent, failure
from toolledger.capture.outgoing import LOCAL_HOSTS, UpstreamRequest

if TYPE_CHECKING:
    from aiohttp import ClientSession

CONNECT_SECONDS = 15
IDLE_SECONDS = 30
LOCAL_IDLE_SECONDS = 0.5
"""A new connection on this machine costs nothing, and an old one may lead to a server that has been replaced."""
MAX_HEADER_BYTES = 64 * 1024


class Transport:
    def __init__(self) -> None:
        self._pools: dict[float, ClientSession] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for pool in self._pools.values():
            await pool.close()

    async def send(self, request: UpstreamRequest, *, may_move: bool = False) -> Incoming:
        """With `may_move` it follows one redirect that keeps the method and the origin, as from /mcp to /mcp/."""
        import aiohttp

        url = URL(request.root + request.target, encoded=True)
        idle_seconds = LOCAL_IDLE_SECONDS if url.host in LOCAL_HOSTS else IDLE_SECONDS
        if idle_seconds not in self._pools:
            from toolledger.capture.connections import Connector

            self._pools[idle_seconds] = aiohttp.ClientSession(
                connector=Connector(idle_seconds),
                cookie_jar=aiohttp.DummyCookieJar(),
                skip_auto_headers=("user-agent", "content-type", "accept"),
                max_field_size=MAX_HEADER_BYTES,
                timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
            )
        try:
            async with asyncio.timeout(request.timeout_seconds):
                response = await self._pools[idle_seconds].request(
                    request.method,
                    url,
                    headers=request.headers,
                    data=request.body or None,
                    proxy=request.proxy,
                    allow_redirects=False,
                )
        except aiohttp.ConnectionTimeoutError:
            raise UpstreamSilent(f"{request.address} accepted no connection within {CONNECT_SECONDS} s") from None
        except (aiohttp.ClientError, OSError) as error:
            raise failure(request, error, "could not be reached") from None
        if 300 <= response.status < 400 and "location" in response.headers:
            response.close()  # a client that followed it would take our token along
            with suppress(ValueError):
                moved = url.join(URL(response.headers["location"]))
                if may_move and response.status in (307, 308) and moved.origin() == url.origin():
                    return await self.send(replace(request, root=str(url.origin()), target=moved.raw_path_qs))
            raise UpstreamFailed(f"{request.title} answered with a redirect: correct its address in the config file")
        return Incoming(response, request)
