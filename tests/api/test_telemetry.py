"""Spans, as a receiver decodes them with OpenTelemetry's own protobufs."""

import base64
import secrets
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from tests.api.agents import sighting
from tests.support.hooks import report
from tests.support.processes import eventually
from toolledger.common.errors import BadInput, Unavailable
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import Decision, Kind, Outcome, Vantage, Verdict
from toolledger.config import Config
from toolledger.config.telemetry import TelemetrySettings
from toolledger.record.followers.telemetry.export import BATCH, MAX_CONTENT_BYTES, SpanExport
from toolledger.record.ledger.report import Report
from toolledger.store.database import Database
from toolledger.web.services import open_services


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["content-length"])), self.server.status
        assert (self.path, self.headers["content-type"]) == ("/v1/traces", "application/x-protobuf")
        self.server.keys.append(self.headers["x-key"])
        if status == 200:
            [resource] = ExportTraceServiceRequest.FromString(body).resource_spans
            self.server.spans += resource.scope_spans[0].spans
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as receiver:
        receiver.url = f"http://127.0.0.1:{receiver.server_port}"
        receiver.status, receiver.spans, receiver.keys = 200, [], []
        threading.Thread(target=receiver.serve_forever, args=[0.05], daemon=True).start()
        yield receiver
        receiver.shutdown()


@pytest.fixture
async def ledger(databases, tmp_path, receiver):
    """`await ledger.record(...)` and `await ledger.export(...)`, on a database of their own."""
    async with Database(databases.migrated()) as database, open_services(Config(), database, tmp_path) as services:

        class Ledger:
            async def record(self, *sightings, workspace="default"):
                await services.ledger.record(Principal(workspace, "dev-1", Role.CLIENT), Report(sightings), size=0)

            async def export(self, **settings):
                """Returns the spans that arrive. The feed waits for transactions in other tests' databases."""
                before, export = (
                    len(receiver.spans),
                    SpanExport(database, TelemetrySettings(endpoint=receiver.url, **{"settle_seconds": 0} | settings)),
                )
                await export.run()
                while await export.follower.workspaces_behind(database):
                    await export.run()
                return receiver.spans[before:]

        yield Ledger()


def attributes(span):
    return {pair.key: getattr(pair.value, pair.value.WhichOneof("value")) for pair in span.attributes}


def call_ids(spans):
    return sorted(attributes(span)["gen_ai.tool.call.id"] for span in spans)


@pytest.mark.slow
def test_a_server_sends_a_call_in_the_conventions_once_the_receiver_is_back(start_server, receiver):
    key, receiver.status = secrets.token_hex(8), 503
    config = f'[telemetry]\nendpoint = "{receiver.url}"\nheaders_env = "OTLP"\nsettle_seconds = 0\n'
    server = start_server(config, env={"OTLP": f"x-key=a%20{key}"})

    report(server, "toolu_1", duration_ms=1500)
    eventually(lambda: len(receiver.keys) >= 2)
    receiver.status = 200

    [span] = eventually(lambda: receiver.spans)
    assert (span.name, span.kind, span.status.code) == ("execute_tool Bash", Span.SPAN_KIND_INTERNAL, 0)
    assert (len(span.trace_id), len(span.span_id), span.end_time_unix_nano - span.start_time_unix_nano) == (16, 8, 15e8)
    assert {name: value for name, value in attributes(span).items() if name.startswith("gen_ai.")} == {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "Bash",
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": "toolu_1",
        "gen_ai.conversation.id": "s",
    }
    assert b"said toolu_1" not in span.SerializeToString()
    assert set(receiver.keys) == {f"a {key}"}
    assert (server.log.count("answers 503"), key in server.log, "Traceback" in server.log) == (1, False, False)


async def test_a_call_is_sent_when_it_has_ended_and_settled_and_never_again(ledger):
    await ledger.record(sighting(kind=Kind.INTENT, call_id="c1", result=None))
    assert await ledger.export() == []

    await ledger.record(sighting(call_id="c1"))
    assert await ledger.export(settle_seconds=60) == []

    await ledger.record(sighting(call_id="c1", vantage=Vantage.PROXY))
    [span] = await ledger.export()
    assert (attributes(span)["toolledger.state"], attributes(span)["toolledger.source"]) == ("executed", "proxy")

    await ledger.record(sighting(kind=Kind.HISTORY, vantage=Vantage.GATEWAY, call_id="c1"))
    assert await ledger.export() == []


async def test_a_row_that_proves_to_be_a_call_already_sent_is_not_sent(ledger):
    await ledger.record(sighting(kind=Kind.INTENT, call_id="c1", result=None))
    await ledger.record(sighting("other", vantage=Vantage.PROXY, call_id=None, execution_id="e1"))
    assert len(await ledger.export()) == 1

    await ledger.record(sighting(call_id="c1", execution_id="e1"))

    assert await ledger.export() == []


async def test_a_backlog_in_several_workspaces_waits_out_a_refusal(ledger, receiver):
    wanted = [f"{workspace}{n:03}" for workspace in "ab" for n in range(BATCH + 5)]
    for workspace in "ab":
        await ledger.record(*(sighting(call_id=one) for one in wanted if one[0] == workspace), workspace=workspace)

    receiver.status = 401
    with pytest.raises(Unavailable, match="answers 401"):
        await ledger.export()
    receiver.status = 200

    assert call_ids(await ledger.export()) == wanted


async def test_failures_denials_parents_and_the_clients_trace_show(ledger):
    trace, denial = secrets.token_hex(16), Decision(Verdict.DENY, policy="tool_blocklist", reason="no")
    await ledger.record(
        sighting(call_id="a", outcome=Outcome.FAILED, trace_id=trace, duration_ms=1e300, overflowed=True)
    )
    await ledger.record(sighting(kind=Kind.START, call_id="b", parent_id="a", decision=denial, result=None))

    failed, denied = sorted(await ledger.export(), key=lambda span: call_ids([span]))

    assert [attributes(span)["error.type"] for span in (failed, denied)] == ["tool_error", "denied"]
    assert failed.status.code == denied.status.code == Status.STATUS_CODE_ERROR
    assert (failed.trace_id.hex(), denied.trace_id.hex(), denied.parent_span_id) == (trace, trace, failed.span_id)


async def test_content_is_sent_only_when_asked_for_redacted_and_within_its_limit(ledger):
    key = "AKIA" + base64.b32encode(secrets.token_bytes(10)).decode()
    await ledger.record(sighting(call_id="a", input={"path": "x\0\ud800"}, result=f"the key is {key}"))
    await ledger.record(sighting(call_id="b", result="long " * MAX_CONTENT_BYTES))

    small, large = sorted(await ledger.export(content=True), key=lambda span: call_ids([span]))

    assert attributes(small)["gen_ai.tool.call.arguments"] == r'{"path":"x\u0000\ud800"}'
    assert "the key is " in attributes(small)["gen_ai.tool.call.result"]
    assert (key.encode() in small.SerializeToString(), attributes(small)["toolledger.secret_count"]) == (False, 1)
    assert "gen_ai.tool.call.result" not in attributes(large)


async def test_headers_that_are_not_set_are_named(ledger):
    with pytest.raises(BadInput, match="NOT_SET_ANYWHERE"):
        await ledger.export(headers_env="NOT_SET_ANYWHERE")
