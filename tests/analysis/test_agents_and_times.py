"""Dialogues and traces show each call under its own agent, at the time when it ran, on a page that can be reached."""

from datetime import timedelta

import pytest

from tests.analysis.recorder import event, said
from tests.analysis.test_rollup import ago
from tests.api.agents import sighting
from tests.support.replay import CAPTURES, Player, name_of, truth_of
from toolledger.common.ids import new_id
from toolledger.common.sightings import Kind, Refusal, Vantage

SUB_AGENTS = [capture for capture in CAPTURES if capture.stem.startswith("subagent")]


def spans(here, fields, **whose):
    return here.conversation(f"spans(first: 200) {{ nodes {{ {fields} }} }}", **whose)["spans"]["nodes"]


def calls_in(nodes):
    return [node for node in nodes if node["call"]]


@pytest.mark.parametrize("vantages", [("hook",), ("gateway",), ("hook", "gateway", "mcp")], ids="+".join)
@pytest.mark.parametrize("capture", SUB_AGENTS, ids=name_of)
async def test_a_real_sub_agents_calls_are_under_it(here, upstreams, capture, vantages):
    truth = truth_of(capture)
    Player([here.server], upstreams, here.server.token(workspace=here.name)).play(capture, vantages)
    await here.roll_up()

    trace = spans(here, "id kind parentId agentId call { toolUseId }", session=truth["session_id"])

    by_id = {span["id"]: span for span in trace}
    assert {span["call"]["toolUseId"]: bool(span["agentId"]) for span in calls_in(trace)} == {
        call["tool_use_id"]: bool(call["parent"]) for call in truth["calls"]
    }
    for span in calls_in(trace) if "hook" in vantages else ():
        while span["agentId"]:
            span = by_id[span["parentId"]]
        assert span["kind"] == "SPAWN"


async def test_parallel_sub_agents_stay_apart_when_one_is_interrupted(here):
    await here.record(*(sighting("Agent", {"n": n}, kind=Kind.START, call_id=f"spawn-{n}") for n in "ab"))
    await here.record(*(sighting(agent_id=agent, call_id=f"{agent}{n}") for n in range(2) for agent in "ab"))
    [spawner] = await here.record(sighting("Agent", {"n": "a"}, call_id="spawn-a", spawned_agent_id="a"))

    steps = here.conversation("steps { nodes { agentId call { toolUseId } } }")["steps"]["nodes"]

    shown = [(step["call"]["toolUseId"], step["agentId"]) for step in steps]
    assert shown == [("spawn-a", None), ("spawn-b", None), ("b0", "b"), ("b1", "b")]
    under = {(span["agentId"], span["parentId"]) for span in spans(here, "agentId parentId")}
    assert under == {(None, None), ("a", spawner), ("b", None)}


async def test_a_sub_agent_of_the_same_name_in_another_session_hides_nothing(here):
    await here.record(sighting("Agent", spawned_agent_id="a", session_id="other"), sighting(agent_id="a"))

    assert here.conversation("steps { nodes { agentId } }")["steps"]["nodes"] == [{"agentId": "a"}]


async def test_an_interrupted_sub_agent_with_its_own_session_is_in_its_parents_dialogue(here):
    def opencode(name, **payload):
        headers = here.headers("client", "dev-1") | {"x-hook-event": name}
        here.server.http.post("/hooks/opencode", json=payload, headers=headers).raise_for_status()

    def start(tool, session):
        opencode("tool.execute.before", input={"tool": tool, "sessionID": session, "callID": tool}, output={"args": {}})

    def dialogue():
        steps = here.conversation("steps { nodes { agentId hasSteps call { tool } } }")["steps"]["nodes"]
        return [(step["call"]["tool"], step["agentId"], step["hasSteps"]) for step in steps]

    start("task", "session-1")
    created = {"sessionID": "child", "info": {"parentID": "session-1"}}
    opencode("event", event={"type": "session.created", "properties": created})
    start("bash", "child")
    assert dialogue() == [("task", None, False), ("bash", "child", False)]

    state = {"status": "error", "input": {}, "error": "Tool execution aborted", "metadata": {"sessionId": "child"}}
    part = {"type": "tool", "tool": "task", "callID": "task", "sessionID": "session-1", "state": state}
    opencode("event", event={"type": "message.part.updated", "properties": {"part": part}})
    await here.roll_up()

    assert dialogue() == [("task", None, True)]
    assert here.conversation("subAgentSessions { sessionId }") == {"subAgentSessions": [{"sessionId": "child"}]}


