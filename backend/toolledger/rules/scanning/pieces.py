"""Pieces as detectors read them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from toolledger.rules.scanning.findings import MARKER
from toolledger.rules.scanning.patterns import utf8

Piece = tuple[str, str, str]
"""A label, a text, and what separates its items where it stands for an array."""

WINDOW = 64 * 1024
"""Characters scanned at a time."""

LABEL_END = "\f=\n"
"""Reads as an assignment to any rule, and is not what ordinary text puts after a name."""

PIECE_END = "\n\x1e\n"

ARGUMENT_END = "\v"
"""Stands between a command's arguments, and reads as a space."""

_SEPARATORS = bytes.maketrans(b"\0\v", b"\n ")
_MARKER = MARKER.encode()
_BLANKED_MARKER = bytes(len(_MARKER))


def data_of(pieces: Iterable[Piece]) -> bytes:
    """Offsets are those of the UTF-8 text. NUL stands for an earlier redaction, which no rule may match."""
    data = utf8(PIECE_END.join([label + LABEL_END + text for label, text, _ in pieces]) + "\n")
    return data.translate(_SEPARATORS).replace(_MARKER, _BLANKED_MARKER)


def data_of_text(text: str, label: str = "") -> bytes:
    return data_of([(label, text, "")])


def windows_of(text: str, overlap: int) -> Iterator[bytes]:
    return (data_of_text(text[start : start + WINDOW + overlap]) for start in range(0, len(text), WINDOW))


def piece_offsets(pieces: Sequence[Piece]) -> list[int]:
    """Where each piece starts in their data."""
    framing = len(LABEL_END + PIECE_END)
    return list(accumulate((len(utf8(label + text)) + framing for label, text, _ in pieces[:-1]), initial=0))


def text_offset(label: str) -> int:
    """Where the string starts within its piece."""
    return len(utf8(label)) + len(LABEL_END)
