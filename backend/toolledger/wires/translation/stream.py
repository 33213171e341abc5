"""Gemini's event stream as Anthropic's."""

from collections.abc import Iterable, Iterator

from toolledger.common import jsondoc
from toolledger.common.errors import TooLarge
from toolledger.common.jsondoc import Json
from toolledger.wires.sse import Frame, FrameReader, encode_frame
from toolledger.wires.translation.errors import ProviderFailure
from toolledger.wires.translation.reply import Reply


class StreamTranslator:
    """Gives the same bytes wherever the chunks are cut. The last event, a stop or an error, comes from `finish`."""

    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._frames = FrameReader()
        self._failure: ProviderFailure | None = None

    def feed(self, chunk: bytes) -> bytes:
        return self._encode(self._events_of(chunk))

    def finish(self) -> bytes:
        ending = self._encode(self._last_events())
        return ending + encode_frame(self._failure.answer.body, "error") if self._failure else ending

    def _events_of(self, chunk: bytes) -> Iterator[Json]:
        for frame in self._frames.feed(chunk):
            yield from self._read(frame)

    def _last_events(self) -> Iterator[Json]:
        yield from self._read(Frame(self._frames.rest))
        yield from self._reply.end(is_whole=False)

    def _read(self, frame: Frame) -> Iterator[Json]:
        # Google writes an error in mid-stream as bare JSON, outside any event.
        data = frame.raw if frame.raw.lstrip().startswith((b"{", b"[")) else frame.data
        if data and data != b"[DONE]":
            yield from self._reply.read(data)
        elif frame.raw.lstrip().startswith(b":") and self._reply.has_started:
            yield {"type": "ping"}

    def _encode(self, events: Iterable[Json]) -> bytes:
        frames = []
        try:
            for event in () if self._failure else events:
                frames.append(encode_frame(jsondoc.dumps(event), event["type"]))
        except ProviderFailure as failure:
            self._failure = failure
        except TooLarge as error:
            self._failure = ProviderFailure(f"Gemini's answer cannot be read: {error}")
        return b"".join(frames)
