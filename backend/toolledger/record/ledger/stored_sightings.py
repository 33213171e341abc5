"""A sighting as it is kept: scanned, with its bodies reduced to digests.

They are stored as MessagePack arrays in `tool_calls.sightings`.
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

from toolledger.common.sightings import Basis, Decision, Kind, Outcome, Refusal, Vantage


class Missing(StrEnum):
    """Why a body is not kept."""

    SUPERSEDED = "superseded"  # ids tie it to a better copy
    TOO_LARGE = "too_large"
    SCAN_FAILED = "scan_failed"
    EXPIRED = "expired"
    EVICTED = "evicted"


class BodyRef(Struct, array_like=True, frozen=True, gc=False):
    """Refers to an input or a result, as one vantage point saw it."""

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


class StoredSighting(Struct, array_like=True, frozen=True, kw_only=True, gc=False):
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
    input: BodyRef | None = None
    result: BodyRef | None = None
    bare_match: bytes | None = None
    """For a server's sighting: the match of the same call without the server's name."""
    refusal: Refusal | None = None
    started_at: datetime | None = None
    basis: Basis = Basis.RESULT
    handle: bytes | None = None
    is_framed: bool = False
    by_provider: bool = False


_encode = msgspec.msgpack.Encoder(uuid_format="bytes").encode
decode_sightings = msgspec.msgpack.Decoder(tuple[StoredSighting, ...]).decode
"""For readers that need no excerpts."""

# Excerpts are a quarter of a row, so those that its columns already hold are not stored again.
_IN_COLUMN = ""
_Swap = tuple[str | None, str | None]


def encode_sightings(
    sightings: Iterable[StoredSighting], input_summary: str | None, artifact_excerpt: str | None
) -> bytes:
    return _encode(
        [_swapped(sighting, (input_summary, _IN_COLUMN), (artifact_excerpt, _IN_COLUMN)) for sighting in sightings]
    )


def sightings_of(row: Record) -> list[StoredSighting]:
    swaps = (_IN_COLUMN, row["input_summary"]), (_IN_COLUMN, row["artifact_excerpt"])
    return [_swapped(sighting, *swaps) for sighting in decode_sightings(row["sightings"])]


def _swapped(sighting: StoredSighting, of_input: _Swap, of_result: _Swap) -> StoredSighting:
    return replace(
        sighting, input=_with_swap(sighting.input, *of_input), result=_with_swap(sighting.result, *of_result)
    )


def _with_swap(ref: BodyRef | None, old: str | None, new: str | None) -> BodyRef | None:
    return replace(ref, excerpt=new) if ref and old is not None and ref.excerpt == old else ref
