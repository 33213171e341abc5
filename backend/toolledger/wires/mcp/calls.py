"""One `tools/call`, from its request to its end."""

import os
from collections.abc import Mapping
from typing import Annotated, Any, Protocol

from msgspec import Meta, Struct

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string
from toolledger.common.sightings import HINT_NAMES, Basis, Decision, Hints, Outcome, Refusal, Verdict
from toolledger.rules.clients import mcp_keys
from toolledger.wires.mcp.messages import PROTOCOL_META
from toolledger.wires.traces import trace_and_span_of

DEFAULT_MAX_RESULT_BYTES = 1024 * 1024


class ToolRequest(Struct, kw_only=True):
    id: Annotated[str, Meta(min_length=1)]
    """A new id, made for this call."""
    server: str
    tool: str
    arguments: Json = None
    client: str | None = None
    call_id: str | None = None
    session_id: str | None = None
    parent_id: str | None = None
    trace_id: str | None = None
    span_id: str | None = None
    """The caller's."""
    protocol_meta: dict[str, Json] = {}
    """What the protocol itself put in the request's `_meta`."""
    hints: Hints | None = None
    size: int = 0

    decision: Decision | None = None
    """None where nobody could be asked."""
    ticket: str | None = None
    """Proves that the server made the decision, when another process reports it back."""
    budget: int = DEFAULT_MAX_RESULT_BYTES

    began: float = 0
    stamp: str | None = None
    """Set when a result is first given it, so that a repeat of that result gets the same."""
    is_restored: bool = False
    """It was read back from the ledger, so its arguments are redacted."""

    @property
    def is_denied(self) -> bool:
        return self.decision is not None and self.decision.verdict is Verdict.DENY

    @property
    def denial(self) -> str:
        """What the model is told."""
        return f"toolledger denied this call, so the tool did not run. {self.decision and self.decision.reason}"


class Completion(Struct, kw_only=True):
    """How a call ended. Where a call has several, the one with the best basis counts."""

    call: ToolRequest
    execution_id: str
    """The stamp: the call's id, or that of an in-process recorder behind us."""
    outcome: Outcome
    at: float
    basis: Basis = Basis.RESULT
    duration_ms: Annotated[float, Meta(ge=0, le=10**12)] | None = None
    result: Json = None
    """A CallToolResult. Where the server sent none, it is ours and says what happened."""
    is_answer: bool = False
    """The result is the server's, and is on its way to the client."""
    size: int = 0
    """At least the size of the result's JSON."""
    output_schema: Json = None
    """The tool's; `{}` if it has none, and None if that is not known."""
    refusal: Refusal | None = None
    """Why the tool did not run, where that is known."""


class Recorder(Protocol):
    async def start(self, call: ToolRequest, handle: bytes | None) -> None:
        """Fill in the call's decision and budget, and record its start, which `handle` will find."""

    async def withdraw(self, call: ToolRequest) -> None:
        """The server rejected the request without running the call, and the client will send it again."""

    async def record(self, completion: Completion) -> Json:
        """Return what the client gets in the place of the result, or None. It never fails."""

    def note_tools(self, server: str, listing: Json) -> None:
        """Take the result of a `tools/list`, without waiting."""


def complete(
    call: ToolRequest, outcome: Outcome, basis: Basis, result: Json, at: float, refusal: Refusal | None = None
) -> Completion:
    duration_ms = None if outcome is Outcome.UNKNOWN else round(max(at - call.began, 0) * 1000, 3)
    return Completion(
        call=call,
        execution_id=call.stamp or call.id,
        outcome=outcome,
        basis=basis,
        at=at,
        duration_ms=duration_ms,
        result=result,
        refusal=refusal,
    )


def hints_in(annotations: Json) -> Hints | None:
    hints: Any = tuple(hint if type(hint := member(annotations, name)) is bool else None for name in HINT_NAMES)
    return None if hints == (None, None, None) else hints


def new_execution_id() -> str:
    return f"exec_{os.urandom(12).hex()}"


def read_request(
    server: str, params: Json, headers: Mapping[str, str], client_name: str | None, size: int
) -> ToolRequest:
    meta = member(params, "_meta")
    meta = meta if type(meta) is dict else {}
    keys = mcp_keys(meta, headers, client_name)
    trace_id, span_id = trace_and_span_of(string(meta, "traceparent") or headers.get("traceparent"))
    return ToolRequest(
        id=new_execution_id(),
        server=server,
        tool=string(params, "name") or "",
        arguments=member(params, "arguments"),
        client=keys.client,
        call_id=keys.call_id,
        session_id=keys.session_id,
        parent_id=keys.parent_id,
        trace_id=trace_id,
        span_id=span_id,
        protocol_meta=protocol_meta_of(params),
        size=size,
    )


def protocol_meta_of(params: Json) -> dict[str, Json]:
    meta = member(params, "_meta")
    return {key: value for key, value in meta.items() if key.startswith(PROTOCOL_META)} if type(meta) is dict else {}
