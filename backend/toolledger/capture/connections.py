"""Connections to providers and MCP servers, which keep all that arrived before they were closed."""

from functools import partial

from aiohttp import TCPConnector
from aiohttp.client_proto import ResponseHandler


class Connector(TCPConnector):
    def __init__(self, idle_seconds: float) -> None:
        super().__init__(limit=0, keepalive_timeout=idle_seconds)
        self._factory = partial(_PatientHandler, loop=self._loop)  # type: ignore[assignment]


class _PatientHandler(ResponseHandler):
    """TLS reports a close even while reading is paused, and aiohttp would then drop what it has yet to decode."""

    _close_when_read: partial[None] | None = None

    def connection_lost(self, exc: BaseException | None) -> None:
        if self._reading_paused:
            self._connection_lost_called = self._should_close = True  # so that nobody waits for it or uses it again
            self._close_when_read = partial(self.connection_lost, exc)
        else:
            super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        # aiohttp tells of a malformed chunk only whoever waits for a head, and leaves the body's reader waiting.
        if self._exception and self._payload and not self._payload.is_eof():
            self._payload.set_exception(self._exception)

    def resume_reading(self, resume_parser: bool = True) -> None:
        super().resume_reading(resume_parser)
        if self._close_when_read and not self._reading_paused:
            self._loop.call_soon(self._close_when_read)  # not now, as the parser may be the caller
            self._close_when_read = None
