"""Asking a server's GraphQL API."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp

from toolledger.cli.access import Access
from toolledger.cli.downloading import CONNECT_SECONDS, SILENCE_SECONDS
from toolledger.common.errors import ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, parsed, string, string_at

_PATH = "/graphql"
_PROTOCOL = "graphql-transport-ws"
_HEARTBEAT_SECONDS = 20


class Api:
    def __init__(self, http: aiohttp.ClientSession, url: str) -> None:
        self._http, self._url = http, url + _PATH

    async def ask(self, query: str, **variables: Json) -> Json:
        """The answer's data."""
        operation = {"query": query, "variables": variables}
        async with self._http.post(self._url, json=operation, allow_redirects=False) as response:
            answer = parsed(await response.read())
            return _data_in(answer, string(answer, "error") or f"{response.reason} ({response.status})")

    async def subscribe(self, query: str, **variables: Json) -> AsyncIterator[Json]:
        """The data of each message. It ends only with an error."""
        async with self._http.ws_connect(self._url, protocols=[_PROTOCOL], heartbeat=_HEARTBEAT_SECONDS) as socket:
            await socket.send_json({"type": "connection_init"})
            async for frame in socket:
                message = parsed(frame.data)
                kind, payload = member(message, "type"), member(message, "payload")
                if kind == "connection_ack":
                    operation = {"query": query, "variables": variables}
                    await socket.send_json({"type": "subscribe", "id": "1", "payload": operation})
                elif kind in ("next", "error", "complete"):
                    yield _data_in(payload if kind == "next" else {"errors": payload}, "the server ended the stream")
        raise ToolledgerError("the server closed the connection")


def _data_in(answer: Json, otherwise: str) -> Json:
    errors, data = member(answer, "errors"), member(answer, "data")
    if errors or not data:
        raise ToolledgerError((string_at(errors[0], "message") if isinstance(errors, list) else None) or otherwise)
    return data


@asynccontextmanager
async def api_of(access: Access) -> AsyncIterator[Api]:
    timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS, sock_read=SILENCE_SECONDS)
    try:
        async with aiohttp.ClientSession(headers={"authorization": f"Bearer {access.token}"}, timeout=timeout) as http:
            yield Api(http, access.url)
    except aiohttp.ClientError as error:
        raise ToolledgerError(f"cannot read from {access.url}: {error}") from None
