"""One request's way to the MCP server and back. All goes on at once, but for a result, which follows its commit."""

import re
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, suppress
from functools import partial

from msgspec.structs import replace

from toolledger.capture.incoming import UpstreamFailed, UpstreamResponse
from toolledger.capture.outgoing import UpstreamRequest
from toolledger.capture.transport import Transport
from toolledger.common import jsondoc
from toolledger.common.errors import TooLarge, ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member
from toolledger.common.offload import offload
from toolledger.common.sightings import Outcome
from toolledger.web.exchange import ClientGone, Exchange
from toolledger.wires.mcp.channel import Channel
from toolledger.wires.mcp.interceptor import Interceptor
from toolledger.wires.mcp.messages import MAX_PACKET_BYTES, PAST_THE_LIMIT, Packet, own_request, read_leniently
from toolledger.wires.mcp.oversize import past_the_limit
from toolledger.wires.sse import Frame, FrameReader, encode_frame

SESSION_HEADER = "mcp-session-id"
_EVENT_STREAM = "text/event-stream"
_JSON = (b"content-type", b"application/json")
_LISTENING = "subscriptions/listen"
_QUOTED_BYTES = 64 * 1024
_GAVE_UP_WAITING = (408, 499)  # a proxy may say these while the tool runs
_BEFORE_DATA = re.compile(rb"(?:(?:event|id|retry):[^\r\n]*\r?\n)*data: ?")
_EVENT_ID = re.compile(rb"id:(?<![^\r\n]id:)[ \t]*(\S[^\r\n]*)")
"""At the start of a line. With the look-behind first, a search would be many times slower."""
_RETRY = re.compile(rb"(?m)^retry: ?(\d{1,9})\r?$")
_RETRY_WITHIN_BYTES = 1024


