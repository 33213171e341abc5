"""What each vantage point saw of a call, and what joined it to the others."""

from datetime import datetime
from enum import Enum

import strawberry
from strawberry import enum_value

from toolledger.api.calls.events import HookEvent, event_by_id
from toolledger.api.graph.context import Info
from toolledger.api.graph.enums import BodyMissing, Outcome, Vantage, Verdict
from toolledger.api.graph.fields import column, derived, row_id
from toolledger.api.graph.scalars import BigInt, id_text
from toolledger.record.ledger.join import Tie
from toolledger.record.ledger.stored_sightings import BodyRef, StoredSighting
from toolledger.store.tables.calls import CallRow


@strawberry.enum(description="What a sighting says of its call.")
class SightingKind(Enum):
    INTENT = enum_value("intent", description="The model asked for it.")
    START = enum_value("start", description="It was about to run; in a transcript, it has no result.")
    RUN = enum_value("run", description="It ran.")
    REFUSAL = enum_value("refusal", description="It ended without running; its result is the reason.")
    HISTORY = enum_value("history", description="A later request handed the model its result.")


@strawberry.enum(description="What joined a sighting to the earlier ones.")
class JoinedBy(Enum):
    FIRST = enum_value("first", description="Nothing: it is the earliest.")
    CALL_ID = enum_value("call_id", description="The client's or provider's id for the call.")
    EXECUTION_ID = enum_value("execution_id", description="The stamp that a server put in the result.")
    INFERRED = enum_value("inferred", description="No id: the same tool and input, close in time.")


@strawberry.type(description="An input or a result, as one vantage point saw it.")
class SeenBody:
    row: strawberry.Private[BodyRef]

    size_bytes: BigInt = column("The size of its canonical JSON.", "size")
    missing: BodyMissing | None = column("Why it is not kept; null where it is.")
    secret_count: int = column("Secrets redacted from it.")
    is_partial: bool = column("Whether its sender shortened it, or left it out.")

    @derived("SHA-256, in hex; null where the scan failed, or nothing was sent.")
    def digest(self) -> str | None:
        return self.row.digest.hex() if self.row.digest else None


@strawberry.type(description="One vantage point's view of one call.")
class Sighting:
    row: strawberry.Private[StoredSighting]
    tie: strawberry.Private[Tie]
    call: strawberry.Private[CallRow]

    kind: SightingKind = column("What it says of the call.")
    vantage: Vantage = column("Where it was seen.")
    at: datetime = column("For an intent, when the model finished writing it; for a run, when it ended.")
    client: str | None = column("The client, where this vantage point could tell.")
    session_id: str | None = column("The session id that it knew.")
    tool_use_id: str | None = column("The call id that it knew.", "call_id")
    execution_id: str | None = column("The stamp that it made or read.")
    outcome: Outcome = column("How the run ended, as far as it could tell.")
    duration_ms: float | None = column("Null where it did not measure.")

    id = row_id("The sighting's id.")

    @derived("What joined it to the earlier sightings.")
    def joined_by(self) -> JoinedBy:
        return JoinedBy(self.tie.by)

    @derived("The id that joined it; null where none did.")
    def join_key(self) -> str | None:
        return self.tie.key

    @derived("The gateway request of an intent or a history result.")
    def request_id(self) -> strawberry.ID | None:
        return id_text(self.row.request_id)

    @derived("Null where the governance chain was not asked here, and had no objection in hindsight.")
    def verdict(self) -> Verdict | None:
        return Verdict(self.row.decision.verdict) if self.row.decision else None

    @derived("The input that it saw.")
    def input(self) -> SeenBody | None:
        return SeenBody(row=self.row.input) if self.row.input else None

    @derived("The result that it saw.")
    def result(self) -> SeenBody | None:
        return SeenBody(row=self.row.result) if self.row.result else None

    @derived("Whether its result is the call's artifact.")
    def is_artifact(self) -> bool:
        return self.row.id == self.call.artifact_sighting_id

    @strawberry.field(description="The hook event that carried it; null for most that were imported.")
    async def event(self, info: Info) -> HookEvent | None:
        row = await info.context.load(event_by_id, self.row.id)
        return None if row is None else HookEvent(row=row)
