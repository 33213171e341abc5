"""What goes into the ledger, what it looks like once screened, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from msgspec import Struct

from toolledger.jsondoc import Json
from toolledger.ledger.marks import Copy, Mark
from toolledger.ledger.requests import PreparedRequest
from toolledger.principal import Principal
from toolledger.scanning import Finding
from toolledger.sightings import HookEvent, Sighting
from toolledger.store.bodies import Body


class Report(Struct, frozen=True):
    """Committed whole or not at all. Sightings are joined in order, and those that events carry come last."""

    sightings: Sequence[Sighting] = ()
    events: Sequence[HookEvent] = ()
    request: PreparedRequest | None = None


@dataclass(slots=True)
class ScreenedSighting:
    mark: Mark
    input_findings: Sequence[Finding]
    result_findings: Sequence[Finding]
    retained_body: Json = None


@dataclass(slots=True)
class ScreenedEvent:
    row: dict[str, Any]
    findings: Sequence[Finding]
    has_sighting: bool


@dataclass(slots=True)
class Entry:
    """A report that is safe to store."""

    principal: Principal
    request: PreparedRequest | None
    sightings: list[ScreenedSighting] = field(default_factory=list)
    events: list[ScreenedEvent] = field(default_factory=list)
    bodies: dict[bytes, Body] = field(default_factory=dict)
    staged: list[Body] = field(default_factory=list)
    """Large bodies that were stored ahead, so that the batch that refers to them stays small and quick."""

    def unstaged(self) -> list[Body]:
        return [body for body in self._unsent() if body.is_large]

    def _unsent(self) -> list[Body]:
        bodies = [*self.bodies.values(), *(self.request.bodies if self.request else ())]
        return [body for body in bodies if body not in self.staged] if self.staged else bodies

    @property
    def weight(self) -> int:
        """Roughly the bytes that it adds to a batch's statement."""
        rows = len(self.sightings) + len(self.events) + 1
        return 2048 * rows + sum([len(body.data) for body in self._unsent()])


class Placed(Struct, frozen=True):
    call_id: UUID | None
    """None where the sighting changed nothing: a repeat, or the history of an unknown call."""
    result: Copy | None
    retained_body: Json
    """The redacted body, for a retained result."""


class Receipt(Struct, frozen=True):
    sightings: list[Placed]
