"""From a hook to the ledger, through the process that follows the transcript."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import usage as lines
from tests.support.machine import Machine
from tests.support.processes import eventually
from tests.support.usage import as_lines, claude_reply
from toolledger.laptop.spool import Connection, Spool, drain
from toolledger.laptop.usage.following import FollowedSession


@pytest.fixture
def machine(tmp_path, server, workspace):
    machine = Machine(tmp_path / "home")
    machine.connect("claude-code", server, server.token(workspace=workspace), "--no-gateway")
    shutil.rmtree(server.data_dir / "connections")
    yield machine
    shutil.rmtree(machine.home)  # a follower ends with its transcript


@pytest.fixture
def output_tokens(server, workspace):
    query = "SELECT n FROM usage_groups, unnest(output_tokens) AS n WHERE workspace = $1 ORDER BY n"
    return lambda: [count for (count,) in server.sql(query, workspace)]


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)


def test_a_hook_brings_the_sessions_usage_and_what_is_written_after_it(machine, output_tokens):
    transcript = machine.home / "s-1.jsonl"
    append(transcript, as_lines(claude_reply(output=1)))
    append(machine.home / "s-1/subagents/agent-a.jsonl", as_lines(claude_reply(output=2, isSidechain=True)))

    stop = {"hook_event_name": "Stop", "session_id": "s-1", "transcript_path": str(transcript)}
    assert machine.hook("claude-code", stop) == {}
    eventually(lambda: output_tokens() == [1, 2])
    append(transcript, as_lines(claude_reply(output=3)))

    eventually(lambda: output_tokens() == [1, 2, 3])


@pytest.mark.parametrize("path", [None, 7, ["a.jsonl"], "/nowhere/s.jsonl", "a\0.jsonl"])
def test_a_hook_with_no_transcript_to_follow_is_still_recorded(machine, server, workspace, path):
    assert machine.hook("claude-code", {"hook_event_name": "Stop", "session_id": "s", "transcript_path": path}) == {}

    assert len(server.sql("SELECT FROM plugin_usage_events WHERE workspace = $1", workspace)) == 1


def test_opencodes_plugin_hands_on_each_answer(machine, output_tokens):
    answer = lines.opencode_reply(output=7)

    for _ in range(2):
        assert machine.hook("opencode", answer, "--event", "usage") == {}

    assert output_tokens() == [7]


def test_usage_waits_for_an_absent_server_and_no_line_is_sent_twice_or_half(machine, output_tokens):
    there, transcript = machine.connection, machine.home / "s-1.jsonl"
    away = Connection("http://127.0.0.1:9", there.token, there.public_key, there.spool)
    second = as_lines(claude_reply(output=2))

    def waiting_after(text):
        append(transcript, text)
        FollowedSession(away, transcript, machine.home / "progress").report_news()
        return len(Spool(there.spool).waiting())

    steps = as_lines(claude_reply(output=1)), "", second[:50], second[50:], as_lines(lines.claude_prompt())
    assert list(map(waiting_after, steps)) == [1, 1, 1, 2, 2]
    drain(there)

    assert output_tokens() == [1, 2]


def test_a_gemini_session_is_followed_with_its_sub_agents_and_as_one_document(machine, output_tokens):
    chats = machine.home / "chats"
    transcript = chats / "session-2027-01-04T21-00-73342f3c.json"
    append(
        chats / "73342f3c-aa06/child.jsonl", as_lines(lines.gemini_head(kind="subagent"), lines.gemini_reply(output=1))
    )
    session, messages = FollowedSession(machine.connection, transcript, machine.home / "progress"), []

    for output in (2, 3):
        messages.append(lines.gemini_reply(output=output))
        Path(transcript).write_text(json.dumps(lines.gemini_head(messages=messages), indent=2))
        session.report_news()

    assert output_tokens() == [1, 2, 3]
