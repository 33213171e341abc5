"""What goes into the ledger, what it looks like once screened, and what comes back."""

from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from typing import Any
from uuid import UUID

from msgspec import Struct

from toolledger.common.jsondoc import Json
from toolledger.common.places import Place
from toolledger.common.principal import Principal
from toolledger.common.sightings import HookEvent, Sighting
from toolledger.record.ledger.known_secrets import Spreads
from toolledger.record.ledger.requests import PreparedRequest
from toolledger.record.ledger.stored_sightings import BodyRef, StoredSighting
from toolledger.rules.scanning import Finding
from toolledger.store.bodies import Body


class Report(Struct, frozen=True):
    """Committed whole or not at all. Sightings are joined in order, and those that events carry come last."""

    sightings: Sequence[Sighting] = ()
    events: Sequence[HookEvent] = ()
    request: PreparedRequest | None = None
    spreads: Spreads | None = None
    """Those that the request was scanned with."""
    session_place: tuple[UUID, datetime, Place] | None = None
    """A conversation, a time, and where the request says that the session is. A call may since have moved on."""

    @property
    def all_sightings(self) -> list[Sighting]:
        return [*self.sightings, *[event.sighting for event in self.events if event.sighting]]


class ScreenedSighting(Struct):
    stored: StoredSighting
    input_findings: Sequence[Finding]
    result_findings: Sequence[Finding]
    retained_body: Json = None


class ScreenedEvent(Struct):
    row: dict[str, Any]
    findings: Sequence[Finding]
    has_sighting: bool


class Entry(Struct):
    """A report that is safe to store."""

    principal: Principal
    request: PreparedRequest | None
    sightings: list[ScreenedSighting] = []
    events: list[ScreenedEvent] = []
    bodies: dict[bytes, Body] = {}
    places: list[tuple[UUID, datetime, Place]] = []
    """Each conversation with a time, and where it then was."""
    secrets: list[dict[str, Any]] = []
    """Rows for the secrets that were found in it."""
    large: list[Body] = []
    """Bodies that are stored ahead where possible, so that the batch that refers to them stays small and quick."""
    staged: list[Body] = []
    """Those of them that have been."""
    weight: int = 0
    """Roughly the bytes that it adds to a batch's statement."""

    def weigh(self) -> None:
        """Call it once the entry is complete."""
        self.weight = 2048 * (len(self.sightings) + len(self.events) + 1)
        for body in chain(self.bodies.values(), self.request.bodies if self.request else ()):
            self.weight += len(body.data)
            if body.is_large:
                self.large.append(body)

    def note_staged(self, body: Body) -> None:
        self.staged.append(body)
        self.weight -= len(body.data)


class Placed(Struct, frozen=True):
    call_id: UUID | None
    """None where the sighting changed nothing: a repeat, or the history of an unknown call."""
    result: BodyRef | None
    retained_body: Json
    """The redacted body, for a retained result."""


class Receipt(Struct, frozen=True):
    sightings: list[Placed]