async def test_a_call_lasts_from_its_start_and_not_from_when_it_was_asked_for(here):
    asked = ago(minutes=5)

    def seen(call_id, seconds, **fields):
        return sighting(input={"id": call_id}, call_id=call_id, at=asked + timedelta(seconds=seconds), **fields)

    await here.record(
        *(seen(name, 0, kind=Kind.INTENT, request_id=new_id(asked)) for name in ("slow", "quick", "late"))
    )
    await here.record(seen("slow", 0, kind=Kind.START), seen("slow", 6))
    await here.record(seen("quick", 6.1, kind=Kind.START), seen("quick", 6.2), seen("late", 9))
    await here.record(seen("imported", 12, vantage=Vantage.TRANSCRIPT, started_at=asked + timedelta(seconds=10)))

    found = [(span["start"], span["durationMs"]) for span in calls_in(spans(here, "start durationMs call { id }"))]

    expected = ((0, 6000), (6.1, 100), (9, None), (10, 2000))
    assert found == [((asked + timedelta(seconds=start)).isoformat(), lasted) for start, lasted in expected]


async def test_only_a_call_that_is_known_not_to_have_run_is_so_in_the_trace(here):
    refused = sighting(input={"n": 1})
    refused.refuse(Refusal.DENIED)
    await here.record(refused, sighting(kind=Kind.START))

    assert spans(here, "status call { ran }") == [
        {"status": "NOT_RUN", "call": {"ran": "NO"}},
        {"status": "PENDING", "call": {"ran": "UNKNOWN"}},
    ]


def test_each_failed_request_is_a_step_with_its_error(here):
    for _ in range(2):
        here.turn("Hello", status=529)

    steps = here.conversation("steps { nodes { failedRequest { httpStatus error } } }")["steps"]["nodes"]

    [prompt, *failures] = [step["failedRequest"] for step in steps]
    assert (prompt, [(one["httpStatus"], "busy" in one["error"]) for one in failures]) == (None, [(529, True)] * 2)


def test_a_prompt_of_which_only_the_start_is_kept_is_marked(here):
    here.turn("Read this. " * 100_000, said("No"))

    prompt = here.conversation("steps { nodes { text textIsCut } }")["steps"]["nodes"][0]

    assert (prompt["text"][:10], len(prompt["text"]) < 1000, prompt["textIsCut"]) == ("Read this.", True, True)


@pytest.mark.parametrize("field", ["steps", "spans"])
async def test_pages_backwards_hold_what_pages_forwards_do(here, field):
    for number in range(3):
        here.turn(f"Prompt {number}", said("Yes"))
        here.hook("PostToolUse", tool_input={"command": str(number)})
        await here.report(event("session"))

    def ids(arguments):
        return [node["id"] for node in here.conversation(f"{field}({arguments}) {{ nodes {{ id }} }}")[field]["nodes"]]

    everything = ids("first: 100")

    assert len(everything) >= 9
    for place, cursor in enumerate(everything):
        assert ids(f'first: 2, before: "{cursor}"') == everything[:place][-2:]


async def test_a_link_reaches_a_call_deep_among_nested_steps(here):
    [outer] = await here.record(sighting("Agent", spawned_agent_id="a"))
    made = await here.record(*(sighting(agent_id="a", spawned_agent_id="b" if n == 105 else None) for n in range(120)))
    [deepest] = await here.record(sighting(agent_id="b"))

    page = here.call(outer, f'nestedSteps(first: 8, around: "{deepest}") {{ nodes {{ id }} }}')["nestedSteps"]

    assert [step["id"] for step in page["nodes"]] == made[103:111]
    assert here.call(deepest, "foldedUnder { id }") == {"foldedUnder": [{"id": made[105]}, {"id": outer}]}
