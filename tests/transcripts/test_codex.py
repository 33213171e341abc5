import json

import pytest

from tests.support.transcripts import calls_in, left_out_of, lines, read, runs_in, said_in, text_of
from toolledger.common.sightings import Kind, Outcome

OLD_TURN, THREAD, NEW_TURN = (f"0199000{n}-0000-7000-8000-000000000000" for n in (1, 2, 3))
TIME = "2025-10-01T10:00:00.000Z"


def record(kind, type=None, **payload):
    return {"timestamp": TIME, "type": kind, "payload": {"type": type, **payload}}


def head(id=THREAD, **meta):
    return record("session_meta", id=id, **meta)


def turn(id, prompt):
    return record("event_msg", "task_started", turn_id=id), record("event_msg", "user_message", message=prompt)


def call(output, *events, name="exec_command"):
    asked = record("response_item", "function_call", name=name, call_id="call_1", arguments='{"cmd":"ls"}')
    answered = record("response_item", "function_call_output", call_id="call_1", output=output)
    return lines(head(), asked, answered, *events)


@pytest.mark.parametrize(
    ("output", "outcome", "duration_ms"),
    [
        ('{"output":"x","metadata":{"exit_code":2,"duration_seconds":1.5}}', Outcome.FAILED, 1500),
        ("Exit code: 0\nWall time: 0.5 seconds\nOutput:\nx", Outcome.SUCCEEDED, 500),
        ("Chunk ID: a\nWall time: 2.0 seconds\nProcess exited with code 1\nOutput:\nx", Outcome.FAILED, 2000),
        ("Wall time: 9.0 seconds\nProcess running with session ID 7\nOutput:\nx", Outcome.UNKNOWN, None),
        ("x", Outcome.UNKNOWN, None),
    ],
)
def test_without_an_event_the_output_tells_how_a_call_ended(output, outcome, duration_ms):
    (run,) = runs_in(call(output))
    assert (run.result["content"], run.outcome, run.duration_ms) == (
        [{"type": "text", "text": "x"}],
        outcome,
        duration_ms,
    )


@pytest.mark.parametrize(
    "output",
    [
        "exec command rejected by user",
        'exec_command failed: CreateProcess { message: "Rejected(\\"rejected by user\\")" }',
        "user rejected MCP tool call",
        "failed to parse function arguments: missing field",
    ],
)
def test_a_refusal_is_no_run(output):
    (attempt,) = calls_in(call(output))
    assert (attempt.kind, text_of(attempt)) == (Kind.REFUSAL, output)


def test_a_declined_command_has_its_reason_from_the_output():
    declined = record("event_msg", "exec_command_end", call_id="call_1", status="declined", exit_code=-1)
    (attempt,) = calls_in(call("Not on this branch", declined))
    assert (attempt.kind, text_of(attempt)) == (Kind.REFUSAL, "Not on this branch")


def test_a_failure_in_the_sandbox_is_a_failed_run():
    assert runs_in(call("failed in sandbox MacosSeatbelt with execution error"))[0].outcome is Outcome.FAILED


@pytest.mark.parametrize(("policy", "kind"), [("never", Kind.RUN), ("on-request", Kind.START)])
def test_an_aborted_call_ran_only_if_it_cannot_have_been_awaiting_approval(policy, kind):
    (attempt,) = calls_in(lines(record("turn_context", approval_policy=policy)) + call("aborted by user after 2.0s"))
    assert attempt.kind is kind


def test_a_call_without_an_output_is_a_start():
    assert [attempt.kind for attempt in calls_in(b"".join(call("x").splitlines(keepends=True)[:2]))] == [Kind.START]


def test_a_commands_own_words_are_no_refusal():
    assert len(runs_in(call("Exit code: 0\nWall time: 0 seconds\nOutput:\nrejected by user"))) == 1


def test_a_command_that_outlives_its_call_ends_with_its_event():
    end = record("event_msg", "exec_command_end", call_id="call_1", aggregated_output="all", exit_code=1)
    (run,) = runs_in(call("Wall time: 9.0 seconds\nProcess running with session ID 7\nOutput:\n", end))
    assert (run.result["content"][0]["text"], run.outcome) == ("all", Outcome.FAILED)


def test_an_image_becomes_a_media_block():
    (run,) = runs_in(call([{"type": "input_image", "image_url": "data:image/png;base64,AAAA"}], name="view_image"))
    assert run.result["content"] == [{"type": "image", "mimeType": "image/png", "data": "AAAA"}]


def test_a_forks_copied_turns_and_a_compactions_history_are_left_out():
    compacted = record("compacted", replacement_history=[{"type": "message", "role": "user"}])
    data = lines(head(forked_from_id="p"), head("p"), *turn(OLD_TURN, "Old"), compacted, *turn(NEW_TURN, "New"))
    assert said_in(data) == [("prompt", "New")]


def test_without_turn_ids_a_copy_has_its_originals_key_and_a_repeated_prompt_has_its_own():
    prompt = record("event_msg", "user_message", message="Go on")
    original, _ = read(lines(head("p"), prompt))
    fork, _ = read(lines(head(), head("p"), prompt, prompt))
    assert original[0].delivery == fork[0].delivery != fork[1].delivery


def test_a_sub_agent_is_part_of_its_parents_session():
    reply = record("event_msg", "agent_message", message="Done")
    copied = reply | {"ordinal": 1}
    meta = head(session_id="root", subagent_history_start_ordinal=2)
    events, _ = read(lines(meta, copied, *turn(NEW_TURN, "Task"), reply))
    assert [(event.kind, event.text) for event in events] == [("notice", "Task"), ("reply", "Done")]
    assert {(event.session_id, event.agent_id) for event in events} == {("root", THREAD)}


def test_a_sub_agent_that_names_its_parent_only_as_its_source_takes_none_of_its_turns():
    meta = head(source={"subagent": {"thread_spawn": {"parent_thread_id": "p", "depth": 1}}})
    reply = record("event_msg", "agent_message", message="Done")
    data = lines(meta, *turn(OLD_TURN, "Old"), reply, *turn(NEW_TURN, "Task"), reply)
    assert [(event.text, event.session_id) for event in read(data)[0]] == [("Task", "p"), ("Done", "p")]
    assert len(left_out_of(data)) == 2


def test_without_events_the_dialogue_is_read_from_what_the_model_saw():
    said = [("user", "<environment_context></environment_context>"), ("user", "List"), ("assistant", "Done")]
    items = [record("response_item", "message", role=role, content=[{"text": text}]) for role, text in said]
    assert said_in(lines(head(), *items)) == [("prompt", "List"), ("reply", "Done")]


def test_the_earliest_format_is_read_in_order():
    output = json.dumps({"output": "x", "metadata": {"exit_code": 0}})
    events, faults = read(
        lines(
            {"id": "s-1", "timestamp": TIME, "instructions": None},
            {"record_type": "state"},
            {"type": "message", "role": "user", "content": [{"text": "<environment_context></environment_context>"}]},
            {"type": "message", "role": "user", "content": [{"text": "List"}]},
            {"type": "local_shell_call", "call_id": "c", "action": {"command": ["ls"]}},
            {"type": "function_call_output", "call_id": "c", "output": output},
        )
    )
    assert ([event.kind for event in events], faults) == (["prompt", "tool"], {})
    assert events[0].at < events[1].at
