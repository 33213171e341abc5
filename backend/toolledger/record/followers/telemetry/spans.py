"""A call as an `execute_tool` span of OpenTelemetry's GenAI conventions. Pure."""

import re
from collections.abc import Iterable, Mapping
from datetime import timedelta
from importlib.metadata import version

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span, Status

from toolledger.common.hashing import hash_of
from toolledger.common.ids import EPOCH, time_of
from toolledger.store.tables.calls import CallRow, kept_digest

MAX_LABEL_CHARACTERS = 256


def request_of(spans: Iterable[Span]) -> bytes:
    scope = InstrumentationScope(name="toolledger", version=version("toolledger"))
    resource = Resource(attributes=_attributes({"service.name": scope.name, "service.version": scope.version}))
    spans_of_ours = ResourceSpans(resource=resource, scope_spans=[ScopeSpans(scope=scope, spans=spans)])
    return ExportTraceServiceRequest(resource_spans=[spans_of_ours]).SerializeToString()


def span_of(call: CallRow, bodies: Mapping[bytes, bytes]) -> Span:
    """Its ids follow from the call's, so a span that has to be sent again is the same span."""
    denied = call.verdict == "deny" and not call.execution_id
    error = "tool_error" if call.failed else "denied" if denied else None
    labels = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call.tool,
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": call.tool_use_id,
        "gen_ai.conversation.id": call.session_id,
        "gen_ai.agent.id": call.agent_id,
        "error.type": error,
        "user.name": call.user_name,
        "toolledger.workspace": call.workspace,
        "toolledger.call.id": str(call.id),
        "toolledger.state": call.state,
        "toolledger.correlation": call.correlation,
        "toolledger.source": call.source,
        "toolledger.client": call.client,
        "toolledger.server": call.server,
        "toolledger.skill": call.skill,
        "toolledger.verdict": call.verdict,
        "toolledger.policy": call.policy,
    }
    content = {"gen_ai.tool.call.arguments": call.input_digest, "gen_ai.tool.call.result": kept_digest(call)}
    attributes = _attributes(
        {name: label[:MAX_LABEL_CHARACTERS] for name, label in labels.items() if label}
        | {
            name: bodies[digest].decode(errors="replace")
            for name, digest in content.items()
            if digest and digest in bodies
        }
    )
    end = ((call.ran_at or time_of(call.id)) - EPOCH) // timedelta(microseconds=1) * 1000
    end = min(max(end, 0), 2**63)  # a client's clock and its durations can be anything
    start = max(end - round(min(max((call.duration_ms or 0) * 1e6, 0), end)), 0)
    return Span(
        trace_id=_trace_id(call),
        span_id=hash_of(call.id.bytes)[:8],
        parent_span_id=hash_of(call.parent_id.bytes)[:8] if call.parent_id else b"",
        name=f"execute_tool {call.tool[:MAX_LABEL_CHARACTERS]}",
        kind=Span.SPAN_KIND_INTERNAL,
        start_time_unix_nano=start,
        end_time_unix_nano=end,
        attributes=[*attributes, KeyValue(key="toolledger.secret_count", value=AnyValue(int_value=call.secret_count))],
        status=Status(code=Status.STATUS_CODE_ERROR) if error else None,
    )


def _trace_id(call: CallRow) -> bytes:
    """The client's own trace, from its `traceparent`, or else one for the conversation."""
    if call.trace_id and re.fullmatch("(?!0+$)[0-9a-f]{32}", call.trace_id):
        return bytes.fromhex(call.trace_id)
    return hash_of(call.workspace, (call.conversation_id or call.parent_id or call.id).bytes)


def _attributes(values: Mapping[str, str]) -> list[KeyValue]:
    return [KeyValue(key=name, value=AnyValue(string_value=value)) for name, value in values.items()]
