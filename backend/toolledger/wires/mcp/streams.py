"""Finds the stream that a client without a session resumes. Its request ids may be another client's too."""

from collections import deque
from collections.abc import Iterable

from toolledger.wires.mcp.entries import Channel, Stream

REMEMBERED_STREAMS = 256
REMEMBERED_EVENTS = 256
"""More than the last one, as a client may not have got all that was sent to it."""


class Streams:
    def __init__(self) -> None:
        self._open: dict[Channel, Stream] = {}
        self._closed: deque[Stream] = deque(maxlen=REMEMBERED_STREAMS)

    def saw_event(self, channel: Channel, event_id: bytes) -> None:
        stream = channel.stream = self._open[channel] = channel.stream or Stream()
        stream.events.append(hash(event_id))
        del stream.events[:-REMEMBERED_EVENTS]

    def closed(self, channel: Channel) -> None:
        if stream := self._open.pop(channel, None):
            self._closed.append(stream)

    def resumed_by(self, channel: Channel, waiting: Iterable[Stream | None]) -> Stream:
        """A server need only keep event ids unique for each client, so one that two streams carried names neither."""
        event = hash(channel.headers["last-event-id"].encode("latin-1"))
        known = {*self._open.values(), *self._closed, *waiting}
        found = [stream for stream in known if stream and event in stream.events]
        return found[0] if len(found) == 1 else Stream()
