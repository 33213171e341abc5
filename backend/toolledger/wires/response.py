"""Reading a response as it passes. The result is the same wherever the chunks are cut."""

import hashlib
from datetime import datetime

from msgspec import Struct

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput, TooLarge
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import as_text, member, parsed, string
from toolledger.wires.dialogue import Reply, RequestedCall
from toolledger.wires.sse import FrameReader, data_in
from toolledger.wires.wire import Wire

MAX_RESPONSE_BYTES = 64 * 1024 * 1024
"""The limit for a response that comes whole. A stream is mostly framing, so it may be longer."""
MAX_STREAM_BYTES = 4 * MAX_RESPONSE_BYTES

_OUT_OF_TOKENS = ("max_tokens", "length", "max_output_tokens", "model_context_window_exceeded")
_DONE = b"[DONE]"
_FRAMING_BYTES = 100


class ResponseTooLarge(TooLarge):
    status = 502

    def __init__(self, limit: int) -> None:
        super().__init__(f"the provider's response is over the limit of {limit >> 20} MiB")


class Intent(Struct, frozen=True):
    call: RequestedCall
    at: datetime
    incomplete: bool


class Response(Struct, frozen=True, kw_only=True):
    document: Json
    """For a stream, the response that its events add up to; for a body that is no JSON, its text."""
    reply: Reply
    intents: list[Intent]
    was_assembled: bool
    is_whole: bool
    error: str | None
    unreadable: int
    """Events, or whole bodies, that were not JSON objects."""
    size: int
    content_size: int
    """An estimate. No other field depends on where the chunks were cut."""
    sha256: bytes


class ResponseReader:
    """Reads server-sent events, or else one document: an object, or Gemini's array of events."""

    def __init__(self, wire: Wire, *, is_event_stream: bool) -> None:
        self._wire, self._assembly = wire, wire.assembly()
        self._frames = FrameReader() if is_event_stream else None
        self._chunks: list[bytes] = []
        self._digest = hashlib.sha256()
        self._size = self._framing = self._unreadable = 0
        self._closes_array = False

    @property
    def has_ended(self) -> bool:
        """The stream's last event has come."""
        return self._assembly.has_ended

    @property
    def may_have_ended(self) -> bool:
        """The wire has no closing event, so the latest chunk may turn out to be the last."""
        return self._closes_array or (self._wire.holds_last_frame and self._assembly.is_whole)

    @property
    def content_size(self) -> int:
        """Roughly the bytes that are not framing, by which to judge how much work the document is."""
        return max(self._size - self._framing, self._size // 16)

    @property
    def is_between_frames(self) -> bool:
        return self._frames is not None and self._frames.is_between_frames

    def feed(self, chunk: bytes, at: datetime) -> None:
        self._digest.update(chunk)
        self._size += len(chunk)
        limit = MAX_STREAM_BYTES if self._frames else MAX_RESPONSE_BYTES
        if self._size > limit:
            raise ResponseTooLarge(limit)
        if self._frames is None:
            self._chunks.append(chunk)
            if last := chunk.rstrip()[-1:]:
                self._closes_array = last == b"]"
        elif block := self._frames.feed_block(chunk):
            self._read_events(block, at)

    def _read_events(self, block: bytes, at: datetime) -> None:
        assembly = self._assembly
        events = data_in(block)
        self._framing += _FRAMING_BYTES * len(events)
        for data in events:
            if assembly.has_ended:
                return
            try:
                event = jsondoc.loads(data)
            except BadInput:
                event = None
            if type(event) is dict:
                assembly.take(event, at)
            elif data.strip() == _DONE:
                assembly.is_whole = assembly.has_ended = True
            elif data:
                self._unreadable += 1

    def finish(self, at: datetime) -> Response:
        """What has been read so far. Call it once."""
        if self._frames is None:
            document = self._whole_document(at)
        else:
            # Clients read a last frame that lacks its empty line. If it was cut short, it is not unreadable.
            unreadable = self._unreadable
            if rest := self._frames.rest:
                self._read_events(rest + b"\n\n", at)
            self._unreadable, document = unreadable, None
        was_assembled = document is None
        if was_assembled:
            document = self._assembly.document()
        reply = self._wire.read_reply(document)
        whole_calls = ((call, at) for message in reply.messages for call in message.calls)
        ran_out = reply.stop_reason in _OUT_OF_TOKENS
        intents = [
            Intent(call, closed_at or at, closed_at is None or call.incomplete or (call.unparsed and ran_out))
            for call, closed_at in (self._assembly.calls() if was_assembled else whole_calls)
        ]
        intents += [Intent(call, at, True) for call in reply.abandoned_calls]
        if type(document) is dict and self._wire.echoed_keys:
            document = {key: value for key, value in document.items() if key not in self._wire.echoed_keys}
        return Response(
            document=document,
            reply=reply,
            intents=intents,
            was_assembled=was_assembled,
            is_whole=self._assembly.is_whole if was_assembled else not self._unreadable,
            error=_error_in(document, reply),
            unreadable=self._unreadable,
            size=self._size,
            content_size=self.content_size,
            sha256=self._digest.digest(),
        )

    def _whole_document(self, at: datetime) -> Json:
        """None for an array of events, which go to the assembly."""
        data = b"".join(self._chunks)
        try:
            document = jsondoc.loads(data)
        except BadInput:
            document = _cut_array(data)
        if type(document) is dict:
            return document
        if type(document) is list and self._wire.holds_last_frame and all(type(event) is dict for event in document):
            for event in document:
                self._assembly.take(event, at)
            return None
        self._unreadable += 1
        return data.decode(errors="replace")


def _cut_array(data: bytes) -> Json:
    """The whole events of an array that broke off. Google puts a comma and CRLF between two, and nowhere else."""
    whole = parsed(data + b"]")
    return parsed(data.rpartition(b",\r\n")[0] + b"]") if whole is None else whole


def _error_in(document: Json, reply: Reply) -> str | None:
    error = member(document, "error")
    if not error and reply.stop_reason == "error":
        return "The provider ended the response with the finish reason `error`."
    return (string(error, "message") or as_text(error, MAX_RESPONSE_BYTES)) if error else None
