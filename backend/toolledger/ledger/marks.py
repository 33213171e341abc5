"""A sighting as it is kept: scanned, with its bodies reduced to digests.

Marks are stored as MessagePack arrays in `tool_calls.sightings`.
Fields may be appended, with defaults, but never moved.
"""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from uuid import UUID

import msgspec
from asyncpg import Record
from msgspec import Struct
from msgspec.structs import replace

from toolledger.sightings import Basis, Decision, Kind, Outcome, Refusal, Vantage


class Missing(StrEnum):
    """Why a copy's body is not kept."""

    SUPERSEDED = "superseded"  # ids tie it to a better copy
    TOO_LARGE = "too_large"
    SCAN_FAILED = "scan_failed"
    EXPIRED = "expired"
    EVICTED = "evicted"


class Copy(Struct, array_like=True, frozen=True, gc=False):
    """An input or a result, as one vantage point saw it."""

    digest: bytes | None
    """Null only where the scan failed."""
    size: int = 0
    missing: Missing | None = None
    secret_count: int = 0
    excerpt: str | None = None
    type: str | None = None
    kind: str | None = None
    title: str | None = None
    rows: int | None = None
    is_structured: bool = False
    retained: bool = False


class Mark(Struct, array_like=True, frozen=True, kw_only=True, gc=False):
    """The fields are those of `Sighting`."""

    id: UUID
    kind: Kind
    vantage: Vantage
    at: datetime
    delivery: bytes
    match: bytes
    """A keyed hash of the user, the tool and its input, equal across vantage points."""
    tool: str
    server: str | None = None
    runs_script: bool = False
    client: str | None = None
    session_id: str | None = None
    thread: str | None = None
    trace_id: str | None = None
    call_id: str | None = None
    execution_id: str | None = None
    item_id: str | None = None
    parent_id: str | None = None
    agent_id: str | None = None
    spawned_agent_id: str | None = None
    request_id: UUID | None = None
    position: int = 0
    incomplete: bool = False
    decision: Decision | None = None
    outcome: Outcome = Outcome.UNKNOWN
    duration_ms: float | None = None
    overflowed: bool = False
    input: Copy | None = None
    result: Copy | None = None
    bare_match: bytes | None = None
    """For a server's sighting: the match of the same call without the server's name."""
    refusal: Refusal | None = None
    started_at: datetime | None = None
    basis: Basis = Basis.RESULT
    handle: bytes | None = None
    is_framed: bool = False
    by_provider: bool = False


_encode = msgspec.msgpack.Encoder(uuid_format="bytes").encode
decode_marks = msgspec.msgpack.Decoder(tuple[Mark, ...]).decode
"""For readers that need no excerpts."""

# Excerpts are a quarter of a row, so those that its columns already hold are not stored again.
_IN_COLUMN = ""
_Swap = tuple[str | None, str | None]


def encode_marks(marks: Iterable[Mark], input_summary: str | None, artifact_excerpt: str | None) -> bytes:
    return _encode([_swapped(mark, (input_summary, _IN_COLUMN), (artifact_excerpt, _IN_COLUMN)) for mark in marks])


def marks_of(row: Record) -> list[Mark]:
    swaps = (_IN_COLUMN, row["input_summary"]), (_IN_COLUMN, row["artifact_excerpt"])
    return [_swapped(mark, *swaps) for mark in decode_marks(row["sightings"])]


def _swapped(mark: Mark, of_input: _Swap, of_result: _Swap) -> Mark:
    return replace(mark, input=_with_swap(mark.input, *of_input), result=_with_swap(mark.result, *of_result))


def _with_swap(copy: Copy | None, old: str | None, new: str | None) -> Copy | None:
    return replace(copy, excerpt=new) if copy and old is not None and copy.excerpt == old else copy
