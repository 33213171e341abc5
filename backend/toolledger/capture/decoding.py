"""Decompresses a response as it arrives. A few bytes can unpack to any size, so the output comes in bounded pieces."""

import zlib
from collections.abc import Callable, Iterator
from functools import partial

import brotli  # type: ignore[import-untyped]

from toolledger.common import zstd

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
