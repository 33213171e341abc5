"""Real clients' traffic, read at each vantage point."""

import re
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import pytest

from toolledger.common import jsondoc
from toolledger.common.hashing import hash_of
from toolledger.common.sightings import EventKind, Kind, Outcome
from toolledger.rules import clients

CAPTURES = sorted((Path(__file__).parents[1] / "data" / "captures").glob("*/*.jsonl"))
CAPTURED_CLIENTS = sorted({path.parent.name for path in CAPTURES})
each_capture = pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")


def exchanges(capture, vantage):
    return [line for line in map(jsondoc.loads, capture.read_bytes().splitlines()) if line["vantage"] == vantage]


def truth(capture):
    return jsondoc.loads(capture.with_suffix(".expect.json").read_bytes())


def hook_events(capture, servers=()):
    return [
        clients.read_hook(
            capture.parent.name,
            hook["body"],
            event_header=hook["headers"].get("x-hook-event"),
            at=datetime.now(UTC),
            delivery=hash_of(jsondoc.dumps(hook["body"])),
            servers=servers,
        )
        for hook in exchanges(capture, "hook")
    ]


def sightings(capture, kind, servers=()):
    return [e.sighting for e in hook_events(capture, servers) if e.sighting and e.sighting.kind is kind]


def tool_calls(capture):
    return [x for x in exchanges(capture, "mcp") if (x["body"] or {}).get("method") == "tools/call"]


def likeness(tool):
    tool = tool.alias or tool
    name = "_".join(filter(None, [tool.server, tool.name]))
    return re.sub("[^a-z0-9]", "_", name.lower()), jsondoc.canonical(tool.input)


def named(client, scenario):
    return CAPTURES[0].parents[1] / client / f"{scenario}.jsonl"


@each_capture
@pytest.mark.parametrize("servers", [(), ("rig",)], ids=["no servers", "known servers"])
def test_a_call_looks_alike_on_the_wire_in_hooks_and_at_the_server(capture, servers):
    calls = truth(capture)["calls"]
    asked = [
        clients.wire_tool(capture.parent.name, c["tool"], c["input"], namespace=c.get("namespace"), servers=servers)
        for c in calls
    ]
    served = [
        clients.mcp_tool("rig", p["name"], p["arguments"]) for p in (x["body"]["params"] for x in tool_calls(capture))
    ]

    def wanted(seen):
        # Claude Code fills in ToolSearch's defaults, but its hooks always have the call's id.
        return Counter(
            likeness(t) for t, call in zip(asked, calls, strict=True) if seen(call) and t.name != "ToolSearch"
        )

    started = Counter(likeness(s.tool) for s in sightings(capture, Kind.START, servers) if s.tool.name != "ToolSearch")
    assert started == wanted(lambda call: call["hook_events"] and (call["ran"] or call["denied"]))
    assert {likeness(s.tool) for s in sightings(capture, Kind.RUN, servers) if s.tool.name != "ToolSearch"} <= set(
        started
    )
    assert Counter(map(likeness, served)) == wanted(lambda call: "mcp" in call["seen_by"])


@each_capture
def test_each_reported_run_is_read_once_with_a_true_outcome_and_stamp(capture):
    after = {"PostToolUse", "PostToolUseFailure", "AfterTool", "tool.execute.after", "event", "tool_result"}
    calls = [c for c in truth(capture)["calls"] if (c["ran"] or c["denied"]) and after & set(c["hook_events"])]
    runs = sightings(capture, Kind.RUN)

    assert len({run.delivery for run in runs}) == len(runs) == len(calls)
    assert {run.execution_id for run in runs} - {None} <= {call["execution_id"] for call in calls}
    assert all(run.result["content"] or run.result["structuredContent"] for run in runs)
    if capture.parent.name != "codex":
        failures = sum(bool(call["failed"] or call["denied"]) for call in calls)
        assert Counter(run.outcome for run in runs) == +Counter(
            {Outcome.FAILED: failures, Outcome.SUCCEEDED: len(calls) - failures}
        )


