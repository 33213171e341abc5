"""Our own server in each revision of the protocol."""

import json

import pytest

from tests.mcp.agent import STAMP, Agent, answer, call
from tests.support.replay import CAPTURES
from toolledger.wires.mcp.messages import PROTOCOL_META, VERSION_META, request

STATELESS = {VERSION_META: "2026-07-28", f"{PROTOCOL_META}clientCapabilities": {}}


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])
@pytest.mark.parametrize("names_revision", [True, False])
def test_each_revision_with_a_handshake_is_spoken(agent, revision, names_revision):
    hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    headers = {"mcp_protocol_version": revision} if names_revision else {}

    agreed = agent.post(request(0, "initialize", hello), to="toolledger").json()["result"]
    noted = agent.post({"jsonrpc": "2.0", "method": "notifications/initialized"}, to="toolledger", **headers)
    result = agent.post(call("list_tool_calls"), to="toolledger", **headers).json()["result"]

    assert (agreed["protocolVersion"], noted.status_code) == (revision, 202)
    assert "tool_artifact_read" in agreed["instructions"]
    assert (result["isError"], result["_meta"][STAMP]) == (False, agent.rows()[0]["execution"]["id"])


@pytest.mark.parametrize(
    ("method", "meta", "names_method", "status"),
    [
        ("tools/list", STATELESS, True, 200),
        ("server/discover", STATELESS, True, 200),
        ("tools/list", STATELESS, False, 400),
        ("tools/list", {VERSION_META: "2026-07-28"}, True, 400),
        ("tools/list", {}, True, 400),
        ("ping", STATELESS, True, 404),
        ("initialize", STATELESS, True, 404),
    ],
)
def test_the_stateless_revision_is_held_to_its_rules(agent, method, meta, names_method, status):
    headers = {"mcp_protocol_version": "2026-07-28"} | ({"mcp_method": method} if names_method else {})

    assert agent.post(request(1, method, {"_meta": meta}), to="toolledger", **headers).status_code == status


def test_an_unknown_tool_and_a_denied_call_are_answered_and_recorded(agent):
    unknown = agent.post(call("nothing"), to="toolledger").json()
    denied = agent.post(call("search_tool_calls", query="forbidden"), to="toolledger").json()

    assert (unknown["error"]["code"], denied["result"]["isError"]) == (-32602, True)
    assert agent.outcomes() == ["FAILED", None]


def test_calls_are_listed_with_whether_they_ran_and_were_judged(agent, scripted):
    scripted.answer(answer())
    agent.post(call("judged"))
    agent.post(call("denied", text="forbidden"))
    hook = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_use_id": "toolu_1", "tool_response": "done"}
    agent.server.http.post("/hooks/claude-code", json=hook | {"tool_name": "Bash"}, headers=agent.headers)
    reviewer = Agent(agent.server, agent.workspace, role="reviewer")

    def listed(**where):
        table = reviewer.post(call("list_tool_calls", **where), to="toolledger").json()["result"]["structuredContent"]
        return [(item["tool"], item["ran"], item["unjudged"]) for item in table["items"]]

    assert listed(ran="yes") == [("Bash", "yes", True), ("judged", "yes", False)]
    assert listed(ran="no") == [("denied", "no", False)]
    assert listed(unjudged_only=True) == [("Bash", "yes", True)]


def openings_of_real_clients():
    """One of each request in the captures, apart from the calls of another server's tools."""
    found = {}
    for capture in CAPTURES:
        for sent in map(json.loads, capture.read_text().splitlines()):
            if sent["vantage"] == "mcp" and sent["method"] == "POST" and sent["body"]["method"] != "tools/call":
                found[capture.parent.name, sent["body"]["method"], sent["headers"].get("mcp-protocol-version")] = sent
    return found


def test_what_real_clients_send_first_is_taken(agent):
    for name, sent in (openings := openings_of_real_clients()).items():
        headers = {key: value for key, value in sent["headers"].items() if key.startswith(("mcp-", "accept"))}

        reply = agent.post(sent["body"], to="toolledger", **headers)

        assert "result" in reply.json() if "id" in sent["body"] else reply.status_code == 202, (name, reply.text)
    assert len({client for client, _, _ in openings}) == 5
