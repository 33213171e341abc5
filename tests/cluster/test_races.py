"""Sightings of the same calls that reach different nodes at the same moment."""

import json
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.streams import anthropic_stream, request_to

pytestmark = pytest.mark.slow

USERS, TURNS, CALLS_A_TURN = ("dev-1", "dev-2", "dev-3"), 8, 4
LEDGER = """SELECT user_name, tool_use_id, tool, server, session_id, state, source, correlation, outcome, verdict,
    position, input_digest, artifact_source, artifact_excerpt FROM tool_calls WHERE workspace = $1 ORDER BY 1, 2"""


def sightings_of_a_turn(turn):
    """The model's answer, and the requests that show its calls. All users' bodies are equal, and so shared."""
    calls = [(f"toolu_{turn}_{n}", "mcp__rig__echo", json.dumps({"text": f"text {n}"})) for n in range(CALLS_A_TURN)]
    requests = [request_to("anthropic", stream=True)]
    for number, (call_id, name, arguments) in enumerate(calls):
        given = json.loads(arguments)
        hook = {"session_id": "s", "tool_use_id": call_id, "tool_name": name, "tool_input": given}
        params = {"name": "echo", "arguments": given, "_meta": {"claudecode/toolUseId": call_id}}
        requests += [
            ("/hooks/claude-code", hook | {"hook_event_name": "PreToolUse"}),
            ("/mcp/rig", {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}),
            ("/hooks/claude-code", hook | {"hook_event_name": "PostToolUse", "tool_response": given["text"]}),
        ]
    return anthropic_stream("On it.", *calls), requests


def record(nodes, upstreams, workspace, at_once):
    rng, claude_code = random.Random(7), {"user-agent": "claude-cli/2.1.0", "x-claude-code-session-id": "s"}
    headers = [nodes[0].headers(user, workspace=workspace) | claude_code for user in USERS]
    for turn in range(TURNS):
        answer, requests = sightings_of_a_turn(turn)
        for _ in USERS:
            upstreams.model.stream(*answer)
        sendings = [(rng.choice(nodes), *request, credential) for credential in headers for request in requests]
        together = threading.Barrier(len(sendings) if at_once else 1)

        def send(sending, together=together):
            node, path, body, credential = sending
            together.wait()
            node.http.post(path, json=body, headers=credential).raise_for_status()

        with ThreadPoolExecutor(together.parties) as threads:
            list(threads.map(send, sendings))
    return [dict(row) for row in nodes[0].sql(LEDGER, workspace)]


def test_two_nodes_at_once_give_the_ledger_of_one_node_in_order(nodes, upstreams, workspace):
    in_order = record(nodes[:1], upstreams, f"{workspace}-one", at_once=False)

    at_once = record(nodes, upstreams, workspace, at_once=True)

    assert at_once == in_order
    assert len(at_once) == len(USERS) * TURNS * CALLS_A_TURN
    assert {(row["state"], row["source"], row["correlation"]) for row in at_once} == {("executed", "proxy", "exact")}
    assert nodes[0].sql("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()")[0][0] == 0
    assert nodes[1].cli("doctor", "--store").returncode == 0
