"""What carries requests and their replies: one HTTP exchange, or a pair of pipes."""

from collections import deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial

from toolledger.common.jsondoc import Json
from toolledger.wires.mcp.calls import ToolRequest

REMEMBERED_EVENTS = 256
"""Several are kept, as a client may not have received the latest events."""


@dataclass(eq=False, slots=True)
class PendingRequest:
    id: Hashable
    method: str
    params: Json
    call: ToolRequest | None = None
    is_later_round: bool = False
    is_cancelled: bool = False


@dataclass(eq=False, slots=True)
class Channel:
    headers: Mapping[str, str] = field(default_factory=dict)
    pending: dict[Hashable, list[PendingRequest]] = field(default_factory=dict)
    """By id, the requests whose replies matter to the ledger."""
    resumed_calls: list[ToolRequest] = field(default_factory=list)
    """The calls whose broken stream this one continues."""
    is_resumable: bool = False
    new_event_ids: deque[bytes] = field(default_factory=partial(deque, maxlen=REMEMBERED_EVENTS))
    retry_seconds: float = 0
    """How long the server has told the client to wait before it resumes."""

    @property
    def last_event_id(self) -> str | None:
        return self.headers.get("last-event-id")

    @property
    def running(self) -> list[tuple[PendingRequest, ToolRequest]]:
        return [(request, request.call) for same in self.pending.values() for request in same if request.call]

    def expect(self, request: PendingRequest) -> None:
        namesakes = [other for other in self.pending.get(request.id, ()) if not other.is_cancelled]
        self.pending[request.id] = [*namesakes, request]

    def take(self, id: Hashable) -> PendingRequest | None:
        if not (namesakes := self.pending.get(id)):
            return None
        if len(namesakes) == 1:
            del self.pending[id]
        return namesakes.pop(0)
