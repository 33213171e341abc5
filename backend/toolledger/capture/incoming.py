"""The response of a provider or an MCP server, as it arrives."""

from collections import deque
from errno import ECONNRESET
from io import BytesIO
from typing import TYPE_CHECKING

from toolledger.capture.outgoing import HOP_HEADERS, UpstreamRequest
from toolledger.errors import ToolledgerError
from toolledger.scanning import MARKER
from toolledger.web.exchange import Exchange

if TYPE_CHECKING:
    from aiohttp import StreamReader
    from aiohttp.connector import Connection
    from aiohttp.http import RawResponseMessage

# The body is passed on decoded. The rest would bind a browser to the provider's word about our address.
_NOT_RELAYED = HOP_HEADERS | {
    b"content-encoding",
    b"date",
    b"server",
    b"set-cookie",
    b"alt-svc",
    b"strict-transport-security",
}
_SHORTEST_SECRET = 8

RawHeaders = list[tuple[bytes, bytes]]


class UpstreamFailed(ToolledgerError):
    status = 502


class UpstreamSilent(UpstreamFailed):
    status = 504


class Incoming:
    """Release it after use."""

    def __init__(
        self, request: UpstreamRequest, connection: "Connection", head: "RawResponseMessage", content: "StreamReader"
    ) -> None:
        self._request, self._connection, self._content = request, connection, content
        self._handler, self.was_reset = connection.protocol, False
        self.status, self.headers, self._raw_headers = head.code, head.headers, head.raw_headers
        self.content_type = self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def has_ended(self) -> bool:
        return self._content.at_eof()

    def release(self) -> None:
        """The connection is used again, unless a part of the request or of the response is still under way."""
        if (handler := self._connection.protocol) is not None and handler.writing_paused:
            handler.abort()
        self._connection.release()

    def close(self) -> None:
        """Hang up. Whoever waits for a chunk gets a failure."""
        self._content.set_exception(ConnectionAbortedError())
        self._connection.close()

    def relayed_headers(self) -> RawHeaders:
        return [(lower, value) for name, value in self._raw_headers if (lower := name.lower()) not in _NOT_RELAYED]

    async def next_chunk(self) -> bytes:
        """All that has arrived; empty at the end.

        aiohttp's own `readany` raises ahead of the bytes that came before a failure, and takes ten times as long over a
        burst of small events.
        """
        content = self._content
        while content.at_eof() or not content._buffer:
            if cause := content.exception():
                lost = self._handler.exception() if self._handler is not None else None
                self.was_reset |= isinstance(lost, OSError) and lost.errno == ECONNRESET
                raise failure(self._request, cause, "broke off its response")
            if content.at_eof():
                return b""
            silence = content._loop.call_later(self._request.timeout_seconds, content.set_exception, TimeoutError())
            try:
                await content._wait("next_chunk")
            except Exception as error:
                content.set_exception(content.exception() or error)
            finally:
                silence.cancel()
        if len(content._buffer) > 1:
            content._buffer = deque([b"".join(content._buffer)])
        return content._read_nowait(-1)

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
