"""What is read from a transcript and sent to the server."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Annotated, Self

import msgspec

from toolledger import jsondoc
from toolledger.clients import read_hook
from toolledger.clients.fields import Fields, milliseconds
from toolledger.errors import BadInput
from toolledger.hashing import hash_of
from toolledger.jsondoc import Json
from toolledger.sightings import HookEvent, Kind, Outcome, Vantage

IMPORT_ROUTE = "/imports"
MAX_BATCH_ENTRIES = 250
MAX_LINE_BYTES = 60 * 1024 * 1024

_RANDOM = re.compile(r"[A-Za-z0-9]{16}|[0-9a-f]{4}-[0-9a-f]{12}")


class Entry(msgspec.Struct, kw_only=True):
    """A prompt, a reply, a typed skill or a run."""

    client: str
    name: str
    """The transcript's own word for it."""
    at: Annotated[float, msgspec.Meta(ge=0)]
    key: Annotated[str, msgspec.Meta(min_length=1)]
    """The same in every file that holds the entry."""
    hook: dict[str, Json]
    """As the client's hook reports such a thing, so that both copies are read by the same code."""

    # What a transcript knows of a run, and a hook may not.
    outcome: Outcome | None = None
    duration_ms: float | None = None
    execution_id: str | None = None
    item_id: str | None = None
    parent_id: str | None = None
    unhooked: bool = False
    """No hook reports this tool."""

    @property
    def is_run(self) -> bool:
        return "tool_use_id" in self.hook

    def encoded(self) -> bytes:
        return jsondoc.dumps({name: value for name, value in msgspec.structs.asdict(self).items() if value is not None})

    @classmethod
    def decoded(cls, line: bytes) -> Self:
        try:
            return msgspec.convert(jsondoc.loads(line), cls)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise BadInput(f"not a transcript entry: {error}") from None

    def event(self, now: datetime, servers: Iterable[str] = ()) -> HookEvent:
        """`servers` are known MCP server names. A time in the future is taken as `now`."""
        at = datetime.fromtimestamp(min(self.at, now.timestamp()), UTC)
        delivery = hash_of("transcript", self.client, self.key)
        event = read_hook(self.client, self.hook, event_header=None, at=at, delivery=delivery, servers=servers)
        event.name, event.vantage, event.delivery = self.name, Vantage.TRANSCRIPT, delivery
        if run := event.sighting:
            if run.kind is not Kind.RUN:
                raise BadInput("a transcript reports a call only once it has run")
            run.vantage, run.item_id, run.parent_id = Vantage.TRANSCRIPT, self.item_id, self.parent_id
            run.outcome, run.duration_ms = self.outcome or run.outcome, milliseconds(self.duration_ms)
            run.execution_id = self.execution_id or run.execution_id
        return event


class Answer(msgspec.Struct):
    """The server's answer to a batch, which is one encoded entry a line."""

    new_calls: int
    refused: list[tuple[int, str]]
    """Places in the batch, from 0, each with the cause. All other entries are recorded."""


def time_of(record: Fields) -> float:
    """Seconds since 1970, from the record's `timestamp`."""
    try:
        at = datetime.fromisoformat(record.required_text("timestamp"))
    except ValueError:
        raise BadInput("timestamp is not an ISO 8601 time") from None
    return at.replace(tzinfo=at.tzinfo or UTC).timestamp()


def is_random(id: str) -> bool:
    return _RANDOM.search(id) is not None


def run_key(call_id: str, at: float) -> str:
    """Some providers count their ids from 0 in each answer, and there only the time tells two calls apart."""
    return call_id if is_random(call_id) else f"{call_id} {at}"
