"""What toolledger needs to know about a client, and the values that pass in and out."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypeAlias

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import string_at
from toolledger.common.sightings import (
    EXECUTION_STAMP,
    EventKind,
    HookEvent,
    Kind,
    Outcome,
    Refusal,
    Sighting,
    Tool,
    Vantage,
)
from toolledger.rules.clients.fields import Fields

Headers: TypeAlias = Mapping[str, str]


class WireSession(NamedTuple):
    session_id: str | None = None
    agent_id: str | None = None
    parent_session_id: str | None = None


class McpKeys(NamedTuple):
    client: str | None = None
    call_id: str | None = None
    session_id: str | None = None
    parent_id: str | None = None


class Handed(NamedTuple):
    """A result as the client handed it to the model."""

    tool: Tool
    text: str
    failed: bool | None
    """None where the wire has no way to say."""


@dataclass(frozen=True, slots=True)
class Hook:
    """One hook payload as it arrived, and the steps by which a client's reader makes an event of it."""

    client: str
    payload: Fields
    event_header: str | None
    at: datetime
    delivery: bytes
    servers: Iterable[str]

    def event_name(self, *path: str) -> str:
        """The name at `path` in the payload, or else in the header."""
        if name := self.payload.text(*path) or self.event_header:
            return name
        raise BadInput(f"the event has no name: set {'.'.join(path)} or the x-hook-event header")

    def event(
        self,
        name: str,
        kinds: Mapping[str, EventKind],
        *,
        session_id: str | None,
        call_id: str | None = None,
        agent_id: str | None = None,
        own_id: str | None = None,
    ) -> HookEvent:
        """`own_id` is any id or time in the payload that makes an identical payload a repeat."""
        return HookEvent(
            name=name,
            kind=kinds.get(name, EventKind.OTHER),
            at=self.at,
            client=self.client,
            session_id=session_id,
            agent_id=agent_id,
            call_id=call_id,
            delivery=self.delivery if call_id or own_id else None,
        )

    def start(self, event: HookEvent, tool: Tool) -> Sighting:
        return Sighting(
            kind=Kind.START,
            vantage=Vantage.HOOK,
            at=self.at,
            tool=tool,
            delivery=self.delivery,
            client=self.client,
            session_id=event.session_id,
            call_id=event.call_id,
            agent_id=event.agent_id,
        )

    def run(self, event: HookEvent, tool: Tool, result: Json, outcome: Outcome = Outcome.SUCCEEDED) -> Sighting:
        """An error result fails the run, and a failed run's result is marked as an error."""
        if result.get("isError") is True and outcome is not Outcome.CANCELLED:
            outcome = Outcome.FAILED
        run = self.start(event, tool)
        run.kind, run.outcome = Kind.RUN, outcome
        run.result = result | {"isError": True} if outcome is Outcome.FAILED else result
        run.execution_id = string_at(result, "_meta", EXECUTION_STAMP)
        return run


def plain_denial(reason: str) -> Json:
    return {"decision": "deny", "reason": reason}


@dataclass(frozen=True, slots=True)
class Client:
    title: str
    product: re.Pattern[str] | None
    """Matches the start of its `user-agent` and of its MCP client name. None for one known by its hooks alone."""
    read_hook: Callable[[Hook], HookEvent]
    tool: Callable[[str, Json, Iterable[str]], Tool]
    """From the name and input that its model uses, and the known MCP servers."""
    deny: Callable[[str], Json] = plain_denial
    """The body that stops a call, given the reason."""
    ask: Callable[[str], Json] = plain_denial
    """The body that has it ask its user, given the reason."""
    has_prompt: Callable[[Json], bool] = lambda payload: False
    """It would ask about the call in this payload. One that would not must be told to deny, or it runs the call."""
    session: Callable[[Headers, Json], WireSession | None] = lambda headers, metadata: None
    """Reads signs that only this client sends."""
    mcp_keys: Callable[[Json, bool], McpKeys | None] = lambda meta, is_sender: None
    """Reads a request's `_meta`, knowing whether the request says that it comes from this client."""
    framing: Callable[[Handed], Outcome | Refusal | None] = lambda handed: None
    """What the client's own words in or around a result say of the call. A tool's output says nothing."""
    borrows_hooks: Callable[[Json], bool] = lambda payload: False
    """It runs Claude Code's hooks too, and this payload is its own."""
    may_repeat: Callable[[Json], bool] = lambda payload: False
    """It may hand these very bytes to two of our hooks, its own and Claude Code's."""
    version: Callable[[Json], Json] = lambda payload: None
    """Its version, where its hooks' payloads give it."""
    joins_replies: bool = False
    """Its hook reports all replies of a turn as one text."""
    ignores_ids_from: tuple[str, ...] = ()
    """On these providers' wires it makes up call ids of its own, even where the model gave some."""
