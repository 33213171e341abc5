from datetime import UTC, datetime

import pytest

from tests.support.transcripts import SCENARIOS, calls_in, files_of, observed, read, runs_in
from toolledger.common.sightings import Kind, Outcome
from toolledger.rules.clients import read_hook


def runs_of(scenario):
    return {run.call_id: run for path in files_of(scenario) for run in runs_in(path.read_bytes())}


def hook_runs_of(scenario):
    client, now = scenario.partition("/")[0], datetime.now(UTC)
    events = [read_hook(client, hook, event_header=None, at=now, delivery=b"") for hook in observed(scenario)["hooks"]]
    return [event.sighting for event in events if event.sighting and event.sighting.kind is Kind.RUN]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_runs_are_the_calls_that_really_ran(scenario):
    found = {id: run.outcome is Outcome.FAILED for id, run in runs_of(scenario).items()}
    assert found == {call["tool_use_id"]: call["failed"] for call in observed(scenario)["calls"] if call["ran"]}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_each_call_of_the_models_that_did_not_run_is_a_refusal(scenario):
    calls = [call for path in files_of(scenario) for call in calls_in(path.read_bytes())]
    stopped = {call["tool_use_id"] for call in observed(scenario)["calls"] if not call["ran"]}
    inner = {id for id in stopped if id is None or id.startswith("exec-")}  # Codex writes down none that it stopped
    assert {call.call_id: call.kind for call in calls if call.kind is not Kind.RUN} == dict.fromkeys(
        stopped - inner, Kind.REFUSAL
    )


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_copy_has_the_form_that_the_hook_gives_it(scenario):
    runs = runs_of(scenario)
    for hooked in hook_runs_of(scenario):
        run = runs[hooked.call_id]
        place = ("tool", "session_id", "agent_id", "spawned_agent_id")
        assert [getattr(run, name) for name in place] == [getattr(hooked, name) for name in place]
        if not (run.agent_id or run.tool.name == "apply_patch"):  # of these, less is written down
            assert run.result | {"isError": None} == hooked.result | {"isError": None}


def test_a_scripts_calls_name_it_as_their_parent():
    script, *inner = runs_of("codex/code_mode_mixed").values()
    assert script.tool.runs_script
    assert [run.parent_id for run in inner] == [script.call_id] * 4


def test_the_servers_stamp_is_read_although_hooks_lose_it():
    assert all(run.execution_id.startswith("exec_") for run in runs_of("claude-code/mcp_table").values())


@pytest.mark.parametrize("scenario", ["claude-code/skill", "claude-code/skill_slash"])
def test_a_skill_is_named_once_whether_called_or_typed(scenario):
    events, _ = read(files_of(scenario)[0].read_bytes())
    assert [event.skill for event in events if event.skill] == ["greet"]


def test_a_forks_copies_are_the_originals_in_every_respect():
    original, fork = sorted((read(path.read_bytes())[0] for path in files_of("claude-code/fork")), key=len)
    assert fork[: len(original)] == original
    assert original[0].session_id not in {event.session_id for event in fork[len(original) :]}
