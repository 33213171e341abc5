"""Reading from a server's HTTP API."""

from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial

import aiohttp

from toolledger.cli.access import Access
from toolledger.common.errors import ToolledgerError
from toolledger.common.jsonfields import parsed, string

CONNECT_SECONDS = 10
SILENCE_SECONDS = 120

Download = Callable[[str, Mapping[str, str | int]], AsyncIterator[bytes]]
"""From a path and a query, to the chunks of the answer."""


@asynccontextmanager
async def downloads_from(access: Access) -> AsyncIterator[Download]:
    timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS)
    async with aiohttp.ClientSession(headers={"authorization": f"Bearer {access.token}"}, timeout=timeout) as http:
        yield partial(_download, http, access.url)


async def _download(
    http: aiohttp.ClientSession, url: str, path: str, query: Mapping[str, str | int]
) -> AsyncIterator[bytes]:
    try:
        # A proxy's sign-in page must not pass for the answer.
        async with http.get(url + path, params=query, allow_redirects=False) as response:
            if response.status != 200:
                cause = string(parsed(await response.read()), "error") or response.reason
                raise ToolledgerError(f"{cause} ({response.status})")
            async for chunk in response.content.iter_any():
                yield chunk
    except aiohttp.ClientPayloadError:
        raise ToolledgerError("the answer was cut short; the server's log has the cause") from None
    except aiohttp.ClientError as error:
        raise ToolledgerError(f"cannot read from {url}: {error}") from None
