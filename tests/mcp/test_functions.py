"""The SDK's decorator for a tool that is a plain function."""

import asyncio
import inspect
from datetime import date
from pathlib import Path

import pytest
from opentelemetry import trace
from pydantic import BaseModel

from tests.support.otlp import TRACE, export_of, tool_span
from tests.support.server import NOWHERE
from toolledger import sdk

CALLS = """{ toolCalls { nodes { server tool sessionId input ran unjudged execution { outcome source }
    artifact { body } sightings { vantage } } } }"""
RULES = '[[governance.rules]]\nname = "no-refunds"\ntool = "refund"\nmode = "deny"\n'


@pytest.fixture(scope="module")
def server(new_server):
    with new_server(RULES) as server:
        yield server


@pytest.fixture
def tool(server, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return lambda **options: sdk.tool(url=server.url, token=server.token(workspace=workspace), **options)


@pytest.fixture
def calls(server, workspace):
    return lambda: server.graphql(CALLS, workspace=workspace)["toolCalls"]["nodes"][::-1]


def test_a_call_is_judged_and_recorded_and_the_function_is_as_it_was(tool, calls):
    order = {"status": "shipped"}

    @tool(server="orders")
    def find(number: int, detail: str = "few") -> dict:
        """Look an order up."""
        return order

    with sdk.session("order-7"):
        assert find(7) is order

    [call] = calls()
    assert (call["server"], call["tool"], call["sessionId"], call["input"]) == (
        "orders",
        "find",
        "order-7",
        {"number": 7},
    )
    assert (call["execution"], call["unjudged"]) == ({"outcome": "SUCCEEDED", "source": "IN_PROCESS"}, False)
    assert "shipped" in str(call["artifact"])
    assert (find.__doc__, list(inspect.signature(find).parameters)) == ("Look an order up.", ["number", "detail"])


async def test_a_denied_function_does_not_run(tool, calls):
    runs = []

    async def refund():
        runs.append("awaited")

    with pytest.raises(sdk.Denied, match="no-refunds"):
        tool(name="refund")(lambda: runs.append("called"))()
    with pytest.raises(sdk.Denied, match="no-refunds"):
        await tool()(refund)()

    assert (runs, [call["ran"] for call in await asyncio.to_thread(calls)]) == ([], ["NO", "NO"])


async def test_an_error_and_a_cancellation_are_recorded_and_passed_on(tool, calls):
    began = asyncio.Event()

    @tool()
    async def wait(fails):
        if fails:
            raise LookupError("no order 7")
        began.set()
        await asyncio.Event().wait()

    with pytest.raises(LookupError):
        await wait(True)
    waiting = asyncio.create_task(wait(False))
    await began.wait()
    waiting.cancel()
    with pytest.raises(asyncio.CancelledError):
        await waiting

    found = await asyncio.to_thread(calls)
    assert [call["execution"]["outcome"] for call in found] == ["FAILED", "CANCELLED"]
    assert "LookupError: no order 7" in str(found[0]["artifact"])


def test_any_python_value_can_be_an_argument(tool, calls):
    class Address(BaseModel):
        city: str

    class Shop:
        @tool(exclude=["context"])
        def ship(self, context, *parcels, **more):
            return self

    circle = []
    circle.append(circle)

    Shop().ship(
        "private", 1, 2, to=Address(city="Oslo"), on=date(2027, 1, 5), label=Path("/a"), by=object(), loop=circle
    )

    given = {"parcels": [1, 2], "to": {"city": "Oslo"}, "on": "2027-01-05", "label": "/a", "by": "<object>"}
    assert [call["input"] for call in calls()] == [given | {"loop": "<list>"}]


def test_the_frameworks_span_of_the_call_joins_it(server, workspace, tool, calls):
    told = tool_span(arguments='{"number": 7}')
    context = trace.SpanContext(int(TRACE, 16), int(told["spanId"], 16), is_remote=False)

    with trace.use_span(trace.NonRecordingSpan(context)):
        tool(name="find_order")(lambda number, detail: "shipped")(7, "a default that the framework filled in")
    server.http.post("/otlp/v1/traces", json=export_of([told])[1], headers=server.headers(workspace=workspace))

    [call] = calls()
    assert (call["sessionId"], {one["vantage"] for one in call["sightings"]}) == ("s", {"IN_PROCESS", "TELEMETRY"})


def test_without_the_server_the_function_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    assert sdk.tool(url=NOWHERE, token="any")(lambda: "done")() == "done"


def test_a_generator_is_refused():
    with pytest.raises(TypeError, match="is a generator"):
        sdk.tool(lambda: (yield))
