"""A client's connection: uvicorn's HTTP/1.1, wrapped in an asyncio protocol that adds what ASGI lacks.

Uvicorn does not limit a request's head, which is read before any credential is checked. So the wrapper follows the
bytes with a parser of its own, and limits the head's size and time. It also gives each request its transport, and a
future that is done when the client hangs up.
"""

import asyncio
from contextlib import suppress
from typing import Any, cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from toolledger.web.exchange import HANG_UP, TRANSPORT

MAX_HEAD_BYTES = 256 * 1024
HEAD_SECONDS = 120


class HttpConnection(asyncio.Protocol):
    """Give this class to uvicorn as its `http` setting."""

    def __init__(self, *, app_state: dict[str, Any], **options: Any) -> None:
        self._app_state, self._options = app_state, options

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._hang_up: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._limits = _HeadLimits(self._transport)
        self._parser = HttpRequestParser(self._limits)
        state = self._app_state | {HANG_UP: self._hang_up, TRANSPORT: transport}
        self._uvicorn: asyncio.Protocol = HttpToolsProtocol(app_state=state, **self._options)
        self._uvicorn.connection_made(self._transport)
        self._limits.start_clock()

    def connection_lost(self, exc: Exception | None) -> None:
        self._limits.reset()
        self._hang_up.set_result(None)
        self._uvicorn.connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._limits.pending_bytes += len(data)
        with suppress(HttpParserError, HttpParserUpgrade):  # uvicorn meets these too, and deals with them
            self._parser.feed_data(data)
        self._uvicorn.data_received(data)
        self._limits.enforce()

    def pause_writing(self) -> None:
        self._uvicorn.pause_writing()

    def resume_writing(self) -> None:
        self._uvicorn.resume_writing()


class _HeadLimits:
    """The parser calls the `on_` methods."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._deadline: asyncio.TimerHandle | None = None
        self.pending_bytes = 0
        """Received since the last read that ended a head or brought some of a body."""

    def on_headers_complete(self) -> None:
        self.reset()

    def on_body(self, _: bytes) -> None:
        self.reset()

    def on_message_complete(self) -> None:
        self.reset()

    def reset(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self.pending_bytes, self._deadline = 0, None

    def start_clock(self) -> None:
        self._deadline = self._deadline or asyncio.get_running_loop().call_later(HEAD_SECONDS, self._transport.close)

    def enforce(self) -> None:
        if not self.pending_bytes or self._transport.is_closing():
            return
        if self.pending_bytes <= MAX_HEAD_BYTES:
            self.start_clock()
            return
        message = b"The request's address and headers are over %d KiB." % (MAX_HEAD_BYTES >> 10)
        self._transport.write(
            b"HTTP/1.1 400 Bad Request\r\ncontent-type: text/plain; charset=utf-8\r\n"
            b"content-length: %d\r\nconnection: close\r\n\r\n%b" % (len(message), message)
        )
        self._transport.close()
