"""Labels are the names and ids whose text a sender chose. Screening scans these, and a rescan reads the same lists."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from msgspec.structs import astuple

from toolledger.common.ids import conversation_id
from toolledger.common.places import Place
from toolledger.common.sightings import HookEvent, Sighting

SIGHTING_LABELS = (
    *("client", "session_id", "trace_id", "call_id", "execution_id"),
    *("item_id", "parent_id", "agent_id", "spawned_agent_id", "span_id", "parent_span_id"),
)
"""Fields of a sighting, besides the names of its tool and the parts of its place."""

EVENT_LABELS = {
    "name": "name",
    "session_id": "session_id",
    "agent_id": "agent_id",
    "tool_use_id": "call_id",
    "skill": "skill",
}
"""Each column of a hook event's row, and the field of `HookEvent` that fills it."""


class RequestLabels(NamedTuple):
    """Columns of a gateway request's row."""

    session_id: str | None
    agent_id: str | None
    parent_session_id: str | None
    path: str | None
    model: str | None
    served_model: str | None
    stop_reason: str | None


def labelled(place: Place, label: Mapping[str | None, str | None]) -> Place:
    """`label` gives what to store for each text."""
    return Place(*map(label.__getitem__, astuple(place)))


def places_in(
    user: str, reports: Iterable[Sighting | HookEvent], label: Mapping[str | None, str | None]
) -> Iterator[tuple[UUID, datetime, Place]]:
    """Each conversation with each of its places, and when it was first there."""
    earliest: dict[tuple[str | None, Place | None], datetime] = {}
    for report in reports:
        key = report.session_id, report.place
        earliest[key] = min(report.at, earliest.get(key, report.at))
    for (session_id, place), at in earliest.items():
        if place and (session := label[session_id]):
            yield conversation_id(user, session), at, labelled(place, label)
