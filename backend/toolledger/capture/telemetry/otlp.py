"""OTLP's two encodings of an export request, as a flat list of signals."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from toolledger.capture.telemetry.signals import Attributes, Signal
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json

Export = Literal["traces", "logs"]
PROTOBUF, JSON = "application/x-protobuf", "application/json"


# The JSON encoding, under the field names of the protobuf classes, so that one walk serves both.
# The protobuf library's own JSON parser is far slower, and takes OTLP's hexadecimal ids for base64.
class _Message(msgspec.Struct, rename="camel", gc=False):
    pass


class _Value(_Message):
    string_value: str | None = None
    bool_value: bool | None = None
    int_value: int | None = None
    double_value: float | None = None
    array_value: "_Array | None" = None
    kvlist_value: "_Pairs | None" = None

    def WhichOneof(self, _: str) -> str | None:
        return next((name for name in self.__struct_fields__ if getattr(self, name) is not None), None)


class _Array(_Message):
    values: list[_Value] | None = None


class _Pair(_Message):
    key: str = ""
    value: _Value | None = None


class _Pairs(_Message):
    values: list[_Pair] | None = None


class _Described(_Message):
    """A resource, a scope, or a span's event."""

    name: str | None = None
    attributes: list[_Pair] | None = None


class _Status(_Message):
    code: int | str | None = None
    message: str | None = None


class _Span(_Described):
    trace_id: str | None = None
    span_id: str | None = None
    parent_span_id: str | None = None
    kind: int | str | None = None
    start_time_unix_nano: int | None = None
    end_time_unix_nano: int | None = None
    status: _Status | None = None
    events: list[_Described] | None = None


class _LogRecord(_Described):
    trace_id: str | None = None
    event_name: str | None = None
    time_unix_nano: int | None = None
    observed_time_unix_nano: int | None = None


class _OfScope(_Message):
    scope: _Described | None = None
    spans: list[_Span] | None = None
    log_records: list[_LogRecord] | None = None


class _OfResource(_Message):
    resource: _Described | None = None
    scope_spans: list[_OfScope] | None = None
    scope_logs: list[_OfScope] | None = None


class _Request(_Message):
    resource_spans: list[_OfResource] | None = None
    resource_logs: list[_OfResource] | None = None


_decode_json = msgspec.json.Decoder(_Request, strict=False).decode  # 64-bit numbers come as strings
_PROTOBUF_REQUESTS: dict[Export, type[Message]] = {
    "traces": traces.ExportTraceServiceRequest,
    "logs": logs.ExportLogsServiceRequest,
}
_ERROR = (Status.STATUS_CODE_ERROR, "STATUS_CODE_ERROR")
_SERVER = (Span.SPAN_KIND_SERVER, "SPAN_KIND_SERVER")


def signals_in(export: Export, media_type: str, body: bytes) -> list[Signal]:
    try:
        if media_type == JSON:
            jsondoc.check_count(body)
            request: Any = _decode_json(body)
        else:
            request = _PROTOBUF_REQUESTS[export].FromString(body)
        return list(_spans(request) if export == "traces" else _log_records(request))
    except (msgspec.DecodeError, DecodeError, UnicodeError, RecursionError) as error:
        raise BadInput(f"the body is not an OTLP export of {export}: {error}") from None


def answer_to(export: Export, media_type: str, rejected: int, reason: str) -> bytes:
    if media_type == JSON:
        counted = "rejectedSpans" if export == "traces" else "rejectedLogRecords"
        return jsondoc.dumps({"partialSuccess": {counted: str(rejected), "errorMessage": reason}} if rejected else {})
    if not rejected:
        return b""
    if export == "traces":
        of_spans = traces.ExportTracePartialSuccess(rejected_spans=rejected, error_message=reason)
        return traces.ExportTraceServiceResponse(partial_success=of_spans).SerializeToString()
    of_records = logs.ExportLogsPartialSuccess(rejected_log_records=rejected, error_message=reason)
    return logs.ExportLogsServiceResponse(partial_success=of_records).SerializeToString()


def _spans(request: Any) -> Iterator[Signal]:
    for of_resource in request.resource_spans or ():
        resource = _attributes(of_resource.resource)
        for of_scope in of_resource.scope_spans or ():
            scope = _name(of_scope.scope)
            for span in of_scope.spans or ():
                status = span.status
                yield Signal(
                    name=_name(span),
                    scope=scope,
                    resource=resource,
                    attributes=_attributes(span),
                    trace_id=_hex(span.trace_id),
                    span_id=_hex(span.span_id),
                    parent_span_id=_hex(span.parent_span_id),
                    start_ns=span.start_time_unix_nano or 0,
                    end_ns=span.end_time_unix_nano or 0,
                    error=(status.message or "") if status and status.code in _ERROR else None,
                    events={_name(event): _attributes(event) for event in span.events or ()},
                    is_server=span.kind in _SERVER,
                )


def _log_records(request: Any) -> Iterator[Signal]:
    for of_resource in request.resource_logs or ():
        resource = _attributes(of_resource.resource)
        for of_scope in of_resource.scope_logs or ():
            scope = _name(of_scope.scope)
            for record in of_scope.log_records or ():
                attributes = _attributes(record)
                yield Signal(
                    name=str(attributes.get("event.name") or record.event_name or ""),
                    scope=scope,
                    resource=resource,
                    attributes=attributes,
                    trace_id=_hex(record.trace_id),
                    end_ns=record.time_unix_nano or record.observed_time_unix_nano or 0,
                    is_log_record=True,
                )


def _name(described: Any) -> str:
    return (described and described.name) or ""


def _hex(id: bytes | str | None) -> str | None:
    """An id of zeros stands for none."""
    text = id.hex() if isinstance(id, bytes) else (id or "").lower()
    return text if text.strip("0") else None


def _attributes(described: Any) -> Attributes:
    return _members(described.attributes) if described else {}


def _members(pairs: Iterable[Any] | None) -> Attributes:
    return {pair.key: _plain(pair.value) for pair in pairs or ()}


def _plain(value: Any) -> Json:
    if value is None or (text := value.string_value):
        return value and text
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_plain(item) for item in value.array_value.values or ()]
        case "kvlist_value":
            return _members(value.kvlist_value.values)
        case "string_value" | "bool_value" | "int_value":
            return getattr(value, kind)
        case "double_value" if abs(value.double_value) < float("inf"):
            return value.double_value
    return None
