"""What a `Book` keeps about a session, and what it tells its caller."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from toolledger.jsondoc import Json
from toolledger.sightings import Outcome
from toolledger.wires.mcp.calls import Call, Ending


@dataclass(eq=False, slots=True)
class Stream:
    """The events of one answer, over all the channels that resume it."""

    events: list[int] = field(default_factory=list)
    """Hashes of the latest event ids, which may be of any length."""


@dataclass(eq=False, slots=True)
class Channel:
    """What carries requests and their answers: one HTTP exchange, or a pair of pipes."""

    headers: Mapping[str, str] = field(default_factory=dict)
    client_name: str | None = None
    is_resumable: bool = False
    stream: Stream | None = None
    """Always None in one client's session, where a request's id is enough to find it."""
    retry_seconds: float = 0
    """How long the server has told the client to wait before it resumes."""
    awaited: set["Request"] = field(default_factory=set)
    """The requests whose answers the book must see."""


@dataclass(eq=False, slots=True)
class OpenCall:
    call: Call
    began: float
    maybe_cancelled: bool = False
    task_id: str | None = None
    asked: Json = None
    """The `input_required` result that the client has yet to act on."""


@dataclass(eq=False, slots=True)
class Request:
    id: Hashable
    method: str
    channel: Channel
    open: OpenCall | None = None
    task_id: str | None = None


class Wait(NamedTuple):
    """How a waiting call ends if nothing more is heard of it."""

    until: float
    since: float
    outcome: Outcome
    reason: str
    request: Request | None = None


class Heard(NamedTuple):
    """A server's message ended a call, or repeats the result of one that has ended."""

    call_id: str
    ending: Ending | None
    holder: dict[str, Json] | None = None
    """The object whose `result` is the call's."""
    may_repeat: bool = False
