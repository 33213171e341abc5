"""The response of a provider or an MCP server, as it arrives."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import TYPE_CHECKING

from toolledger.capture.decoding import DECODING_ERRORS, decoder_for
from toolledger.capture.outgoing import HOP_HEADERS, UpstreamRequest
from toolledger.common.errors import ToolledgerError
from toolledger.rules.scanning import MARKER
from toolledger.web.exchange import Exchange

if TYPE_CHECKING:
    from aiohttp import ClientResponse

READ_AHEAD_BYTES = 1024 * 1024

# The body is passed on decoded. A browser would apply the other headers to our address, not to the provider's.
_NOT_RELAYED = HOP_HEADERS | {
    b"content-encoding",
    b"date",
    b"server",
    b"set-cookie",
    b"alt-svc",
    b"strict-transport-security",
}
_SHORTEST_SECRET = 8
_RECHECK_SECONDS = 1

RawHeaders = list[tuple[bytes, bytes]]


class UpstreamFailed(ToolledgerError):
    status = 502
    was_sent = True
    """False where no connection was made, so that the other side cannot have acted on the request."""


class UpstreamSilent(UpstreamFailed):
    status = 504


class UpstreamResponse:
    """Release it after use.

    When a connection breaks, aiohttp drops the bytes that nobody has read yet, and those may say what went wrong. So a
    task reads the body as it arrives, also while the caller is busy, and a failure is raised after the last byte.
    """

    def __init__(self, request: UpstreamRequest, response: "ClientResponse") -> None:
        self._request, self._response = request, response
        self.status, self.headers = response.status, response.headers
        self.content_type = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        self._decode = decoder_for(self.headers.get("content-encoding", ""))
        self._decoded: Iterator[bytes] = iter(())
        self._next = b""
        self._received = bytearray()
        self._error: BaseException | None = None
        self._has_news, self._has_space = asyncio.Event(), asyncio.Event()
        self._reading: asyncio.Task[None] | None = None
        if response.content.exception() is None:
            self._received += response.content.read_nowait()
        if not response.content.at_eof():
            self._reading = asyncio.create_task(self._read_ahead())

    @property
    def has_ended(self) -> bool:
        """The caller has had the whole body."""
        return self._response.content.at_eof() and not (self._received or self._peek())

    @property
    def was_reset(self) -> bool:
        """aiohttp names the socket's error only in the text of its own."""
        return ConnectionResetError.__name__ in repr(self._error)

    def release(self) -> None:
        """The connection is used again, unless a part of the request or of the response is still under way."""
        if self._reading:
            self._reading.cancel()
        self._response.release()

    def close(self) -> None:
        """Hang up. Whoever waits for a chunk gets a failure."""
        self._error = self._error or ConnectionAbortedError()
        self._has_news.set()
        self.release()

    def relayed_headers(self) -> RawHeaders:
        headers = self._response.raw_headers
        return [(lower, value) for name, value in headers if (lower := name.lower()) not in _NOT_RELAYED]

    async def next_chunk(self) -> bytes:
        """What has arrived since the last call, decompressed. Empty at the end."""
        while not self._peek():
            if self._received:
                self._decoded = self._decode(bytes(self._received))
                self._received.clear()
                self._has_space.set()
            elif self._error:
                raise failure(self._request, self._error, "broke off its response")
            elif self._response.content.at_eof():
                break
            else:
                self._has_news.clear()
                await self._has_news.wait()
        chunk, self._next = self._next, b""
        return chunk

    def _peek(self) -> bytes:
        try:
            self._next = self._next or next(filter(None, self._decoded), b"")
        except DECODING_ERRORS:
            raise UpstreamFailed(f"{self._request.address} sent a response that cannot be decompressed") from None
        return self._next

    async def _read_ahead(self) -> None:
        try:
            while not self._response.content.at_eof():
                await self._fill_buffer()
                while len(self._received) >= READ_AHEAD_BYTES:
                    self._has_space.clear()
                    await self._has_space.wait()
        except Exception as error:
            self._error = error
        self._has_news.set()

    async def _fill_buffer(self) -> None:
        """Read until the buffer is full or the body ends. Raises TimeoutError if the other side is silent too long.

        After a malformed chunk aiohttp closes the connection but wakes no reader, and only a new read finds that out.
        So the read is begun again every second.
        """
        content, timeout = self._response.content, self._request.timeout_seconds
        deadline = time.monotonic() + timeout
        while (seconds_left := deadline - time.monotonic()) > 0:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(seconds_left, _RECHECK_SECONDS)):
                    while not content.at_eof() and len(self._received) < READ_AHEAD_BYTES:
                        chunk = await content.readany()
                        self._received += chunk
                        self._has_news.set()
                        deadline = time.monotonic() + timeout
                    return
        raise TimeoutError

    async def read(self, limit: int, exchange: Exchange) -> tuple[bytes, bool]:
        """The body, less any credential that an error quotes, and whether it was broken off past `limit`."""
        chunks = BytesIO()
        while chunks.tell() <= limit and (chunk := await self.next_chunk()):
            exchange.hold_more(chunks.write(chunk))
        body = chunks.getvalue()
        for secret in self._request.secrets if self.status >= 400 else ():
            if len(secret) >= _SHORTEST_SECRET:
                body = body.replace(secret.encode(), MARKER.encode())
        return body, chunks.tell() > limit

    async def pass_on(self, exchange: Exchange) -> None:
        """Relay the rest of the body, unread."""
        while chunk := await self.next_chunk():
            await exchange.write(chunk)


def failure(request: UpstreamRequest, error: BaseException, what: str) -> UpstreamFailed:
    if isinstance(error, TimeoutError):
        return UpstreamSilent(f"{request.address} was silent for {request.timeout_seconds:g} s")
    cause = error.strerror if isinstance(error, OSError) else None
    return UpstreamFailed(f"{request.address} {what}: {cause or type(error).__name__}")
