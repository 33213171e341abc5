"""A sighting as it is kept: scanned, with its bodies reduced to digests.

They are stored as compressed MessagePack arrays in `tool_calls.sightings`.
Fields may be appended, with defaults, but never moved.
"""

from collections.abc import Iterable, Mapping
from copy import copy
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any
from uuid import UUID

import msgspec
from asyncpg import Record
from msgspec import Struct
from msgspec.structs import force_setattr

from toolledger.common.places import Place
from toolledger.common.sightings import Basis, Channel, Decision, Hints, Kind, Outcome, Refusal, Vantage
from toolledger.store.packing import packed, unpacked


class Missing(StrEnum):
    """Why a body is not kept."""

    SUPERSEDED = "superseded"  # ids tie it to a better copy
    TOO_LARGE = "too_large"
    SCAN_FAILED = "scan_failed"
    EXPIRED = "expired"
    EVICTED = "evicted"
    NOT_SENT = "not_sent"


class BodyRef(Struct, array_like=True, frozen=True, gc=False):
    """Refers to an input or a result, as one vantage point saw it."""

    digest: bytes | None
    """Null only where the scan failed, or nothing was sent."""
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
    is_partial: bool = False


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
    place: Place | None = None
    hints: Hints | None = None
    channel: Channel = Channel.SPAN
    span_id: str | None = None
    parent_span_id: str | None = None


as_messagepack = msgspec.msgpack.Encoder(uuid_format="bytes").encode
_decode = msgspec.msgpack.Decoder(list[StoredSighting]).decode
_unpacked = lru_cache(256)(unpacked)  # the writer and its journal read each version of a row three times

# Most of a sighting is also in its row's columns. A value that equals its column's is stored as a blank, which no
# real value is. These are each such field, its column and its blank.
_Shared = tuple[tuple[str, str, Any], ...]
_OWN: _Shared = (
    ("id", "id", UUID(int=0)),
    ("request_id", "request_id", UUID(int=0)),
    ("match", "match", b""),
    ("call_id", "tool_use_id", ""),
    *((name, name, "") for name in ("server", "client", "session_id", "trace_id", "execution_id", "agent_id")),
)
_PARTS: dict[str, _Shared] = {
    "input": (("digest", "input_digest", b""), ("excerpt", "input_summary", "")),
    "result": (("digest", "artifact_digest", b""), ("excerpt", "artifact_excerpt", "")),
    "place": (
        *((name, name, "") for name in ("cwd", "branch", "machine", "root")),
        ("root", "cwd", "\0"),
        ("remote", "project", ""),
    ),
}

SIGHTING_COLUMNS = ("sightings", *sorted({column for shared in (_OWN, *_PARTS.values()) for _, column, _ in shared}))
"""What `sightings_of` reads of a row."""


def encode_sightings(sightings: Iterable[StoredSighting], row: Mapping[str, Any]) -> bytes:
    """For `row`, which must have its other columns' final values."""
    return packed(as_messagepack([_blanked(sighting, _OWN, row, _PARTS) for sighting in sightings]))


def _blanked(value: Any, shared: _Shared, row: Mapping[str, Any], parts: Mapping[str, _Shared]) -> Any:
    value = copy(value)
    for field, column, blank in shared:
        if (own := getattr(value, field)) is not None and own == row.get(column):
            force_setattr(value, field, blank)
    for name, fields in parts.items():
        if part := getattr(value, name):
            force_setattr(value, name, _blanked(part, fields, row, {}))
    return value


def sightings_of(row: Record | Mapping[Any, Any]) -> list[StoredSighting]:
    sightings = _decode(_unpacked(row["sightings"]))
    for sighting in sightings:
        _fill(sighting, _OWN, row)
        for name, fields in _PARTS.items():
            if part := getattr(sighting, name):
                _fill(part, fields, row)
    return sightings


def _fill(value: Struct, shared: _Shared, row: Record | Mapping[Any, Any]) -> None:
    for field, column, blank in shared:
        if getattr(value, field) == blank:
            force_setattr(value, field, row[column])
