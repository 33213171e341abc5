"""Labels are the names and ids whose text a sender chose. Screening scans these, and a rescan reads the same lists."""

from typing import NamedTuple

SIGHTING_LABELS = (
    *("client", "session_id", "trace_id", "call_id", "execution_id"),
    *("item_id", "parent_id", "agent_id", "spawned_agent_id"),
)
"""Fields of a sighting, besides the names of its tool."""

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
