"""Server-sent events, read incrementally. Work is linear in the bytes however they are cut."""

import re

from msgspec import Struct

from toolledger.common.errors import TooLarge

MAX_FRAME_BYTES = 64 * 1024 * 1024

# A line ends in LF, CRLF or CR, and an empty line ends a frame.
_FRAME_ENDS = (b"\n\n", b"\n\r", b"\r\r", b"\n\r\n", b"\r\r\n")
_FRAME_END = re.compile(rb"\n\n|[\n\r]\r\n?")
_DATA = re.compile(rb"\ndata(?:: (.*)\n(?=\n))?")
"""Captures nothing for a data line that is not the last of its frame, or has an unusual form."""
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


class FrameTooLarge(TooLarge):
    status = 502


class Frame(Struct, frozen=True, gc=False):
    """One block of a stream. Its fields are parsed only when asked for, as most frames are merely relayed."""

    raw: bytes
    """The block as it came, with the empty line that ends it."""

    @property
    def data(self) -> bytes | None:
        """The data lines joined by line feeds; None for a block without any, such as a keep-alive comment."""
        lines = self._values(b"data")
        return b"\n".join(lines) if lines else None

    @property
    def event(self) -> str | None:
        names = self._values(b"event")
        return names[-1].decode(errors="replace") if names else None

    def with_data(self, data: bytes) -> bytes:
        """This block with other data, which must be one line. Its event name, id and comments stay."""
        others = [line for line in self._lines() if line and line.partition(b":")[0] != b"data"]
        return b"\n".join([*others, b"data: " + data]) + b"\n\n"

    def _lines(self) -> list[bytes]:
        return self.raw.removeprefix(_BYTE_ORDER_MARK).splitlines()

    def _values(self, name: bytes) -> list[bytes]:
        fields = (line.partition(b":") for line in self._lines())
        return [value.removeprefix(b" ") for field, _, value in fields if field == name]


class FrameReader:
    """Cuts a stream into frames. Their raw bytes, followed by `rest`, are exactly the bytes that were fed."""

    def __init__(self, limit: int = MAX_FRAME_BYTES) -> None:
        self._limit = limit
        self._waiting = bytearray()

    @property
    def rest(self) -> bytes:
        """The start of a frame that has not ended yet."""
        return bytes(self._waiting)

    @property
    def is_between_frames(self) -> bool:
        return not self._waiting or self._waiting.isspace()

    def feed(self, chunk: bytes) -> list[Frame]:
        """The frames that this chunk completes. Raises TooLarge once an unfinished frame is past the limit."""
        block = self.feed_block(chunk)
        return split_frames(block) if block else []

    def feed_block(self, chunk: bytes) -> bytes:
        """Like `feed`, with the completed frames left in one piece, for a reader that searches before it splits."""
        if not self._waiting and chunk.endswith(b"\n\n"):
            return chunk
        searched = max(len(self._waiting) - 3, 0)
        self._waiting += chunk
        places = ((self._waiting.rfind(ending, searched), ending) for ending in _FRAME_ENDS)
        end = max((place + len(ending) for place, ending in places if place >= 0), default=0)
        block = bytes(self._waiting[:end])
        del self._waiting[:end]
        if len(self._waiting) > self._limit:
            raise FrameTooLarge(f"one event of the stream is larger than {self._limit} bytes")
        return block


def split_frames(block: bytes) -> list[Frame]:
    """The frames of a block that ends where a frame does."""
    if b"\r" not in block and not block.endswith(b"\n\n\n"):
        return [Frame(part + b"\n\n") for part in block.split(b"\n\n")[:-1]]
    ends = [match.end() for match in _FRAME_END.finditer(block)]
    ends[-1:] = [len(block)]
    return [Frame(block[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def encode_frame(data: bytes, event: str | None = None) -> bytes:
    """A frame for one line of data."""
    return (f"event: {event}\n".encode() if event else b"") + b"data: " + data + b"\n\n"


def data_in(block: bytes) -> list[bytes]:
    """The data of each frame of a block, in one pass where the frames have the usual form."""
    found = _DATA.findall(b"\n" + block)
    if all(found) and b"\r" not in block and not block.startswith(_BYTE_ORDER_MARK):
        return found
    return [data for frame in split_frames(block) if (data := frame.data) is not None]
