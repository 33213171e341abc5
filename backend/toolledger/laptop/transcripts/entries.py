"""What is read from a transcript and sent to the server."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, NamedTuple, Self

import msgspec

from toolledger.common import jsondoc, jsonparts
from toolledger.common.errors import BadInput
from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import string_at
from toolledger.common.sightings import EventKind, HookEvent, Kind, Outcome, Refusal, Sighting, Vantage
from toolledger.rules.clients import read_hook
from toolledger.rules.clients.fields import milliseconds

IMPORT_ROUTE = "/imports"
STATE_ROUTE = "/imports/state"
MAX_BATCH_ENTRIES = 250
MAX_LINE_BYTES = 60 * 1024 * 1024
MAX_CUT_LINE_BYTES = 256 * 1024 * 1024
"""A line of up to this size is read without its largest parts."""

_RANDOM = re.compile(r"[A-Za-z0-9]{16}|[0-9a-f]{4}-[0-9a-f]{12}")

Time = Annotated[float, msgspec.Meta(ge=0)]
"""Seconds since 1970."""


class Entry(msgspec.Struct, kw_only=True):
    """A prompt, a reply, a client's notice, a typed skill or a call."""

    client: str
    name: str
    """The transcript's own word for it."""
    at: Time
    key: Annotated[str, msgspec.Meta(min_length=1)]
    """The same in every file that holds the entry."""
    hook: dict[str, Json]
    """As the client's hook reports such a thing, so that both copies are read by the same code.

    Whatever the client's own spelling, it has `hook_event_name`, `session_id` and, for a call, `tool_use_id`.
    """
    session_until: Time | None = None
    """When its session ends in its file; 0 if that holds no copies. Of two sessions, the first to end has an entry."""
    is_notice: bool = False
    """The client says that nobody typed this message."""
    skill: str | None = None
    """One that the user invoked, where no hook reports that."""

    # What a transcript knows of a call, and a hook may not.
    asked_at: Time | None = None
    refusal: Refusal | None = None
    is_unfinished: bool = False
    """The transcript does not say whether it ran. It may still have a result, such as a note that it was cut off."""
    outcome: Outcome | None = None
    duration_ms: float | None = None
    execution_id: str | None = None
    item_id: str | None = None
    parent_id: str | None = None
    spawned_agent_id: str | None = None

    @property
    def is_call(self) -> bool:
        return "tool_use_id" in self.hook

    def encoded(self) -> bytes:
        return jsondoc.dumps({name: value for name, value in msgspec.structs.asdict(self).items() if value is not None})

    @classmethod
    def decoded(cls, line: bytes) -> Self:
        try:
            value = jsondoc.loads(line)
        except jsondoc.PastLimit:  # an entry can nest deeper than the line that it was read from
            value = jsonparts.loads_what_fits(line, MAX_LINE_BYTES)
        try:
            return msgspec.convert(value, cls)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise BadInput(f"not a transcript entry: {error}") from None

    def event(self, now: datetime, servers: Iterable[str] = ()) -> HookEvent:
        """`servers` are known MCP server names. A time in the future is taken as `now`."""
        at = datetime.fromtimestamp(min(self.at, now.timestamp()), UTC)
        delivery = hash_of("transcript", self.client, self.key)
        header = string_at(self.hook, "hook_event_name")
        event = read_hook(self.client, self.hook, event_header=header, at=at, delivery=delivery, servers=servers)
        event.skill = self.skill or event.skill
        event.name, event.vantage, event.delivery = self.name, Vantage.TRANSCRIPT, delivery
        if self.is_notice:
            event.kind, event.skill = EventKind.NOTICE, None
        if event.sighting:
            self._complete(event.sighting)
            event.skill = event.skill if event.sighting.kind is Kind.RUN else None
        return event

    def _complete(self, call: Sighting) -> None:
        if not call.call_id:
            raise BadInput("a transcript's call needs an id")
        call.vantage, call.item_id = Vantage.TRANSCRIPT, self.item_id
        call.parent_id = self.parent_id or call.parent_id
        refusal = self.refusal or call.refusal
        call.outcome = self.outcome or call.outcome
        call.duration_ms = None if refusal else milliseconds(self.duration_ms)
        call.execution_id = self.execution_id or call.execution_id
        call.spawned_agent_id = call.spawned_agent_id or self.spawned_agent_id
        if self.asked_at is not None:
            call.started_at = datetime.fromtimestamp(min(self.asked_at, call.at.timestamp()), UTC)
        if self.is_unfinished:
            call.kind, call.outcome = Kind.START, Outcome.UNKNOWN
        elif refusal in (Refusal.DENIED, Refusal.INCOMPLETE):  # stopped, which is no failure
            call.outcome = Outcome.CANCELLED
        call.refuse(refusal)


class LeftOut(NamedTuple):
    """Something sound that is not imported."""

    what: str
    """In the plural, and with the reason, for the command's summary."""


ATTACHMENTS = LeftOut("images and documents in prompts")
UNKNOWN_MESSAGES = LeftOut("messages that are empty, or of a kind that is not known")
USERS_COMMANDS = LeftOut("commands that the user ran in the client's own shell")
PROVIDERS_CALLS = LeftOut("calls that the provider ran itself, such as web searches")


class Damage(NamedTuple):
    cause: str


class ImportReceipt(msgspec.Struct):
    """The server's answer to a batch, which is one encoded entry a line."""

    new_calls: int
    refused: list[tuple[int, str]]
    """Places in the batch, from 0, each with the cause. All other entries are recorded."""
    corrected: int = 0
    """Entries that an earlier import had recorded otherwise."""
    new_requests: int = 0
    """For a batch of usage."""


def is_random(id: str) -> bool:
    return _RANDOM.search(id) is not None


def run_key(call_id: str, at: float) -> str:
    """Some providers count their ids from 0 in each answer, and there only the time tells two calls apart."""
    return call_id if is_random(call_id) else f"{call_id} {at}"
