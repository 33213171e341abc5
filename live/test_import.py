"""`toolledger import` after a real session. What the model was made to ask, and the marks on disk, are the truth."""

import pytest

from live.clients import ClaudeCode, Copilot, GeminiCli, OpenCode, Pi
from live.model import Call

CALLS = """SELECT session_id, tool, ran_at IS NOT NULL, failed, agent_id, spawned_agent_id FROM tool_calls
    WHERE workspace = $1 ORDER BY id"""
PROMPTS = "SELECT text_excerpt FROM plugin_usage_events WHERE workspace = $1 AND kind = 'prompt' ORDER BY id"
EVERYTHING = (
    "SELECT id FROM tool_calls WHERE workspace = $1 UNION ALL SELECT id FROM plugin_usage_events WHERE workspace = $1"
)


@pytest.fixture
def stored(server, workspace):
    return lambda query: [tuple(row) for row in server.sql(query, workspace)]


@pytest.mark.parametrize("way", [None, "--no-gateway", "--gateway"], ids=["before_connect", "hooks", "gateway"])
def test_each_call_and_prompt_is_there_once_and_a_second_import_adds_nothing(laptop, server, workspace, stored, way):
    if way:
        laptop.join(server, workspace, way)
    refused = Call("no_such_tool", {"x": 1}), Call(laptop.shell_tool, {"wrong": 1})
    session = laptop.ask(laptop.mark("same"), laptop.mark("same"), laptop.shell("exit 3"), *refused, prompt="One.")
    laptop.ask(laptop.mark("same"), prompt="Two.", session=session)
    if not way:
        laptop.join(server, workspace, "--no-gateway")

    said = laptop.run("import")

    assert "Calls: 3 ran, 1 ran and failed, 2 were denied or refused." in said
    assert "Left out" not in said
    calls = stored(CALLS)
    assert {call[0] for call in calls} == {session}
    assert sorted(call[2:4] for call in calls) == [(False, True)] * 2 + [(True, False)] * 3 + [(True, True)]
    assert stored(PROMPTS) == [("One.",), ("Two.",)]
    projects = server.graphql("{ toolCalls { nodes { project } } }", workspace=workspace)["toolCalls"]["nodes"]
    assert projects == [{"project": str(laptop.project)}] * 6
    before = sorted(stored(EVERYTHING))
    assert "(0 new to the ledger)" in (again := laptop.run("import", "--all"))
    assert "Corrected" not in again
    assert sorted(stored(EVERYTHING)) == before


@pytest.mark.parametrize("is_hooked", [False, True], ids=["before_connect", "hooks"])
@pytest.mark.parametrize("new_laptop", [ClaudeCode, OpenCode, GeminiCli, Copilot], indirect=True)
def test_a_sub_agents_call_is_under_the_call_that_started_it(laptop, server, workspace, stored, is_hooked):
    if is_hooked:
        laptop.join(server, workspace, "--no-gateway")
    turns = laptop.delegate("Look around.", laptop.mark("inside"))
    laptop.ask(*turns)
    laptop.join(server, workspace, "--no-gateway")

    laptop.run("import")

    calls = stored(CALLS)
    [spawned] = [call[5] for call in calls if call[5]]
    assert len(calls) == len(list(filter(None, turns)))
    assert [agent or session for session, tool, _, _, agent, _ in calls if tool == laptop.shell_tool] == [spawned]


@pytest.mark.parametrize("is_hooked", [False, True], ids=["before_connect", "hooks"])
@pytest.mark.parametrize("new_laptop", [OpenCode, Pi], indirect=True)
def test_a_fork_doubles_nothing_though_its_parent_goes_on(laptop, server, workspace, model, stored, is_hooked):
    if is_hooked:
        laptop.join(server, workspace, "--no-gateway")
    parent = laptop.ask(laptop.mark("one"), prompt="One.")
    model.play(laptop.mark("two"))
    by_pi = ["--fork", parent, *laptop.arguments("Two.", None)]
    fork = laptop.session_of(by_pi if isinstance(laptop, Pi) else [*laptop.arguments("Two.", parent), "--fork"])
    laptop.ask(laptop.mark("three"), prompt="Three.", session=parent)
    laptop.join(server, workspace, "--no-gateway")

    laptop.run("import")

    assert [call[0] for call in stored(CALLS)] == [parent, fork, parent]
    assert stored(PROMPTS) == [("One.",), ("Two.",), ("Three.",)]
