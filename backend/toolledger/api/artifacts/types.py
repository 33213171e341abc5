"""A call's result, and where it came from."""

import hashlib
from datetime import datetime

import strawberry

from toolledger.api.calls import types as calls
from toolledger.api.calls.decisions import GovernanceDecision, decision_of
from toolledger.api.calls.executions import Execution, execution_of
from toolledger.api.calls.filters import ArtifactKind
from toolledger.api.calls.loaders import MAX_RELATED
from toolledger.api.findings import types as findings
from toolledger.api.graph.bodies import stored_json
from toolledger.api.graph.context import Info
from toolledger.api.graph.enums import BodyMissing, Correlation, Source
from toolledger.api.graph.fields import column, derived, row_id, row_time
from toolledger.api.graph.scalars import JSON, BigInt
from toolledger.api.integrity.seals import Seal, seal_by_call
from toolledger.api.links import FindingLink, RequestLink, ToolCallLink
from toolledger.api.requests import types as requests
from toolledger.api.requests.loaders import request_by_id
from toolledger.rules.artifacts.overflow import ARTIFACT_URI_PREFIX
from toolledger.rules.artifacts.results import TOOL_RESULT
from toolledger.store.tables.calls import CallRow, kept_digest

MAX_INLINE_BYTES = 1024 * 1024

_DIGEST_OF_NOTHING = hashlib.sha256().digest()


@strawberry.type(description="Where an artifact came from, and how surely.")
class Provenance:
    row: strawberry.Private[CallRow]

    source: Source = column("Where this copy of the result was seen.", "artifact_source")
    correlation: Correlation = column("How surely the call's sightings were joined.")
    client: str | None = column("Such as claude-code or codex; null where it is not known.")
    tool_use_id: str | None = column("The client's or provider's id for the call.")
    session_id: str | None = column("The client's session id.")
    trace_id: str | None = column("The trace id that the client sent.")

    @derived("Null where the result was seen only in a request's history.")
    def execution(self) -> Execution | None:
        return execution_of(self.row)

    @derived("Null where no hook or tap asked the governance chain.")
    def decision(self) -> GovernanceDecision | None:
        return decision_of(self.row)

    @strawberry.field(description="The request in whose response the model asked for the call.")
    async def request(self, info: Info) -> RequestLink | None:
        return requests.request_or_none(await info.context.load(request_by_id, self.row.request_id))

    @strawberry.field(description="Whether the call is in the journal as it is shown; null if it has just gone.")
    async def seal(self, info: Info) -> Seal | None:
        return await info.context.load(seal_by_call, self.row.id)


@strawberry.type(description="The best copy of a call's result, scanned and stored once.")
class Artifact:
    row: strawberry.Private[CallRow]

    user: str = column("Whose token recorded it.", "user_name")
    tool: str = column("The tool's own name.")
    server: str | None = column("The MCP server; null for a builtin tool.")
    skill: str | None = column("The skill last invoked in the session before the result.")
    kind: ArtifactKind | None = column("Null for one that artifact counts leave out.", "artifact_kind")
    title: str | None = column("Its own title, or the file's path.", "artifact_title")
    excerpt: str | None = column("One line that stands for the body.", "artifact_excerpt")
    row_count: int | None = column("For a table, a list or an array.", "artifact_rows")
    is_structured: bool = column("Whether a server declared it as data.")
    retained: bool = column("The model got a pointer instead, so it is kept whole whatever its size.")
    failed: bool = column("Whether the call failed, or this result is an error.")
    secret_count: int = column("Secrets redacted from it and from the call's input.")
    result_at: datetime = column("When this copy of the result was seen.", "artifact_at")
    body_missing: BodyMissing | None = column("Why the body is not kept; null where it is.")

    id = row_id("Also its call's id.")

    @derived("table, chart, tool_result and so on.")
    def type(self) -> str:
        return self.row.artifact_type or TOOL_RESULT

    created_at = row_time("When its call was first seen. Lists and time ranges go by it.")

    @derived("SHA-256, in hex, of the stored canonical JSON. Where the scan failed, it is that of no bytes.")
    def digest(self) -> str:
        return (self.row.artifact_digest or _DIGEST_OF_NOTHING).hex()

    @derived("The size of the canonical JSON, kept or not.")
    def size_bytes(self) -> BigInt:
        return BigInt(self.row.artifact_bytes or 0)

    @derived("toolledger://tool-artifacts/art_<digest>; null where no body is kept.")
    def uri(self) -> str | None:
        digest = kept_digest(self.row)
        return None if digest is None else ARTIFACT_URI_PREFIX + digest.hex()

    @derived("A page for an `<iframe sandbox>`; add `?theme=light` or `?theme=dark`. Null where no body is kept.")
    def preview_url(self) -> str | None:
        return None if kept_digest(self.row) is None else f"/api/artifacts/{self.row.id}/preview"

    @derived("Where it came from.")
    def provenance(self) -> Provenance:
        return Provenance(row=self.row)

    @derived("The call that it is the result of.")
    def call(self) -> ToolCallLink:
        return calls.ToolCall(row=self.row)

    @strawberry.field(description="Null where no body is kept, or it is over 1 MiB: read that by page, from uri.")
    async def body(self, info: Info) -> JSON | None:
        is_small = (self.row.artifact_bytes or 0) <= MAX_INLINE_BYTES
        return await stored_json(info.context, kept_digest(self.row) if is_small else None)

    @strawberry.field(description=f"What the scanners found in the body; the first {MAX_RELATED:,}.")
    async def findings(self, info: Info) -> list[FindingLink]:
        return await findings.findings_in(info.context, self.row.artifact_sighting_id, "result")


def artifact_of(row: CallRow | None) -> Artifact | None:
    return None if row is None or row.artifact_sighting_id is None else Artifact(row=row)
