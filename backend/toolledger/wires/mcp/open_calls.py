"""Calls that outlive their requests: as tasks, between rounds of input, or until a broken stream is resumed.

A later message finds its call by a handle, which is a hash of what the two have in common.
"""

from collections.abc import Hashable, Sequence
from enum import StrEnum
from typing import NamedTuple, Protocol

from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json, canonical
from toolledger.common.jsonfields import string
from toolledger.common.sightings import Basis, Outcome
from toolledger.wires.mcp.calls import Completion, ToolRequest, complete
from toolledger.wires.mcp.messages import error_result

RESUME_SECONDS = 30
WAIT_SECONDS = 3600


def request_handle(id: Hashable, call_id: str = "") -> bytes:
    return hash_of("request", repr(id), call_id)


def task_handle(task_id: str) -> bytes:
    return hash_of("task", task_id)


def event_handle(event_id: bytes) -> bytes:
    return hash_of("event", event_id)


def round_handle(params: Json, state: Json) -> bytes:
    """The next round repeats the tool, its arguments, and the state that the server gave."""
    arguments = params.get("arguments") if type(params) is dict else None
    return hash_of("round", canonical([string(params, "name"), arguments or {}, state]))


def in_scope(scope: bytes, handle: bytes) -> bytes:
    """The handle as it is stored. The scope is a keyed hash of the user, the server and the session."""
    return hash_of(scope, handle)


class Pause(StrEnum):
    INPUT = "input"
    TASK = "task"
    HANG_UP = "hang_up"
    BROKEN_STREAM = "broken_stream"


_PRESUMED = {
    Pause.INPUT: (Outcome.CANCELLED, "The server asked for input, and the client never gave it."),
    Pause.TASK: (Outcome.UNKNOWN, "The call became a task, and no result has been seen."),
    Pause.HANG_UP: (Outcome.CANCELLED, "The client hung up before the result came."),
    Pause.BROKEN_STREAM: (Outcome.FAILED, "The server's stream ended without a result."),
}


class Wait(NamedTuple):
    pause: Pause
    since: float
    until: float

    def given_up(self, call: ToolRequest) -> Completion:
        """How the call ends if nothing more is heard of it."""
        outcome, reason = _PRESUMED[self.pause]
        return complete(call, outcome, Basis.SILENCE, error_result(reason), self.since)


class KnownCall(NamedTuple):
    call: ToolRequest
    outcome: Outcome | None = None
    """None while it is open."""
    ended_at: float | None = None


class OpenCalls(Protocol):
    """The open calls of one session. One whose wait runs out is recorded as given up, and can still be found."""

    async def remember(self, call: ToolRequest, handles: Sequence[bytes], wait: Wait | None = None) -> None:
        """Add to the call's handles. A wait replaces the one before."""

    async def remember_task(self, call: ToolRequest, handles: Sequence[bytes], wait: Wait) -> None:
        """A task outlives its session."""

    async def find_task(self, handle: bytes) -> list[KnownCall]:
        """In this session, or else in another of the same user with the same server."""

    async def find(self, handle: bytes) -> list[KnownCall]:
        """Newest first."""

    async def claim(self, handle: bytes) -> ToolRequest | None:
        """Take the handle from one call, and end its wait. No two callers get the same call."""

    async def settle(self, completion: Completion) -> None:
        """Note that the call has ended."""

    async def give_up_all(self) -> None:
        """The session is over."""
