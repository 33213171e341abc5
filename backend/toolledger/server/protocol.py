"""Uvicorn's HTTP/1.1, with bounds on a request's head. It has none, and a head is read before any credential.

It also tells a request that its body is in and that its client has gone, which ASGI needs a timer and a task for.
"""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from toolledger.web.exchange import HANG_UP, HAS_ARRIVED
from toolledger.web.resets import TRANSPORT

MAX_HEAD_BYTES = 256 * 1024
HEAD_SECONDS = 120


class BoundedHeads(HttpToolsProtocol):
    _unfinished_bytes = 0
    """Received in reads that brought neither the end of a head nor any of a body."""
    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state = self.app_state | {HANG_UP: self.loop.create_future(), TRANSPORT: transport}
        self._await_progress()

    def connection_lost(self, exc: Exception | None) -> None:
        self._progressed()
        self.app_state[HANG_UP].set_result(None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._unfinished_bytes += len(data)
        super().data_received(data)
        if self._unfinished_bytes > MAX_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The request's address and headers are over {MAX_HEAD_BYTES >> 10} KiB.")
        elif self._unfinished_bytes and (self.cycle is None or self.cycle.response_complete):
            self._await_progress()

    def on_headers_complete(self) -> None:
        self._progressed()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._progressed()
        super().on_body(body)

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self.scope["state"][HAS_ARRIVED] = True
        if not self.pipeline:
            self.flow.resume_reading()  # a long body pauses it, and a hang-up would go unnoticed

    def _await_progress(self) -> None:
        self._deadline = self._deadline or self.loop.call_later(HEAD_SECONDS, self.transport.close)

    def _progressed(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._unfinished_bytes, self._deadline = 0, None
