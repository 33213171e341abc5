"""Sending a request to a provider or an MCP server. aiohttp is slow to load, so only a server that relays does."""

from contextlib import suppress
from typing import TYPE_CHECKING, Self

from msgspec.structs import replace
from yarl import URL

from toolledger.capture.incoming import UpstreamFailed, UpstreamResponse
from toolledger.capture.outgoing import UpstreamRequest
from toolledger.web.proxies import LOCAL_HOSTS

if TYPE_CHECKING:
    from toolledger.capture.connections import Pool

IDLE_SECONDS = 30
LOCAL_IDLE_SECONDS = 0.5
"""A new connection on this machine costs nothing, and an old one may lead to a server that has been replaced."""


class Transport:
    def __init__(self) -> None:
        self._pools: dict[float, Pool] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for pool in self._pools.values():
            await pool.close()

    async def send(self, request: UpstreamRequest, *, may_move: bool = False) -> UpstreamResponse:
        """With `may_move` it follows one redirect that keeps the method and the origin, as from /mcp to /mcp/."""
        url = URL(request.root + request.target, encoded=True)
        idle_seconds = LOCAL_IDLE_SECONDS if url.host in LOCAL_HOSTS else IDLE_SECONDS
        if idle_seconds not in self._pools:
            from toolledger.capture.connections import Pool

            self._pools[idle_seconds] = Pool(idle_seconds)
        response = await self._pools[idle_seconds].send(request, url)
        if 300 <= response.status < 400 and "location" in response.headers:
            response.close()  # a client that followed it would take our token along
            with suppress(ValueError):
                moved = url.join(URL(response.headers["location"]))
                if may_move and response.status in (307, 308) and moved.origin() == url.origin():
                    return await self.send(replace(request, root=str(url.origin()), target=moved.raw_path_qs))
            raise UpstreamFailed(f"{request.title} answered with a redirect: correct its address in the config file")
        return response
