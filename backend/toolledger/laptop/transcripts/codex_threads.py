"""Whose a Codex transcript is. A fork or a sub-agent may begin with a copy of its parent's, head and all."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, member_at, string_at
from toolledger.rules.clients.fields import Fields

TURN_STARTS = ("task_started", "turn_started")
_UUID_7 = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")


class Thread(NamedTuple):
    id: str
    root_id: str
    """That of the oldest head in the file."""
    session_id: str
    is_agent: bool = False
    has_parent: bool = False
    own_from: int = 0
    """The ordinal before which records are copies."""
    cwd: str | None = None
    git: Json = None

    @classmethod
    def of(cls, heads: Sequence[Fields]) -> Self:
        """From the file's heads, in the order of their lines."""
        ancestors = {id for head in heads for id in (_parent_of(head), string_at(head.value("forked_from_id")))}
        newest_first = sorted(
            heads,
            key=lambda head: (head.text("id") not in ancestors, string_at(head.value("timestamp")) or ""),
            reverse=True,
        )
        head, root = newest_first[0], newest_first[-1]
        id, own_from = head.required_text("id"), head.value("subagent_history_start_ordinal")
        # Without a session id, one that is started by a sub-agent cannot be placed in the top session.
        is_nested = member_at(head.value("source"), "subagent", "thread_spawn", "depth") not in (None, 0, 1)
        named = string_at(head.value("session_id"))
        session_id = (named if named != id else None) or (None if named or is_nested else _parent_of(head)) or id
        return cls(
            id=id,
            root_id=root.required_text("id"),
            session_id=session_id,
            is_agent=session_id != id or bool(member(head.value("source"), "subagent")),
            has_parent=session_id != id or root is not head or any(ancestors),
            own_from=own_from if type(own_from) is int else 0,
            cwd=string_at(head.value("cwd")),
            git=head.value("git"),
        )

    @property
    def agent_id(self) -> str | None:
        return None if self.session_id == self.id else self.id

    def has_copied(self, turn_id: str, ordinal: object) -> bool:
        """A copy has the time of the copying, but a UUIDv7 holds the time at which it was made."""
        turn, own = _UUID_7.match(turn_id), _UUID_7.match(self.id)
        is_older = bool(self.has_parent and turn and own and turn[0] < own[0])
        return is_older or (type(ordinal) is int and ordinal < self.own_from)


def _parent_of(head: Fields) -> str | None:
    spawned_by = string_at(head.value("source"), "subagent", "thread_spawn", "parent_thread_id")
    return spawned_by or string_at(head.value("parent_thread_id"))
