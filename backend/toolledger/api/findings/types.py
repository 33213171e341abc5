"""A finding."""

from uuid import UUID

import strawberry

from toolledger.api.calls import types as calls
from toolledger.api.calls.loaders import call_by_id
from toolledger.api.findings.loaders import conversation_by_event, findings_by_body, subjects_by_secret_in_call
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.enums import Vantage
from toolledger.api.graph.fields import column, derived, row_id, row_time
from toolledger.api.graph.scalars import id_text
from toolledger.api.links import RequestLink, ToolCallLink
from toolledger.api.requests import types as requests
from toolledger.api.requests.loaders import request_by_id
from toolledger.store.tables.findings import FindingRow


@strawberry.type(description="What a scanner found. Never holds the matched text.")
class Finding:
    row: strawberry.Private[FindingRow]

    user: str = column("Whose token recorded the body.", "user_name")
    scanner: str = column("The scanner that found it.")
    rule: str = column("The scanner's name for what it found.")
    severity: str = column("high, medium or low.")
    pointer: str = column("JSON Pointer into the body.")
    redacted: bool = column("Whether the match was replaced before the body was stored.")
    fingerprint: str | None = column("A keyed hash, equal wherever one secret occurs; null for other findings.")
    subject: str = column("Which body: input, result, prompt, notice, reply, request or response.")
    vantage: Vantage = column("Where the body was seen. At the gateway, it was on its way to or from a provider.")

    id = row_id("The finding's id.")
    created_at = row_time("When the body was seen.")

    @strawberry.field(description="For a secret in a call, each body of that call that held it. Otherwise `subject`.")
    async def subjects(self, info: Info) -> list[str]:
        call_id, fingerprint = self.row.call_id, self.row.fingerprint
        key = (call_id, fingerprint) if call_id and fingerprint else None
        rows = await info.context.load(subjects_by_secret_in_call, key)
        return sorted(row.subject for row in rows or [self.row])

    @derived("The id of `request`.")
    def request_id(self) -> strawberry.ID | None:
        return id_text(self.row.request_id)

    @derived("The id of the prompt or reply that it is in, as a step of its conversation; null for other bodies.")
    def step_id(self) -> strawberry.ID | None:
        return id_text(_event_of(self.row))

    @strawberry.field(description="The conversation of `stepId`; null without one.")
    async def step_conversation_id(self, info: Info) -> strawberry.ID | None:
        return id_text(await info.context.load(conversation_by_event, _event_of(self.row)))

    @strawberry.field(description="The gateway request that carried the body.")
    async def request(self, info: Info) -> RequestLink | None:
        return requests.request_or_none(await info.context.load(request_by_id, self.row.request_id))

    @strawberry.field(description="The call whose input or result it is in.")
    async def call(self, info: Info) -> ToolCallLink | None:
        return calls.call_or_none(await info.context.load(call_by_id, self.row.call_id))


def _event_of(row: FindingRow) -> UUID | None:
    return None if row.call_id or row.request_id else row.owner_id


async def findings_in(context: Context, owner_id: UUID | None, subject: str) -> list[Finding]:
    rows = await context.load(findings_by_body, (owner_id, subject) if owner_id else None)
    return [Finding(row=row) for row in rows or ()]
