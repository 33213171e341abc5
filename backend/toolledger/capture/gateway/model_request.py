"""What a client asked for, as far as it is known before the provider is called."""

from datetime import datetime
from uuid import UUID

from msgspec import Struct

from toolledger.common.ids import new_id
from toolledger.common.jsonfields import string
from toolledger.common.places import Place
from toolledger.common.principal import Principal
from toolledger.rules import clients
from toolledger.rules.clients.places import place_told
from toolledger.web.exchange import Exchange
from toolledger.wires.request import Parts, split_request
from toolledger.wires.table import Endpoint
from toolledger.wires.traces import trace_and_span_of

HASHING_SPEEDUP = 16
"""Cutting a body into parts, or hashing it, is about this much quicker than scanning it."""

_OPENING_MESSAGES = 5


class ModelRequest(Struct, kw_only=True):
    id: UUID
    at: datetime
    principal: Principal
    endpoint: Endpoint
    path: str
    body: bytes
    """Decompressed."""
    parts: Parts
    model: str | None
    streams: bool
    client: str | None
    client_version: str | None = None
    session: clients.WireSession
    trace_id: str | None

    @property
    def continues(self) -> str | None:
        return self.endpoint.wire.continues(self.parts.settings)

    @property
    def place(self) -> Place | None:
        """A client that we know tells its model where it works, in the system prompt or just after."""
        opening = (self.parts.system, *self.parts.messages[:_OPENING_MESSAGES]) if self.client else ()
        return place_told(memoryview(part) for part in opening if part is not None)


def read_request(
    exchange: Exchange, principal: Principal, endpoint: Endpoint, body: bytes, at: datetime
) -> ModelRequest:
    headers = exchange.headers
    parts = split_request(endpoint.wire, body)
    client = clients.client_of(headers)
    return ModelRequest(
        id=new_id(at),
        at=at,
        principal=principal,
        endpoint=endpoint,
        path=exchange.path,
        body=body,
        parts=parts,
        model=endpoint.model or string(parts.settings, "model"),
        streams=parts.settings.get("stream") is True or ":stream" in exchange.path,
        client=client,
        client_version=client and clients.version_of(client, headers),
        session=clients.session_of(headers, parts.settings.get("metadata")),
        trace_id=trace_and_span_of(headers.get("traceparent"))[0],
    )