class Relay:
    def __init__(self, http: Transport, exchange: Exchange, outgoing: UpstreamRequest, session: Interceptor) -> None:
        self._http, self._exchange, self._outgoing = http, exchange, outgoing
        self._session = session
        self._channel = Channel(exchange.headers)
        self._upstream: UpstreamResponse | None = None
        self._denials: list[Json] = []
        self._is_batch = self._only_listens = self._was_stopped = False
        self.on_session_id: Callable[[str], Awaitable[None]] | None = None

    def stop_listening(self) -> None:
        """End a stream that has no end of its own."""
        if self._only_listens and self._upstream and self._exchange.answering:
            self._was_stopped = True
            self._upstream.close()

    async def run(self, packet: Packet) -> None:
        messages, self._denials = await self._session.admit(packet, self._channel)
        self._is_batch = packet.is_batch
        self._only_listens = all(member(message, "method") == _LISTENING for message in messages)
        if self._denials and not messages:
            is_owed = any(denial["id"] is not None for denial in self._denials)
            return await self._exchange.answer(200 if is_owed else 400, self._encoded([]), [_JSON])
        if self._denials:
            self._outgoing.body = jsondoc.dumps(messages)
        try:
            with self._exchange.while_connected():
                last = await self._relay()
        except ClientGone:
            await self._session.close(self._channel, Outcome.CANCELLED, "The client hung up before the result came.")
            raise
        except BaseException as error:
            cause = error if isinstance(error, ToolledgerError) else "the tap stopped"
            was_sent = not isinstance(error, UpstreamFailed) or error.was_sent
            await self._session.close(self._channel, Outcome.FAILED, f"No result came: {cause}.", was_accepted=was_sent)
            if not self._was_stopped:
                raise
            last = b""
        finally:
            if self._upstream:
                self._upstream.release()
        return await self._exchange.write(last, last=True)

    async def _relay(self) -> bytes:
        """Returns the last bytes of the answer, which has begun."""
        exchange, channel = self._exchange, self._channel
        upstream = self._upstream = await self._http.send(self._outgoing, may_move=True)
        status, headers = upstream.status, upstream.relayed_headers()
        if self.on_session_id and SESSION_HEADER in upstream.headers:
            await self.on_session_id(upstream.headers[SESSION_HEADER])
        is_forgotten = status == 404 and SESSION_HEADER in exchange.headers
        if status == 401 or is_forgotten:  # the client signs in or starts a session, and sends the same call again
            await self._session.turn_away(channel)
        if SESSION_HEADER in exchange.headers and (is_forgotten or (exchange.method == "DELETE" and status < 300)):
            await self._session.end_session()

        if upstream.content_type == _EVENT_STREAM:
            await exchange.start(status, headers)
            await self._relay_events(upstream)
            await self._session.close(channel, Outcome.FAILED, "The server's stream ended without a result.")
        elif channel.pending or channel.last_event_id or self._denials or status >= 400:
            body = await self._whole_answer(upstream)
            if status == 202 and self._denials:
                status, headers = 200, [_JSON]
            await exchange.start(status, [*headers, (b"content-length", b"%d" % len(body))])
            return body
        else:
            await exchange.start(status, headers)
            await upstream.pass_on(exchange)
        return b""

    async def _whole_answer(self, upstream: UpstreamResponse) -> bytes:
        body, is_too_large = await upstream.read(MAX_PACKET_BYTES, self._exchange)
        if is_too_large:
            return self._encoded(await self._give_up(body))
        packet, changed = await self._intercept(body)
        if self._channel.pending or self._channel.resumed_calls:
            # It is quoted whole or not at all: the scanner might not know a secret that was cut.
            # An answer that holds other calls' results is not quoted, or they would seem to be this call's.
            is_quoted = len(body) <= _QUOTED_BYTES and not any(member(one, "result") for one in packet.messages)
            quote = body.decode(errors="replace") if is_quoted else f"({len(body)} bytes)"
            reason = f"The server answered with status {upstream.status} and no result: {quote}"
            is_turned_down = 400 <= upstream.status < 500 and upstream.status not in _GAVE_UP_WAITING
            await self._session.close(self._channel, Outcome.FAILED, reason, was_accepted=not is_turned_down)
        if changed or (self._denials and upstream.status < 300):
            return await offload(len(body), partial(self._encoded, packet.messages))
        return body

    def _encoded(self, messages: list[Json]) -> bytes:
        answers = [*messages, *self._denials]
        return Packet(answers, self._is_batch or len(answers) != 1).encode()

    async def _relay_events(self, upstream: UpstreamResponse) -> None:
        reader, write = FrameReader(MAX_PACKET_BYTES), self._exchange.write
        await self._write_events(self._denials)
        try:
            async for frame in self._frames(upstream, reader):
                await write(await self._event(frame))
        except TooLarge:
            await self._write_events(await self._give_up(reader.rest))
        else:
            await write(reader.rest)

    async def _frames(self, upstream: UpstreamResponse, reader: FrameReader) -> AsyncIterator[Frame]:
        while chunk := await upstream.next_chunk():
            self._exchange.hold_more(len(chunk))
            for frame in reader.feed(chunk):
                yield frame
                self._exchange.hold_more(-len(frame.raw))

    async def _write_events(self, messages: list[Json]) -> None:
        await self._exchange.write(b"".join(encode_frame(jsondoc.dumps(message), "message") for message in messages))

    async def _event(self, frame: Frame) -> bytes:
        span = _only_data_line(frame.raw)
        fields = frame.raw[: span.start] + frame.raw[span.stop :] if span else frame.raw.removeprefix(BOM_UTF8)
        if retry := _RETRY.search(frame.raw, 0, _RETRY_WITHIN_BYTES):
            self._channel.retry_seconds = int(retry[1]) / 1000
        event = await self._amended(frame, span)
        if ids := _EVENT_ID.findall(fields):
            await self._session.saw_event(self._channel, ids[-1].rstrip())
        return event

    async def _amended(self, frame: Frame, span: slice | None) -> bytes:
        if not (data := memoryview(frame.raw)[span] if span else frame.data):
            return frame.raw
        packet, changed = await self._intercept(data)
        if not changed:
            return frame.raw
        amended = await offload(len(data), packet.encode)
        return frame.raw[: span.start] + amended + frame.raw[span.stop :] if span else frame.with_data(amended)

    async def _intercept(self, data: bytes | memoryview) -> tuple[Packet, bool]:
        packet = await offload(len(data), partial(read_leniently, data))
        found = self._session.hear(packet, self._channel)
        return packet, bool(found) and await self._session.amend(packet, found, self._channel, self._list_tools)

    async def _give_up(self, start: bytes) -> list[Json]:
        """Answer the calls whose results are in an answer that is too large to read."""
        calls = [(request.id, call) for request, call in self._channel.running]
        if not calls:
            raise UpstreamFailed(f"the MCP server's answer is over the limit of {MAX_PACKET_BYTES >> 20} MiB")
        self._channel.is_resumable = False
        await self._session.close(self._channel, Outcome.UNKNOWN, PAST_THE_LIMIT)
        return [past_the_limit(id, call, start) for id, call in calls]

    async def _list_tools(self, params: dict[str, Json]) -> Json:
        message = own_request("tools/list", params)
        headers = [
            (name, "tools/list" if name == "mcp-method" else value)
            for name, value in self._outgoing.headers
            if not name.startswith(("mcp-name", "mcp-param-", "last-event-id", "accept", "content-"))
        ]
        headers += [("accept", f"application/json, {_EVENT_STREAM}"), ("content-type", "application/json")]
        id, body = message["id"], jsondoc.dumps(message)
        request = replace(self._outgoing, method="POST", headers=headers, body=body)
        with suppress(ToolledgerError), ExitStack() as stack:
            upstream = await self._http.send(request, may_move=True)
            stack.callback(upstream.release)
            if upstream.content_type != _EVENT_STREAM:
                return _result_of(id, (await upstream.read(MAX_PACKET_BYTES, self._exchange))[0])
            async for frame in self._frames(upstream, FrameReader(MAX_PACKET_BYTES)):
                if listing := _result_of(id, frame.data or b""):
                    return listing
        return None


def _only_data_line(frame: bytes) -> slice | None:
    """Where the data is in a frame of the usual form. Parsing a frame copies it several times, and it may be large."""
    if not (head := _BEFORE_DATA.match(frame)):
        return None
    end = min(place for mark in (b"\n", b"\r") if (place := frame.find(mark, head.end())) >= 0)
    return slice(head.end(), end) if frame.find(b"data", end) < 0 else None


def _result_of(id: str, data: bytes) -> Json:
    answers = (message for message in read_leniently(data).messages if member(message, "id") == id)
    return member(next(answers, None), "result")
