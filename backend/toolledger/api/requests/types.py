"""A gateway request."""

import asyncio

import strawberry

from toolledger.api.calls import types as calls
from toolledger.api.calls.loaders import calls_by_request
from toolledger.api.graph.bodies import body_by_digest
from toolledger.api.graph.budget import STATEMENT_COST
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import column, derived, row_id, row_time
from toolledger.api.graph.scalars import BigInt
from toolledger.api.links import ToolCallLink
from toolledger.api.requests.enums import RequestPurpose, RequestStatus
from toolledger.api.requests.payloads import Payload, payload_of
from toolledger.api.requests.tool_schemas import ToolSchemaPair, pairs_of
from toolledger.store.tables.requests import RequestRow


@strawberry.type(description="One request to a model, as the gateway relayed it.")
class AiRequest:
    row: strawberry.Private[RequestRow]

    user: str = column("Whose token sent it.", "user_name")
    client: str | None = column("Such as claude-code or codex; null where it is not known.")
    session_id: str | None = column("The client's session id, from the wire or else from its hooks.")
    agent_id: str | None = column("The sub-agent that sent it, where the client names one.")
    parent_session_id: str | None = column("For a sub-agent with a session of its own, the session that started it.")
    thread: str = column("A hash of how its history began. A conversation's sub-agents each have their own.")
    trace_id: str | None = column("From the W3C traceparent header.")
    wire: str = column("anthropic, chat, responses or gemini.")
    provider: str = column("anthropic, openai, gemini or vertex.")
    path: str = column("The path that the client called.")
    model: str | None = column("The model that the client asked for.")
    served_model: str | None = column("The model that answered.")
    response_id: str | None = column("The provider's id for its response.")
    purpose: RequestPurpose = column("What it is to its conversation.")
    streamed: bool = column("Whether the client asked for a stream.")
    prompt: str | None = column("The start of the last thing that the user wrote in it.")
    status: RequestStatus = column("How it ended.")
    http_status: int | None = column("The status of the answer; null if the client left before there was one.")
    stop_reason: str | None = column("Why the model stopped, in the wire's own words.")
    error: str | None = column("What went wrong.")
    tool_call_count: int = column("The intent count.")
    message_count: int = column("Messages in the request.")
    secret_count: int = column("Distinct secrets in what is new in the request, and in the response.")
    input_tokens: BigInt | None = column("Neither read from cache nor written to it. Null without a usage report.")
    output_tokens: BigInt | None = column("Reasoning included. Null also where the response broke off.")
    cache_read_tokens: BigInt | None = column("Input that the provider read from its cache.")
    cache_write_tokens: BigInt | None = column("Input that the provider wrote to its cache.")
    reasoning_tokens: BigInt | None = column("The part of the output that is reasoning.")
    cost_microdollars: BigInt | None = column(
        "In millionths of a US dollar, as the provider states it or at list prices; null where any part is unknown."
    )
    first_byte_ms: float | None = column("From the request's arrival until the provider began to answer.")
    latency_ms: float = column("From the request's arrival until the end of the response.")

    id = row_id("Also sent to the client, as the header x-toolledger-request-id.")
    created_at = row_time("When it arrived.")

    @derived("One user's session, or its thread where no session is known.")
    def conversation_id(self) -> strawberry.ID:
        return strawberry.ID(str(self.row.conversation_id))

    @derived("The SHA-256, in hex, of the body that went to the provider; null if none did.")
    def prepared_body_sha256(self) -> str | None:
        return self.row.prepared_sha256.hex() if self.row.prepared_sha256 else None

    @derived("What the client sent.")
    def request_body(self) -> Payload:
        return payload_of(self.row, "request")

    @derived("What the client was answered; null if the provider sent nothing.")
    def response_body(self) -> Payload | None:
        return payload_of(self.row, "response") if self.row.response_sha256 else None

    @strawberry.field(description="The calls that the model asked for, in its order.")
    async def tool_calls(self, info: Info) -> list[ToolCallLink]:
        rows = await info.context.load(calls_by_request, self.row.id if self.row.tool_call_count else None)
        return [calls.ToolCall(row=row) for row in rows or ()]

    @strawberry.field(description="The client's tools beside those that went to the provider, paired by name.")
    async def tool_schemas(self, info: Info) -> list[ToolSchemaPair]:
        context, row = info.context, self.row
        digests = (row.offered_digest, row.prepared_digest)
        offered, prepared = await asyncio.gather(*(context.load(body_by_digest, digest) for digest in digests))
        if not (offered or prepared):
            return []
        size = len(offered or b"") + len(prepared or b"")
        context.budget.spend(STATEMENT_COST)
        context.budget.spend_bytes(size)
        return await asyncio.to_thread(pairs_of, row, offered, prepared)


def request_or_none(row: RequestRow | None) -> AiRequest | None:
    return None if row is None else AiRequest(row=row)
