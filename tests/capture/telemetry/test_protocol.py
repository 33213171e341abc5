import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.support.otlp import TRACE, as_protobuf, export_of, log_record, span, tool_span
from toolledger.capture.telemetry import otlp
from toolledger.capture.telemetry.dialects import read_batch
from toolledger.capture.telemetry.signals import Batch
from toolledger.common import clock

ENCODINGS = {otlp.JSON: lambda request: json.dumps(request).encode(), otlp.PROTOBUF: as_protobuf}
SECRET = "ghp_" + "x8Kq2LmZ4vB7nR1tY6wE3uI9oP5aS0dF2gH4"


@pytest.fixture
def post(server, workspace):
    def post(body, media_type=otlp.JSON, path="traces", **headers):
        headers |= server.headers(workspace=workspace) | {"content-type": media_type}
        content = body if isinstance(body, bytes) else ENCODINGS[media_type](export_of(body)[1])
        return server.http.post(f"/otlp/v1/{path}", content=content, headers=headers)

    return post


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("media_type", ENCODINGS)
def test_a_tool_span_is_a_call_that_can_be_read_at_once(post, calls, media_type, compressed):
    resource = {"host.name": "worker-3", "vcs.repository.url.full": "https://git.example.org/shop/api.git"}
    spans = [tool_span(arguments={"number": 7, "tags": ["a", 1.5, False, ""]}, lasts_ms=12.5)]
    body = ENCODINGS[media_type](export_of(spans, resource=resource)[1])

    response = (
        post(gzip.compress(body), media_type, **{"content-encoding": "gzip"}) if compressed else post(body, media_type)
    )

    assert (response.status_code, response.headers["content-type"]) == (200, media_type)
    [call] = calls()
    assert call["input"] == {"number": 7, "tags": ["a", 1.5, False, ""]}
    assert (call["client"], call["tool"], call["sessionId"], call["traceId"]) == ("clerk", "find_order", "s", TRACE)
    assert (call["machine"], call["project"]) == ("worker-3", "git.example.org/shop/api")
    assert call["execution"] == {"source": "TELEMETRY", "durationMs": 12.5}
    assert call["artifact"]["body"]["blocks"][0]["text"] == "shipped"


def test_nothing_is_stored_unscanned(server, workspace, send, calls):
    send(
        tool_span(arguments=json.dumps({"note": SECRET}), result=f"it is {SECRET}"),
        tool_span(SECRET, "call_2", result=None, error=f"refused {SECRET}", more={"gen_ai.conversation.id": SECRET}),
        resource={"service.name": SECRET, "host.name": SECRET},
    )

    assert len(calls()) == 2
    assert SECRET not in str(calls()) + str(server.stored_bodies(workspace))
    assert SECRET not in str(server.sql("SELECT call::text FROM tool_calls call WHERE workspace = $1", workspace))


def test_other_spans_and_our_own_are_ignored(send, calls):
    send(span("GET /", {"http.request.method": "GET"}), tool_span(more={"toolledger.call.id": "1"}))
    send(log_record("started", {}))

    assert calls() == []


@pytest.mark.parametrize("media_type", ENCODINGS)
def test_bad_spans_are_counted_and_the_others_kept(post, calls, media_type):
    nameless = span("running", {"gen_ai.operation.name": "execute_tool"})
    bad = [nameless, tool_span() | {"endTimeUnixNano": "1800000000000"}, tool_span() | {"traceId": "abcd"}]

    response = post([tool_span(), *bad], media_type)

    if media_type == otlp.JSON:
        rejected, message = response.json()["partialSuccess"].values()
    else:
        partial = ExportTraceServiceResponse.FromString(response.content).partial_success
        rejected, message = partial.rejected_spans, partial.error_message
    assert (response.status_code, int(rejected), message) == (200, 3, "span 2: gen_ai.tool.name is missing")
    assert calls("tool") == [("find_order",)]


@pytest.mark.parametrize(
    ("body", "media_type", "cause"),
    [
        (b"\xff\xff", otlp.PROTOBUF, "not an OTLP export of traces"),
        (b'{"resourceSpans": 1}', otlp.JSON, "not an OTLP export of traces"),
        (b"{}", "text/plain", "content-type must be"),
    ],
)
def test_a_body_that_is_no_export_is_refused_with_the_cause(post, body, media_type, cause):
    response = post(body, media_type)

    assert response.status_code == 400
    assert cause in response.text


def test_it_needs_a_token(server):
    assert server.http.post("/otlp/v1/traces", json={}).status_code == 401


def test_metrics_are_taken_so_that_senders_do_not_complain(post):
    assert post(b"{}", path="metrics").json() == {}


KEYS = [
    *("gen_ai.tool.name", "gen_ai.tool.call.id", "gen_ai.tool.call.arguments", "gen_ai.tool.call.result", "error.type"),
    *("gen_ai.usage.input_tokens", "gen_ai.response.id", "gen_ai.output.messages", "session.id", "mcp.method.name"),
    *("tool.name", "input.value", "output.value", "llm.token_count.prompt", "tool_name", "tool_input", "arguments"),
    *("tool_parameters", "output", "function_name", "function_args", "metadata", "duration_ms", "prompt", "success"),
]
DOCUMENTS = st.recursive(
    st.none() | st.integers(-1, 2**62) | st.text(max_size=3) | st.just("tool"),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["type", "data", "content", "request", "args", "response", "generations"]), inner
        )
    ),
    max_leaves=5,
)
KINDS = [
    ("agent", "running", {"gen_ai.operation.name": "execute_tool"}),
    ("agent", "running", {"gen_ai.operation.name": "chat"}),
    ("agent", "running", {"openinference.span.kind": "TOOL"}),
    ("agent", "running", {"openinference.span.kind": "LLM"}),
    ("agent", "running", {"gen_ai.operation.name": "tool_call", "gen_ai.agent.name": "gemini-cli"}),
    ("agent", "gemini_cli.tool_call", {}),
    ("agent", "codex.tool_result", {}),
    ("com.anthropic.claude_code", "tool_result", {}),
    ("com.anthropic.claude_code", "claude_code.tool", {}),
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.sampled_from(KINDS), st.dictionaries(st.sampled_from(KEYS), DOCUMENTS | DOCUMENTS.map(json.dumps)))
def test_no_attribute_of_the_wrong_kind_costs_the_other_spans(kind, attributes):
    scope, name, marks = kind
    request = export_of([span(name, attributes | marks)], scope)[1]
    request["resourceSpans"] += export_of([tool_span("kept")])[1]["resourceSpans"]

    signals = otlp.signals_in("traces", otlp.JSON, json.dumps(request).encode())

    assert read_batch(Batch(signals, clock.now(), [])).facts[-1].sighting.tool.name == "kept"
