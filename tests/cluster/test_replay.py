"""Every capture gives the ledger of its `.expect.json`. That is read at once, as an answer follows its commit."""

import json
import re

import pytest

from tests.support.replay import CAPTURES, Player, name_of, truth_of

LEDGER = """{ toolCalls(first: 100) { nodes {
    tool toolUseId state sessionId input requestId correlation failed secretCount parent { toolUseId }
    decision { verdict } execution { source outcome } artifact { type body } } } }"""
RUN_HOOKS = {"PostToolUse", "PostToolUseFailure", "AfterTool", "tool.execute.after", "tool_result", "event"}
EVERYWHERE, HOOKS_ONLY = ("gateway", "mcp", "hook"), ("hook",)
WITH_HOOKS = [capture for capture in CAPTURES if any(call["hook_events"] for call in truth_of(capture)["calls"])]


def replayed(capture, nodes, upstreams, workspace, vantages):
    Player(nodes, upstreams, nodes[0].token(workspace=workspace)).play(capture, vantages)
    return nodes[-1].graphql(LEDGER, workspace=workspace)["toolCalls"]["nodes"]


def source_of(call, vantages):
    if "mcp" in vantages and "mcp" in call["seen_by"]:
        return "PROXY"
    return "HOOK" if call["ran"] and RUN_HOOKS & set(call["hook_events"]) else None


def expected(call, vantages):
    """What the truth settles about a call's row."""
    source, on_the_wire = source_of(call, vantages), "gateway" in vantages
    row = {
        "source": source,
        "state": "INTENDED" if not source else "EXECUTED" if on_the_wire else "UNATTESTED",
        "asked": on_the_wire and "gateway" in call["seen_by"],
        "denied": call["denied"],
    }
    if call["hook_events"]:
        row["session"] = call["session_id"]
    if on_the_wire and (call["nested"] or not call["parent"]):  # a sub-agent's call has a spawner instead
        row["parent"] = call["parent"]
    if source or (on_the_wire and call["history_result"]):
        row["has_artifact"] = True
    if source == "PROXY":
        row |= {"tool": re.sub(r"^(mcp_+)?rig_+", "", call["tool"]), "failed": call["failed"]}
        row["is_table"] = row["tool"] == "table"
    if source and not call["failed"]:
        row["failed"] = False
    if source and on_the_wire and len(call["seen_by"]) > 1 and not call["exact_join"]:
        row["correlation"] = "INFERRED"
    if source and call["tool"].endswith("echo"):
        row["echoed"] = call["input"]["text"]
    return row


def observed(row):
    artifact, text = row["artifact"], isinstance(row["input"], dict) and row["input"].get("text")
    return {
        "source": row["execution"] and row["execution"]["source"],
        "state": row["state"],
        "asked": bool(row["requestId"]),
        "denied": row["decision"] == {"verdict": "DENY"},
        "session": row["sessionId"],
        "parent": row["parent"] and row["parent"]["toolUseId"],
        "has_artifact": bool(artifact),
        "tool": row["tool"],
        "failed": row["failed"],
        "is_table": bool(artifact) and artifact["type"] == "table",
        "correlation": row["correlation"],
        "echoed": f"echo: {text}" in json.dumps(artifact) and text,
    }


def assert_true_ledger(rows, calls, vantages):
    """Each call has a row of its own that fits it, found by its id wherever the ledger knows that."""
    assert len(rows) == len(calls), [(row["tool"], row["state"]) for row in rows]
    ids, unclaimed = {row["toolUseId"] for row in rows} - {None}, list(rows)
    for call in sorted(calls, key=lambda call: call["tool_use_id"] not in ids):
        if call["tool_use_id"] in ids:
            candidates = [row for row in unclaimed if row["toolUseId"] == call["tool_use_id"]]
        else:
            candidates = [row for row in unclaimed if call["tool"].endswith(row["tool"])]
        wanted = expected(call, vantages)
        seen = [{name: observed(row)[name] for name in wanted} for row in candidates]
        assert wanted in seen, call["tool"]
        row = candidates[seen.index(wanted)]
        unclaimed.remove(row)
        assert row["secretCount"] or not call["tool"].endswith("secret")
    assert not re.search("AKIA[A-Z0-9]{16}|iVBORw0KGgo", json.dumps(rows)), "a key or an image is stored"


@pytest.mark.parametrize("capture", CAPTURES, ids=name_of)
@pytest.mark.parametrize("node_count", [1, pytest.param(2, marks=pytest.mark.slow)], ids=["one node", "two nodes"])
def test_a_capture_gives_the_true_ledger(nodes, upstreams, workspace, capture, node_count):
    rows = replayed(capture, nodes[:node_count], upstreams, workspace, EVERYWHERE)

    assert_true_ledger(rows, [call for call in truth_of(capture)["calls"] if call["seen_by"]], EVERYWHERE)


@pytest.mark.parametrize("capture", WITH_HOOKS, ids=name_of)
def test_hooks_alone_give_each_call_that_ran_or_was_denied(nodes, upstreams, workspace, capture):
    rows = replayed(capture, nodes[:1], upstreams, workspace, HOOKS_ONLY)

    listed = {row["toolUseId"] for row in rows} - {None}  # a call to an unknown tool may have a row, or none
    calls = [call for call in truth_of(capture)["calls"] if call["hook_events"]]
    calls = [call for call in calls if call["ran"] or call["denied"] or call["tool_use_id"] in listed]
    assert_true_ledger(rows, calls, HOOKS_ONLY)
