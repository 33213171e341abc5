"""Decompresses bodies. A few bytes can unpack to any size, so a response comes in pieces, and a request has a limit."""

import asyncio
import zlib
from collections.abc import Callable, Iterator
from functools import partial

import brotli  # type: ignore[import-untyped]

from toolledger.common import zstd
from toolledger.common.errors import BadInput, TooLarge
from toolledger.web.exchange import MAX_BODY_BYTES, Exchange

ACCEPTED_ENCODINGS = "gzip, br, zstd"
DECODING_ERRORS = (zlib.error, zstd.ZstdError, brotli.error)
_PIECE_BYTES = 256 * 1024

Decoder = Callable[[bytes], Iterator[bytes]]
"""Takes the next bytes of a body, and yields all that they unpack to."""


def decoder_for(content_encoding: str) -> Decoder:
    match content_encoding.lower():
        case "gzip" | "x-gzip" | "deflate":
            return _Gzip().decode
        case "zstd":
            return _Zstd().decode
        case "br":
            return partial(_decode_brotli, brotli.Decompressor())
    return lambda data: iter([data])


class _Gzip:
    """A body may be several gzip members in a row."""

    def __init__(self) -> None:
        self._member = zlib.decompressobj(zlib.MAX_WBITS | 32)

    def decode(self, data: bytes) -> Iterator[bytes]:
        while (piece := self._member.decompress(data, _PIECE_BYTES)) or data:
            yield piece
            if self._member.eof:
                data, self._member = self._member.unused_data, zlib.decompressobj(zlib.MAX_WBITS | 32)
            else:
                data = self._member.unconsumed_tail


class _Zstd:
    """A body may be several frames in a row."""

    def __init__(self) -> None:
        self._frame = zstd.ZstdDecompressor()

    def decode(self, data: bytes) -> Iterator[bytes]:
        while data or not self._frame.needs_input:
            yield self._frame.decompress(data, _PIECE_BYTES)
            data = b""
            if self._frame.eof:
                data, self._frame = self._frame.unused_data, zstd.ZstdDecompressor()


def _decode_brotli(stream: brotli.Decompressor, data: bytes) -> Iterator[bytes]:
    while piece := stream.process(data, output_buffer_limit=_PIECE_BYTES):
        yield piece
        data = b""


async def decompressed_body(exchange: Exchange, sent: bytes) -> bytes:
    if (encoding := exchange.headers.get("content-encoding", "identity").lower()) == "identity":
        return sent
    body = await asyncio.to_thread(_decompressed, sent, encoding)
    exchange.hold(len(sent) + len(body))
    return body


def _decompressed(data: bytes, encoding: str) -> bytes:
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
    except DECODING_ERRORS:
        body, is_whole = b"", False
    if len(body) >= room:
        raise TooLarge(f"the request body unpacks to more than the limit of {MAX_BODY_BYTES >> 20} MiB")
    if not is_whole:
        raise BadInput(f"the request body is not one whole {encoding} stream")
    return bytes(body)
