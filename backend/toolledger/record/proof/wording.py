"""How a verification names rows and changes."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from toolledger.store.journal.entries import Entry, Reason

_NOUNS = {
    "tool_calls": "call",
    "plugin_usage_events": "hook event",
    "ai_requests": "request",
    "ai_request_nodes": "message list",
    "session_places": "starting place",
    "alert_deliveries": "alert delivery",
    "relayed_usage": "usage pairing",
}
_UNASKED = {"added": "recorded", "amended": "updated", "removed": "merged or withdrawn"}


class Change(NamedTuple):
    kind: str
    action: str
    reason: str


def noun_of(kind: str) -> str:
    return _NOUNS.get(kind) or kind.replace("_", " ").removesuffix("s")


def _plural(noun: str) -> str:
    return f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"


def row_name(kind: str, identity: bytes) -> str:
    return f"the {noun_of(kind)} {UUID(bytes=identity) if len(identity) == 16 else identity.hex()}"


def moment_of(entry: Entry) -> str:
    return in_utc(entry.at)


def in_utc(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def tally_lines(changes: Counter[Change]) -> Iterator[str]:
    """Such as "calls: 120 recorded, 95 updated, 3 removed (erased)"."""
    by_kind = defaultdict(list)
    for (kind, action, reason), count in sorted(changes.items()):
        if reason == Reason.ADOPTED:
            words = "adopted at the upgrade"
        else:
            words = _UNASKED[action] if reason == Reason.RECORDED else f"{action} ({reason})"
        by_kind[kind].append(f"{count:,} {words}")
    for kind, parts in by_kind.items():
        yield f"{_plural(noun_of(kind))}: {', '.join(parts)}"
