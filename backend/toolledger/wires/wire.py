"""What a wire provides. Every function takes any JSON in any field: mistakes are the provider's to refuse."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from toolledger.common.jsondoc import Json
from toolledger.wires.dialogue import Declaration, Message, Reply, RequestedCall


class Assembly(ABC):
    """Builds, from a stream's events, the response that the provider would have sent whole."""

    def __init__(self) -> None:
        self.is_whole = False
        """The model has finished, though the stream may have more to say."""
        self.has_ended = False
        """The event that ends a stream has come."""

    @abstractmethod
    def take(self, event: dict[str, Json], at: datetime) -> None: ...

    @abstractmethod
    def document(self) -> dict[str, Json]: ...

    @abstractmethod
    def calls(self) -> list[tuple[RequestedCall, datetime | None]]:
        """Each call with the moment at which it was complete; None for one that never was."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Wire:
    name: str
    messages_key: str
    system_keys: tuple[str, ...] = ()
    read_message: Callable[[Json], Message]
    read_system: Callable[[Json], str]
    read_tools: Callable[[Json], list[Declaration]]
    read_reply: Callable[[Json], Reply]
    assembly: Callable[[], Assembly]
    error_body: Callable[[int, str], Json]
    """An error with this status and message, as the wire's clients expect one."""
    error_frame: Callable[[int, str], bytes]
    """The same, for a stream that has begun."""
    holds_last_frame: bool = False
    """No event ends its streams, so any frame after the model has finished may be the last."""
    echoed_keys: frozenset[str] = frozenset()
    """Members of a response that only repeat the request."""
    continues: Callable[[dict[str, Json]], str | None] = lambda settings: None
    """The id of the response that a request names in the place of its history."""
    is_held: Callable[[dict[str, Json]], bool] = lambda settings: False
    """Whether the provider will hold this request's response, for a later request to name."""
