"""Whose a file of Copilot CLI's is. A fork begins with its parent's events, and then a line that names the parent."""

import re
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.jsonfields import string_at
from toolledger.laptop.transcripts.records import time_of
from toolledger.rules.clients.fields import Fields

SESSIONS = "session-state"
_FAMILIES = ("session.", "user.", "assistant.", "tool.")
_FORKED_FROM = re.compile(r"Forked from .{0,2000}?\(([0-9a-f-]{36})\) as ", re.DOTALL)


def is_event(record: Fields) -> bool:
    return (string_at(record.value("type")) or "").startswith(_FAMILIES) and isinstance(record.value("data"), dict)


class Session:
    def __init__(self, path: Path) -> None:
        """The path names the session, in case the first event is damaged."""
        *_, above, folder, name = ("", "", *path.absolute().parts)
        self._named = folder if above == SESSIONS else name.partition(".")[0] if folder == SESSIONS else None
        self._forks: list[tuple[float, str]] = []

    def note(self, event: Fields) -> None:
        if event.value("type") == "session.start":
            self._named = event.required_text("data", "sessionId")
        elif event.value("type") == "session.info" and (
            parent := _FORKED_FROM.match(event.text("data", "message") or "")
        ):
            self._forks.append((time_of(event), parent[1]))

    def origin_of(self, at: float) -> str:
        """The session that an event of this time was first written in."""
        later = [fork for fork in self._forks if at < fork[0]]
        return min(later)[1] if later else self.id

    @property
    def id(self) -> str:
        if not self._named:
            raise BadInput("no line names the session")
        return self._named
