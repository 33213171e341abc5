"""The limits of the tap and of our own server, at the limit and one past it."""

import json
import sys

import pytest

from tests.mcp.agent import STAMP, Agent, answer, call, uri_in
from tests.support.caps import within_the_cap_on_memory  # noqa: F401
from tests.support.provider import HANG
from toolledger.api.artifacts.previews import MAX_PREVIEWED_MIB
from toolledger.api.mcp.ledger_tables import MAX_ROWS
from toolledger.capture.tap.relay import _QUOTED_BYTES
from toolledger.rules.artifacts.overflow import MAX_BOUNDED_BYTES
from toolledger.wires.mcp import interceptor
from toolledger.wires.mcp.interceptor import REMEMBERED_STAMPS, SeenStamps
from toolledger.wires.mcp.messages import MAX_PACKET_BYTES

LOWERED = """
from toolledger import cli
from toolledger.capture.tap import upstream
{}
cli.main()
"""


@pytest.fixture
def server(request, start_server, scripted):
    """A tap with a lower limit, where the real one would take too long to reach."""
    config = f'[mcp.servers.scripted]\nurl = "{scripted.url}/mcp"\n'
    return start_server(config, program=[sys.executable, "-c", LOWERED.format(request.param)])


def test_a_servers_answer(agent, scripted):
    for size in (MAX_PACKET_BYTES, MAX_PACKET_BYTES + 1):
        scripted.answer(json.dumps(answer()).encode().ljust(size))

    below, above = (agent.post(call()).json()["result"]["content"][0]["text"] for _ in range(2))

    assert (below, "result_persistence_failed" in above) == ("done", True)
    assert agent.outcomes() == ["SUCCEEDED", "UNKNOWN"]


@pytest.mark.parametrize("row", ["a", "東京🙂", '"\\' * 20])
def test_what_the_model_gets_in_the_place_of_a_result(agent, scripted, row):
    table = {"x-artifact-type": "table", "columns": ["text"], "items": [{"text": row * 20}] * 2000}
    scripted.answer(answer(structuredContent=table))
    scripted.answer({"jsonrpc": "2.0", "id": 0, "result": {"tools": []}})

    response = agent.post(call("roomy"), to="tight")

    assert uri_in(response.text)
    assert len(response.content) < 8000
    result = response.json()["result"]
    del result["_meta"][STAMP]
    assert MAX_BOUNDED_BYTES / 2 < len(json.dumps(result, separators=(",", ":"))) <= MAX_BOUNDED_BYTES


def test_a_previewed_body(agent, scripted):
    def stored(length):
        scripted.answer(answer(" " * (length - 1) + "x"))
        uri = uri_in(agent.post(call(), to="tight").text)
        query = "{ toolCalls { nodes { artifact { uri sizeBytes previewUrl } } } }"
        rows = agent.server.graphql(query, workspace=agent.workspace)["toolCalls"]["nodes"]
        return next(row["artifact"] for row in rows if row["artifact"]["uri"] == uri)

    room = (MAX_PREVIEWED_MIB << 20) - stored(5000)["sizeBytes"] + 5000
    reviewer = agent.server.headers(role="reviewer", workspace=agent.workspace)

    below, above = (
        agent.server.http.get(stored(size)["previewUrl"], headers=reviewer).text for size in (room, room + 1)
    )

    assert ("leaves out" in below, "has no preview" in below, "has no preview" in above) == (True, False, True)


def test_a_quoted_answer_without_a_result(agent, scripted):
    page = (b"bad gateway " * _QUOTED_BYTES)[:_QUOTED_BYTES]
    for body in (page, page + b"!"):
        scripted.answer(body, 502)
        agent.post(call())

    whole, counted = (row["artifact"]["body"]["blocks"][0]["text"] for row in agent.rows(2))

    assert (whole.endswith(page.decode()), counted.endswith(f"({_QUOTED_BYTES + 1} bytes)")) == (True, True)


def test_rows_from_our_own_server(agent):
    reviewer = Agent(agent.server, agent.workspace, role="reviewer")

    below, above = (reviewer.post(call("list_tool_calls", limit=n), to="toolledger") for n in (MAX_ROWS, MAX_ROWS + 1))

    assert not below.json()["result"].get("isError")
    assert (above.json()["result"]["isError"], f"<= {MAX_ROWS}" in above.text) == (True, True)


@pytest.mark.parametrize("server", ["upstream.SILENCE_SECONDS = 0.1"], indirect=True)
def test_a_servers_silence(server, scripted, workspace):
    agent = Agent(server, workspace)
    scripted.stream(HANG, status=None)

    response = agent.post(call())

    assert (response.status_code, "was silent" in response.json()["error"]["message"]) == (504, True)
    assert agent.outcomes(1) == ["FAILED"]


@pytest.mark.parametrize(("later", "is_forgotten"), [(REMEMBERED_STAMPS - 1, False), (REMEMBERED_STAMPS, True)])
def test_stamps_known_for_repeats(later, is_forgotten):
    stamps = SeenStamps()

    assert all(stamps.is_fresh(f"exec_{number}") for number in range(later + 1))
    assert stamps.is_fresh("exec_0") is is_forgotten


def test_a_stamps_length():
    stamps = ["s" * (interceptor._MAX_STAMP_LENGTH + more) for more in (0, 1)]

    assert list(map(SeenStamps().is_fresh, stamps)) == [True, False]
