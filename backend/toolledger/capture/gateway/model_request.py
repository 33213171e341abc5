"""What a client asked for, as far as it is known before the provider is called."""

import zlib
from datetime import datetime
from uuid import UUID

import brotli  # type: ignore[import-untyped]
from msgspec import Struct

from toolledger.common import zstd
from toolledger.common.errors import BadInput, TooLarge
from toolledger.common.ids import new_id
from toolledger.common.jsonfields import string
from toolledger.common.places import Place
from toolledger.common.principal import Principal
from toolledger.rules import clients
from toolledger.rules.clients.places import place_told
from toolledger.web.exchange import MAX_BODY_BYTES, Exchange
from toolledger.wires.request import Parts, split_request
from toolledger.wires.table import Endpoint
from toolledger.wires.traces import trace_id_of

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
        client=clients.client_of(headers),
        session=clients.session_of(headers, parts.settings.get("metadata")),
        trace_id=trace_id_of(headers.get("traceparent")),
    )


def decompressed(data: bytes, encoding: str) -> bytes:
    """A small body can unpack to any size, so no more than the limit is ever unpacked."""
    room = MAX_BODY_BYTES + 1
    try:
        if encoding == "br":
            unpacker = brotli.Decompressor()
            body, is_whole = unpacker.process(data, output_buffer_limit=room), unpacker.is_finished()
        elif encoding in ("gzip", "x-gzip", "deflate", "zstd"):
            inflater = zstd.ZstdDecompressor() if encoding == "zstd" else zlib.decompressobj(zlib.MAX_WBITS | 32)
            body = inflater.decompress(data, room)
            is_whole = inflater.eof and not inflater.unused_data
        else:
            raise BadInput("the request's content-encoding must be gzip, deflate, br or zstd")
    except (zlib.error, zstd.ZstdError, brotli.error):
        body, is_whole = b"", False
    if len(body) >= room:
        raise TooLarge(f"the request body unpacks to more than the limit of {MAX_BODY_BYTES >> 20} MiB")
    if not is_whole:
        raise BadInput(f"the request body is not one whole {encoding} stream")
    return bytes(body)
