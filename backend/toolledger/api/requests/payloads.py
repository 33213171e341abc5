"""A request's or a response's body, or why it is not kept."""

import strawberry
from msgspec import Raw

from toolledger.api.findings import types as findings
from toolledger.api.graph.bodies import body_by_digest, stored_json
from toolledger.api.graph.budget import STATEMENT_COST
from toolledger.api.graph.context import Info
from toolledger.api.graph.enums import BodyMissing
from toolledger.api.graph.scalars import JSON, BigInt
from toolledger.api.links import FindingLink
from toolledger.common import jsondoc
from toolledger.record.ledger.request_reading import read_request_body
from toolledger.store.tables.requests import RequestRow


@strawberry.type(description="The two ends of a body that is over the payload cap, redacted like any other.")
class PayloadExcerpt:
    head: str = strawberry.field(description="Its first 4 KiB.")
    tail: str = strawberry.field(description="Its last 4 KiB.")


@strawberry.type(description="The body of a request or of a response.")
class Payload:
    row: strawberry.Private[RequestRow]
    subject: strawberry.Private[str]
    digest: strawberry.Private[bytes | None]

    size_bytes: BigInt = strawberry.field(description="Its size on the wire, before any compression.")
    sha256: str = strawberry.field(description="The SHA-256, in hex, of all of those bytes.")
    missing: BodyMissing | None = strawberry.field(description="Why it is not kept. TOO_LARGE is the payload cap.")

    @strawberry.field(description="Redacted and without media. For a stream, the response that its events add up to.")
    async def body(self, info: Info) -> JSON | None:
        context = info.context
        if self.missing:
            return None
        if self.subject == "response":
            return await stored_json(context, self.digest)
        context.budget.spend(2 * STATEMENT_COST)
        size = min(self.size_bytes, context.services.config.governance.audit.payload_cap_bytes)
        context.budget.spend_bytes(size)
        async with context.services.database.transaction() as connection:
            body = await read_request_body(connection, self.row)
        return None if body is None else JSON(Raw(body))

    @strawberry.field(description="Only for a body that is over the payload cap.")
    async def excerpt(self, info: Info) -> PayloadExcerpt | None:
        stored = await info.context.load(body_by_digest, self.digest) if self.missing is BodyMissing.TOO_LARGE else None
        return PayloadExcerpt(**jsondoc.loads(stored)) if stored else None

    @strawberry.field(description="What the scanners found. For a request, in what no earlier request had held.")
    async def findings(self, info: Info) -> list[FindingLink]:
        return await findings.findings_in(info.context, self.row.id, self.subject)


def payload_of(row: RequestRow, subject: str) -> Payload:
    size, sha256, missing, digest = (
        getattr(row, f"{subject}_{name}") for name in ("bytes", "sha256", "missing", "digest")
    )
    return Payload(
        row=row,
        subject=subject,
        digest=digest,
        size_bytes=size,
        sha256=sha256.hex(),
        missing=missing and BodyMissing(missing),
    )
