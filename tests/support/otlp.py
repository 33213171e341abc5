"""OTLP export requests, made of plain values."""

import base64
import secrets
import time

from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

TRACE = "0af7651916cd43dd8448eb211c80319c"
SERVER, CLIENT = 2, 3


def _value(value):
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": list(map(_value, value))}}
        case dict():
            return {"kvlistValue": {"values": _pairs(value)}}
    return {"stringValue": value}


def _pairs(attributes):
    return [{"key": key, "value": _value(value)} for key, value in attributes.items() if value is not None]


def span(name, attributes, *, parent=None, kind=1, error=None, events=None, trace=TRACE, lasts_ms=5):
    """It ends now. A child lies within its parent."""
    end = int(parent["endTimeUnixNano"]) - 1000 if parent else time.time_ns()
    start = int(parent["startTimeUnixNano"]) + 1000 if parent else end - int(lasts_ms * 10**6)
    made = {"name": name, "traceId": trace, "spanId": secrets.token_hex(8), "kind": kind}
    made |= {"startTimeUnixNano": str(start), "endTimeUnixNano": str(end), "attributes": _pairs(attributes)}
    made |= {"parentSpanId": parent["spanId"]} if parent else {}
    made |= {"status": {"code": 2, "message": error}} if error is not None else {}
    return made | {"events": [{"name": name, "attributes": _pairs(told)} for name, told in (events or {}).items()]}


def tool_span(name="find_order", call_id="call_1", arguments='{"number": 7}', result="shipped", more=(), **options):
    call = {"name": name, "call.id": call_id, "call.arguments": arguments, "call.result": result}
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.conversation.id": "s"}
    attributes |= {f"gen_ai.tool.{key}": value for key, value in call.items()}
    return span(f"execute_tool {name}", attributes | dict(more), **options)


def log_record(name, attributes):
    return {"timeUnixNano": str(time.time_ns()), "attributes": _pairs({"event.name": name} | attributes)}


def export_of(signals, scope="agent", resource=()):
    """Returns `traces` or `logs`, and the request in OTLP's JSON."""
    origin = {"resource": {"attributes": _pairs({"service.name": "clerk"} | dict(resource))}}
    if "spanId" in signals[0]:
        return "traces", {"resourceSpans": [origin | {"scopeSpans": [{"scope": {"name": scope}, "spans": signals}]}]}
    return "logs", {"resourceLogs": [origin | {"scopeLogs": [{"scope": {"name": scope}, "logRecords": signals}]}]}


def as_protobuf(request):
    message = ExportTraceServiceRequest() if "resourceSpans" in request else ExportLogsServiceRequest()
    return ParseDict(_with_base64_ids(request), message).SerializeToString()


def _with_base64_ids(value, key=""):
    if isinstance(value, dict):
        return {key: _with_base64_ids(member, key) for key, member in value.items()}
    if isinstance(value, list):
        return list(map(_with_base64_ids, value))
    return base64.b64encode(bytes.fromhex(value)).decode() if key.endswith("Id") else value
