import pytest

from tests.support.transcripts import calls_in, left_out_of, lines, read, runs_in, said_in, text_of
from toolledger.common.sightings import Kind, Outcome, Refusal
from toolledger.rules.clients.claude_code_refusals import refusal_in


def record(type, content, second=0, **fields):
    head = {"type": type, "sessionId": "s-1", "uuid": f"u-{second}", "timestamp": f"2025-06-01T10:00:{second:02}Z"}
    return head | {"message": {"content": content}} | fields


def call(content, *, second=0, name="Bash", is_error=True, **fields):
    use = {"type": "tool_use", "id": "call_0", "name": name, "input": {"command": "ls"}}
    result = {"type": "tool_result", "tool_use_id": "call_0", "content": content, "is_error": is_error}
    return lines(record("assistant", [use], second), record("user", [result], second + 1, **fields))


@pytest.mark.parametrize(
    ("error", "refusal"),
    [
        ("The user doesn't want to proceed with this tool use. The user said:\nNot there", Refusal.DENIED),
        ("Permission to use Bash with command ls has been denied.", Refusal.DENIED),
        ("Claude requested permissions to use Bash, but you haven't granted it yet.", Refusal.DENIED),
        ("ls in '/srv' was blocked. For security, Claude Code may only list files here.", Refusal.DENIED),
        ("PreToolUse:Bash hook error: no", Refusal.DENIED),
        ("The user doesn't want to take this action right now.", Refusal.INCOMPLETE),
        ("<tool_use_error>Error: No such tool available: Bash</tool_use_error>", Refusal.UNKNOWN_TOOL),
        ("<tool_use_error>InputValidationError: Bash failed</tool_use_error>", Refusal.BAD_INPUT),
        ("<tool_use_error>String to replace not found in file.</tool_use_error>", Refusal.BAD_INPUT),
        ("Found 2 matches of the string to replace, but replace_all is false.", Refusal.BAD_INPUT),
    ],
)
def test_a_refusal_is_known_by_its_wording_and_keeps_its_reason(error, refusal):
    (attempt,) = calls_in(call(error, toolUseResult="User rejected tool use"))
    assert (attempt.kind, attempt.refusal) == (Kind.REFUSAL, refusal)
    assert text_of(attempt) == error.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    assert (attempt.outcome is Outcome.FAILED) == (refusal in (Refusal.BAD_INPUT, Refusal.UNKNOWN_TOOL))


@pytest.mark.parametrize(
    ("version", "error", "kind"),
    [
        ("1.0.55", "not found", Kind.RUN),
        ("2.0.5", "ls: cannot access 'x'", Kind.RUN),
        ("2.0.5", "add the other file first", Kind.START),
        ("2.1.30", "Pushes are forbidden here", Kind.REFUSAL),
        ("2.1.30", "Exit code 1\nPermission to use the bucket is missing", Kind.RUN),
        ("2.1.30", "[Request interrupted by user for tool use]", Kind.START),
        ("2.1.30", "<tool_use_error>Cancelled: parallel tool call errored</tool_use_error>", Kind.START),
    ],
)
def test_an_error_proves_a_run_only_where_a_refusal_could_not_look_the_same(version, error, kind):
    (attempt,) = calls_in(call(error, version=version))
    assert attempt.kind is kind
    assert text_of(attempt) in error


REJECTION = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def test_ctrl_c_is_worded_like_a_rejection_and_is_told_from_one_by_signs_of_a_run():
    def with_progress(type):
        progress = {"type": "progress", "sessionId": "s-1", "parentToolUseID": "call_0", "data": {"type": type}}
        return (call(REJECTION) + lines(progress)).replace(b"call_0", b"toolu_01AAAAAAAAAAAAAAAA")

    marked = call(REJECTION, toolDenialKind="user-rejected", toolCallEnded="stopped_during_run")
    for data in (marked, with_progress("bash_progress")):
        assert [run.outcome for run in runs_in(data)] == [Outcome.CANCELLED]
    for data in (call(REJECTION), with_progress("hook_progress")):
        assert [attempt.refusal for attempt in calls_in(data)] == [Refusal.DENIED]


def test_a_rejections_words_alone_prove_no_refusal():
    assert refusal_in(REJECTION) is None


def test_a_call_has_both_its_times_and_without_a_result_is_a_start():
    asked, answered = call("ok", is_error=False).splitlines(keepends=True)
    (start,), (run,) = calls_in(asked), calls_in(answered + asked)
    assert (start.kind, start.result, start.at) == (Kind.START, None, run.started_at)
    assert (run.at - run.started_at).total_seconds() == 1
    assert read(answered)[1] == {1: "the call that this result answers is not in the file"}


