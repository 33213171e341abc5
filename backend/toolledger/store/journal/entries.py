"""An entry of the journal. Its MessagePack encoding is a leaf of the tree."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from enum import StrEnum
from hashlib import sha256

import msgspec

WAS_BYTES = 16
OF_JOURNAL = "journal"
"""The kind of remarks: entries about the journal itself, whose `id` is text."""


class Reason(StrEnum):
    RECORDED = "recorded"  # by a report or a user's act; also a call that a later report completes or merges
    ADOPTED = "adopted"  # it was there before the journal
    CORRECTED = "corrected"  # by a later import
    DERIVED = "derived"  # it follows from other rows, or from newer rules
    RESCANNED = "rescanned"
    EXPIRED = "expired"
    EVICTED = "evicted"
    ERASED = "erased"
    TAMPERING = "tampering"  # the sealer found the journal itself changed


class Entry(msgspec.Struct, array_like=True, frozen=True, gc=False):
    kind: str
    """The row's table."""
    reason: str
    milliseconds: int
    id: bytes
    digest: bytes | None = None
    """Null where the row is removed."""
    was: bytes | None = None
    """The start of the digest of the row that it replaces, as that was read. So a rewrite hides no earlier edit."""

    @property
    def at(self) -> datetime:
        return datetime.fromtimestamp(self.milliseconds / 1000, UTC)


encode = msgspec.msgpack.Encoder().encode
decode_entry = msgspec.msgpack.Decoder(Entry).decode
_decode_entries = msgspec.msgpack.Decoder(list[Entry]).decode
_ARRAY = b"\xdd"
_decode_array = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode


def decode_entries(leaves: bytes, count: int) -> list[Entry]:
    """From that many leaves, end to end."""
    return _decode_entries(_ARRAY + count.to_bytes(4) + leaves)


def remark(reason: Reason, text: str) -> Entry:
    return Entry(OF_JOURNAL, reason, now_in_milliseconds(), text.encode())


def leaves_in(array: bytes) -> list[bytes]:
    return list(map(bytes, _decode_array(array)))


def signed_form(workspace: str, entries: bytes) -> bytes:
    """What a writer signs. It is not text, so it can never pass for a note."""
    return b"\xffentries" + sha256(entries).digest() + workspace.encode()


def now_in_milliseconds() -> int:
    return time.time_ns() // 1_000_000


current_reason = ContextVar("current_reason", default=Reason.RECORDED)


@contextmanager
def because(reason: Reason) -> Iterator[None]:
    """The reason for all that this task writes meanwhile."""
    token = current_reason.set(reason)
    try:
        yield
    finally:
        current_reason.reset(token)
