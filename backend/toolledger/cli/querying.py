"""Asking a server's GraphQL API."""

import json
from collections.abc import Iterator
from contextlib import suppress

from toolledger.cli.access import Access
from toolledger.cli.downloading import response_to, unreadable_on
from toolledger.common.errors import ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, parsed, string, string_at

_PATH = "/graphql"
_PROTOCOL = "graphql-transport-ws"


class Api:
    def __init__(self, access: Access) -> None:
        self._access = access

    def ask(self, query: str, **variables: Json) -> Json:
        """The answer's data."""
        with response_to(
            self._access, _PATH, json.dumps({"query": query, "variables": variables}).encode()
        ) as response:
            answer = parsed(response.read())
        return _data_in(answer, string(answer, "error") or f"{response.reason} ({response.status})")

    def subscribe(self, query: str, **variables: Json) -> Iterator[Json]:
        """The data of each message. It ends only with an error."""
        from websockets import ConnectionClosed, Subprotocol, WebSocketException  # slow to load, and seldom needed
        from websockets.sync.client import connect

        url, headers = f"ws{self._access.url.removeprefix('http')}{_PATH}", self._access.headers
        protocols = [Subprotocol(_PROTOCOL)]
        with (
            unreadable_on(self._access, WebSocketException),
            connect(url, subprotocols=protocols, additional_headers=headers, proxy=None, max_size=None) as socket,
            suppress(ConnectionClosed),
        ):
            socket.send(json.dumps({"type": "connection_init"}))
            for message in map(parsed, socket):
                kind, payload = member(message, "type"), member(message, "payload")
                if kind == "connection_ack":
                    operation = {"query": query, "variables": variables}
                    socket.send(json.dumps({"type": "subscribe", "id": "1", "payload": operation}))
                elif kind in ("next", "error", "complete"):
                    yield _data_in(payload if kind == "next" else {"errors": payload}, "the server ended the stream")
        raise ToolledgerError("the server closed the connection")


def _data_in(answer: Json, otherwise: str) -> Json:
    errors, data = member(answer, "errors"), member(answer, "data")
    if errors or not data:
        raise ToolledgerError((string_at(errors[0], "message") if isinstance(errors, list) else None) or otherwise)
    return data
