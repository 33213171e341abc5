"""Relays one request. Bytes reach the client at once, except the last, which wait until the request is committed."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from toolledger.capture.gateway.model_request import ModelRequest
from toolledger.capture.gateway.preparing import RelayResult
from toolledger.capture.gateway.upstream import ProviderRequest
from toolledger.capture.incoming import RawHeaders, UpstreamFailed, UpstreamResponse
from toolledger.capture.transport import Transport
from toolledger.common import clock
from toolledger.common.errors import ToolledgerError
from toolledger.common.offload import offload
from toolledger.store.tables.requests import Status
from toolledger.web.exchange import ClientGone, Exchange
from toolledger.web.resets import reset_on_close
from toolledger.wires.response import MAX_RESPONSE_BYTES, ResponseReader, ResponseTooLarge
from toolledger.wires.translation import translate_error

LAST_FRAME_SECONDS = 1
"""On a wire with no closing event, the silence after the model has finished that is taken for the stream's end."""
REQUEST_ID_HEADER = b"x-toolledger-request-id"


class Relay:
    def __init__(self, exchange: Exchange, request: ModelRequest, outgoing: ProviderRequest) -> None:
        self._exchange, self._request, self._outgoing = exchange, request, outgoing
        self._relayed = RelayResult(status=Status.INTERRUPTED, provider=outgoing.provider, outgoing=outgoing)
        self._upstream: UpstreamResponse | None = None
        self._reader: ResponseReader | None = None
        self._headers: RawHeaders = [(REQUEST_ID_HEADER, str(request.id).encode())]
        self._held: list[bytes] = []
        self._is_between_frames = False

    async def run(self, http: Transport, record: Callable[[RelayResult], Awaitable[None]]) -> None:
        """A failure is raised if no answer has begun, so that the caller can answer with it."""
        try:
            await self._receive_and_record(http, record)
        except ToolledgerError as error:
            if not self._exchange.answering:
                raise
            # The answer is left unfinished, so that no client takes a part of it for the whole.
            # A provider's own cut is passed on as it came: some clients retry a reset, but not a close or an event.
            if self._upstream and self._upstream.was_reset:
                reset_on_close(self._exchange)
            elif self._is_between_frames and not isinstance(error, UpstreamFailed):
                await self._exchange.write(self._request.endpoint.wire.error_frame(error.status, str(error)))
        else:
            await self._deliver()
        finally:
            if self._upstream:
                self._upstream.release()

    async def _receive_and_record(self, http: Transport, record: Callable[[RelayResult], Awaitable[None]]) -> None:
        relayed = self._relayed
        try:
            with self._exchange.while_connected():
                await self._receive(http)
        except BaseException as error:
            if self._upstream:
                self._upstream.close()
            if isinstance(error, ToolledgerError):
                relayed.error = str(error)
                if not self._exchange.answering:
                    relayed.status, relayed.http_status = Status.FAILED, error.status
            else:
                relayed.error = "the client hung up" if isinstance(error, ClientGone) else "the gateway stopped"
            await self._conclude(was_cut=True)
            with suppress(ToolledgerError):
                await record(relayed)
            raise
        await self._conclude(was_cut=False)
        await record(relayed)

    async def _receive(self, http: Transport) -> None:
        outgoing, relayed = self._outgoing, self._relayed
        upstream = self._upstream = await http.send(outgoing)
        relayed.http_status, relayed.first_byte_at = upstream.status, clock.now()
        translation, is_ok = outgoing.translation, upstream.status < 300
        if is_ok and not translation:
            self._headers += upstream.relayed_headers()
            is_event_stream = upstream.content_type == "text/event-stream"
            # Some servers label a stream wrongly, or not at all.
            is_event_stream |= self._request.streams and "json" not in upstream.content_type
            await self._follow(upstream, is_event_stream)
        elif is_ok and translation and translation.streams:
            self._headers += [(b"content-type", b"text/event-stream"), (b"cache-control", b"no-cache")]
            stream = translation.stream()
            await self._follow(upstream, True, stream.feed, stream.finish)
        else:
            await self._take_whole(upstream)

    async def _take_whole(self, upstream: UpstreamResponse) -> None:
        body, translation = await whole_body(upstream, self._exchange), self._outgoing.translation
        if translation:
            answer = await offload(
                len(body),
                lambda: translation.answer(body) if upstream.status < 300 else translate_error(upstream.status, body),
            )
            wait = {"retry-after": upstream.headers["retry-after"]} if "retry-after" in upstream.headers else {}
            headers = {"content-type": "application/json"} | wait | answer.headers
            self._headers += [(name.encode(), value.encode()) for name, value in headers.items()]
            self._relayed.http_status, self._held = answer.status, [answer.body]
        else:
            self._headers += upstream.relayed_headers()
            self._held = [body]
        self._reader = ResponseReader(self._request.endpoint.wire, is_event_stream=False)
        self._reader.feed(self._held[0], clock.now())

    async def _follow(
        self,
        upstream: UpstreamResponse,
        is_event_stream: bool,
        convert: Callable[[bytes], bytes] = bytes,
        finish: Callable[[], bytes] = bytes,
    ) -> None:
        wire, held = self._request.endpoint.wire, self._held
        reader = self._reader = ResponseReader(wire, is_event_stream=is_event_stream)
        is_stream = is_event_stream or (self._request.streams and wire.holds_last_frame)
        self._is_between_frames = is_event_stream
        if is_stream:
            await self._write([])
        while not reader.has_ended:
            if held and is_event_stream:
                try:
                    received = await asyncio.wait_for(upstream.next_chunk(), LAST_FRAME_SECONDS)
                except TimeoutError:
                    return
            else:
                received = await upstream.next_chunk()
            chunk = convert(received) if received else finish()
            if held and is_stream and chunk.strip():
                await self._write(held)
                self._is_between_frames = reader.is_between_frames
            kept = reader.content_size
            reader.feed(chunk, clock.now())
            self._exchange.hold_more(reader.content_size - kept)
            # White space ahead of a whole document is a keep-alive.
            is_last = reader.has_ended or reader.may_have_ended or not received
            if is_last or held or (not is_stream and chunk.strip()):
                held.append(chunk)
            elif chunk:
                await self._write([chunk])
                self._is_between_frames = reader.is_between_frames
            if not received:
                return

    async def _write(self, chunks: list[bytes], *, last: bool = False) -> None:
        """Send these and empty their list."""
        exchange, data = self._exchange, b"".join(chunks)
        chunks.clear()
        if not exchange.answering:
            length = [(b"content-length", b"%d" % len(data))] if last else []
            await exchange.start(self._relayed.http_status or 200, self._headers + length)
        if data or last:
            await exchange.write(data, last=last)

    async def _conclude(self, *, was_cut: bool) -> None:
        relayed, reader = self._relayed, self._reader
        if reader is None:
            return
        response = relayed.response = await offload(reader.content_size, lambda: reader.finish(clock.now()))
        if was_cut and not (response.was_assembled and response.is_whole and self._exchange.answering):
            return
        status = relayed.http_status or 200
        if status >= 400 or response.error:
            text = response.document if isinstance(response.document, str) else None
            relayed.status, relayed.error = Status.FAILED, response.error or text or f"the provider answered {status}"
        elif response.is_whole:
            relayed.status = Status.COMPLETED
            if response.unreadable:
                relayed.error = f"{response.unreadable} of the stream's events could not be read"
        elif response.unreadable:
            relayed.status, relayed.error = Status.FAILED, "the provider's response could not be read"
        else:
            relayed.error = "the provider's stream ended before the model had finished"

    async def _deliver(self) -> None:
        upstream = self._upstream
        assert upstream
        has_more = not (self._outgoing.translation or upstream.has_ended)
        await self._write(self._held, last=not has_more)
        if has_more:
            # The client has had everything that matters.
            with suppress(UpstreamFailed), self._exchange.while_connected():
                await upstream.pass_on(self._exchange)
            await self._exchange.write(b"", last=True)


async def whole_body(upstream: UpstreamResponse, exchange: Exchange) -> bytes:
    body, is_too_large = await upstream.read(MAX_RESPONSE_BYTES, exchange)
    if is_too_large:
        raise ResponseTooLarge(MAX_RESPONSE_BYTES)
    return body