@each_capture
def test_model_requests_name_their_client_and_session(capture):
    expected = truth(capture)
    sessions = {expected["session_id"], *(call["session_id"] for call in expected["calls"])}
    if capture.parent.name == "gemini-cli" or capture.stem == "no_session_header":
        sessions = {None}

    for request in exchanges(capture, "gateway"):
        assert clients.client_of(request["headers"]) == capture.parent.name
        assert clients.session_of(request["headers"], (request["body"] or {}).get("metadata")).session_id in sessions


@each_capture
def test_an_mcp_request_gives_its_call_id_and_a_parent_only_inside_a_script(capture):
    calls = {call["tool_use_id"]: call for call in truth(capture)["calls"] if call["mcp_key"] == "request_meta"}
    keys = [clients.mcp_keys(x["body"]["params"].get("_meta"), x["headers"]) for x in tool_calls(capture)]

    assert {k.call_id: bool(k.parent_id) for k in keys if k.call_id} == {i: c["nested"] for i, c in calls.items()}
    assert {k.client for k in keys} <= {capture.parent.name, None}


@pytest.mark.parametrize("client", ["claude-code", "codex", "opencode", "pi"])
def test_a_table_is_a_table_from_hooks_alone(client):
    [run] = sightings(named(client, "mcp_table"), Kind.RUN)

    assert (run.tool.server, run.tool.name) == ("rig", "table")
    assert run.result["structuredContent"]["x-artifact-type"] == "table"


@pytest.mark.parametrize("client", CAPTURED_CLIENTS)
def test_an_image_becomes_an_mcp_image_block(client):
    [run] = sightings(named(client, "mcp_image"), Kind.RUN)

    [image] = [block for block in run.result["content"] if block["type"] == "image"]
    assert (image["mimeType"], image["data"][:5]) == ("image/png", "iVBOR")


@pytest.mark.parametrize("client", CAPTURED_CLIENTS)
def test_a_builtins_text_is_a_text_block_and_is_kept_once(client):
    runs = sightings(named(client, "builtin_success"), Kind.RUN)

    for run, text in zip(runs, ["hello from the shell", "counts each call once"], strict=True):
        assert text in run.result["content"][0]["text"]
        assert jsondoc.dumps(run.result).count(text.encode()) == 1


@pytest.mark.parametrize("client", CAPTURED_CLIENTS)
def test_the_prompt_is_read(client):
    [prompt] = [e for e in hook_events(named(client, "mcp_text")) if e.kind is EventKind.PROMPT]

    assert "Run the steps." in prompt.text


@pytest.mark.parametrize("capture", [c for c in CAPTURES if c.stem.startswith("skill")], ids=str)
def test_a_skill_is_invoked_once(capture):
    assert [event.skill for event in hook_events(capture) if event.skill] == ["greet"]


@pytest.mark.parametrize("capture", [c for c in CAPTURES if c.stem.startswith("subagent")], ids=str)
def test_a_sub_agents_calls_can_be_tied_to_the_call_that_spawned_it(capture):
    runs = sightings(capture, Kind.RUN)

    [spawner] = [run for run in runs if run.spawned_agent_id]
    assert {run.agent_id or run.session_id for run in runs if run is not spawner} == {spawner.spawned_agent_id}


def test_pi_names_the_script_that_an_inner_call_ran_in():
    *inner, script = sightings(named("pi", "code_mode"), Kind.RUN)

    assert script.tool.runs_script
    assert [run.parent_id for run in inner] == [script.call_id] * 3


def test_gemini_gives_up_the_stamp_and_result_that_its_error_quotes():
    capture = named("gemini-cli", "mcp_error")
    run = sightings(capture, Kind.RUN)[0]

    assert run.execution_id == truth(capture)["calls"][0]["execution_id"]
    assert run.result["content"] == [{"type": "text", "text": "the tool failed on purpose"}]