def test_inline_sub_agents_are_told_apart_and_linked_by_their_tasks():
    def agent(task, second):
        chain = [record("user", task, second), record("assistant", f"Did {task}", second + 2, parentUuid=f"u-{second}")]
        return [one | {"isSidechain": True} for one in chain]

    tasks = [{"type": "tool_use", "id": task, "name": "Task", "input": {"prompt": task}} for task in "ab"]
    events, _ = read(lines(record("assistant", tasks), *agent("a", 2), *agent("b", 1)))
    spawned = {event.call_id: event.sighting.spawned_agent_id for event in events if event.sighting}
    assert spawned == {"a": "u-2", "b": "u-1"}
    assert {event.text: event.agent_id for event in events if event.kind == "reply"} == {"Did a": "u-2", "Did b": "u-1"}
    assert "prompt" not in {event.kind for event in events}


def test_an_interrupted_sub_agent_is_linked_by_its_progress():
    progress = {"type": "progress", "sessionId": "s-1", "parentToolUseID": "call_0", "data": {"agentId": "a1"}}
    (task,) = calls_in(call("[Request interrupted by user for tool use]", name="Task") + lines(progress))
    assert task.spawned_agent_id == "a1"


def test_a_file_that_holds_no_conversation_is_left_out_and_named():
    cleared = lines(record("user", "<command-name>/clear</command-name>"))
    agent = {"isSidechain": True, "agentId": "a1"}
    warm_up = lines(record("user", "Warmup", **agent), record("assistant", "Ready", 1, parentUuid="u-0", **agent))
    for data in (cleared, warm_up):
        assert read(data) == ([], {})
        assert "no prompt, reply or call" in left_out_of(data)[0]


def test_a_recorded_decision_outweighs_the_wording():
    accepted = {"permissionDecision": {"decision": "accept"}}
    assert runs_in(call("Permission to use the bucket is missing", **accepted))[0].outcome is Outcome.FAILED
    assert runs_in(call("Stopped", toolDenialKind="user-rejected", **accepted))[0].outcome is Outcome.CANCELLED
    assert runs_in(call("Any words", toolDenialKind="user-rejected")) == []


def test_only_a_measured_duration_is_kept():
    assert runs_in(call("ok", is_error=False))[0].duration_ms is None
    assert runs_in(call("ok", name="Glob", is_error=False, toolUseResult={"durationMs": 12}))[0].duration_ms == 12


def test_calls_that_share_a_counted_id_stay_apart():
    first, second = runs_in(call("a", is_error=False) + call("a", second=5, is_error=False))
    assert first.delivery != second.delivery


def test_only_what_the_user_typed_is_a_prompt():
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    data = lines(
        {"type": "summary", "summary": "A title", "leafUuid": "u-0"},
        record("user", "A caveat", 1, isMeta=True),
        record("user", "<command-name>/model</command-name>", 2),
        record("user", "<local-command-stdout>Set</local-command-stdout>", 3),
        record("user", "What came before", 4, isCompactSummary=True),
        record("user", [image, {"type": "text", "text": "Look"}], 5),
        record("assistant", [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Seen"}], 6),
        record("user", [{"type": "text", "text": "[Request interrupted by user]"}], 7),
        record("assistant", "", 8, message={"model": "<synthetic>", "content": "No response requested."}),
        record("attachment", None, 9, attachment={"type": "queued_command", "prompt": "And this"}),
        record("user", "A task has ended", 10, origin={"kind": "task-notification"}),
    )
    said = said_in(data)
    assert [one for one in said if one[0] != "notice"] == [
        ("prompt", "Look"),
        ("reply", "Seen"),
        ("prompt", "And this"),
    ]
    assert (len(said), left_out_of(data)) == (10, ["images and documents in prompts"])


def test_a_plugins_typed_skill_is_named_once():
    typed = "<command-message>kit:plan</command-message>\n<command-name>/kit:plan</command-name>"
    events, _ = read(lines(record("user", typed)))
    assert [(event.text, event.skill) for event in events] == [("/kit:plan", "kit:plan")]


def test_a_branch_gives_its_copies_back_to_their_session():
    events, _ = read(lines(record("user", "Hello", forkedFrom={"sessionId": "s-0"})))
    assert events[0].session_id == "s-0"


def test_a_prompt_of_an_image_alone_is_still_a_prompt():
    data = lines(record("user", [{"type": "image", "source": {"type": "base64", "data": "AAAA"}}]))
    assert said_in(data) == [("prompt", "[image]")]
