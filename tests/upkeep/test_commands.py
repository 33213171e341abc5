import re
import subprocess

import pytest

from tests.faults import faulty_server
from tests.support.processes import eventually
from tests.support.server import environment, toolledger
from tests.upkeep.stored import everything_stored

pytestmark = pytest.mark.slow

BADGE = "badge-7741-zebra"
PATTERN = "[scanning.secret_patterns]\nbadge = 'badge-\\d+-[a-z]+'\n"


def converse(server, user, session_id, text):
    """A prompt, a tool result and two gateway requests, all of which hold `text`."""
    headers = server.headers(user) | {"x-claude-code-session-id": session_id}
    tool = {"tool_name": "mcp__db__query", "tool_input": {"query": text}, "tool_use_id": f"{session_id} {text}"}
    for event in (
        {"hook_event_name": "UserPromptSubmit", "prompt": "word " * 30 + text},
        {"hook_event_name": "PostToolUse", "tool_response": {text: "dev@example.com", "rest": "x " * 200_000}} | tool,
    ):
        assert server.http.post(
            "/hooks/claude-code", json=event | {"session_id": session_id}, headers=headers
        ).is_success
    messages = [{"role": "user", "content": "word " * 30 + text}]
    for more in ([], [{"role": "assistant", "content": "Yes."}, {"role": "user", "content": "Go on."}]):
        body = {"model": "m", "max_tokens": 9, "system": text, "messages": messages + more}
        server.http.post("/v1/messages", json=body, headers=headers)


def run(server, *arguments, **options):
    done = server.cli(*arguments, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def server(start_server):
    provider = '[providers.anthropic]\nbase_url = "http://127.0.0.1:9"\napi_key_env = "PROVIDER_KEY"\n'
    return start_server(provider, env={"PROVIDER_KEY": "not-a-real-key"})


def test_erasing_a_session_or_a_user_leaves_no_trace_of_it_and_all_of_the_rest(server):
    converse(server, "dev-1", "s1", "aardvark")
    converse(server, "dev-1", "s2", "buffalo")
    converse(server, "dev-2", "s3", "cheetah")

    assert (
        run(server, "erase", "--user", "dev-1", "--dry-run") == "Would erase 2 calls, 4 hook events and 4 requests.\n"
    )
    assert server.cli("erase", "--session", "s1", input="n\n").returncode == 1
    assert run(server, "erase", "--session", "s1", "--yes") == "Erased 1 call, 2 hook events and 2 requests.\n"
    assert "buffalo" in everything_stored(server)
    server.stop()
    run(server, "erase", "--user", "dev-1", "--yes")

    stored = everything_stored(server)
    assert [word for word in ("aardvark", "buffalo", "cheetah") if word in stored] == ["cheetah"]
    assert len(server.sql("SELECT FROM audit_events WHERE action = 'erasure'")) == 2
    run(server, "doctor", "--store")


def test_a_rescan_removes_a_missed_secret_from_bodies_names_excerpts_and_indexes(server, tmp_path):
    converse(server, "dev-1", "s1", BADGE)
    (config := tmp_path / "patterns.toml").write_text(PATTERN)
    server.stop()

    assert "Would redact" in run(server, "rescan", "--config", config, "--dry-run")
    assert BADGE in everything_stored(server)
    run(server, "rescan", "--config", config)

    assert not re.search("badge-7|zebra", everything_stored(server))
    found = server.sql("SELECT DISTINCT subject FROM findings WHERE rule LIKE '%badge%'")
    assert {row["subject"] for row in found} == {"input", "result", "prompt", "request"}
    assert "Redacted 0 bodies and 0 rows" in run(server, "rescan", "--config", config)
    run(server, "doctor", "--store")
    server.start()
    requests = server.graphql("{ requests { edges { node { requestBody { body } } } } }")["requests"]["edges"]
    assert [edge["node"]["requestBody"]["body"]["system"] for edge in requests] == ["[REDACTED_BY_GOVERNANCE]"] * 2


def test_a_server_rescans_by_itself_when_its_patterns_change_and_commands_use_its_config(server):
    progress = "{ rescan { finishedAt totalRows scannedRows redactedRows unscannedBodies } }"
    converse(server, "dev-1", "s1", BADGE)
    server.restart()
    assert server.graphql(progress) == {"rescan": None}

    server.config_file.write_text(PATTERN + server.config_file.read_text())
    server.restart()

    eventually(lambda: server.graphql(progress)["rescan"]["finishedAt"])
    counts = {"totalRows": 5, "scannedRows": 5, "redactedRows": 5, "unscannedBodies": 0}
    assert server.graphql(progress)["rescan"].items() > counts.items()
    assert server.graphql(progress, workspace="other") == {"rescan": None}
    eventually(lambda: not re.search("badge-7|zebra", everything_stored(server)))
    found = server.sql("SELECT subject FROM findings WHERE rule LIKE '%badge%' ORDER BY subject")
    assert [row["subject"] for row in found] == ["input", "prompt", "request", "result"]

    server.config_file.write_text("[scanning.secret_patterns]\nword = 'Go on'")
    assert "Redacted 1 bodies" in run(server, "rescan")


def test_a_folder_without_a_store_is_refused(tmp_path):
    done = toolledger("rescan", "--data-dir", tmp_path / "mistyped")

    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "there is no store in" in done.stderr


def test_a_body_that_cannot_be_scanned_is_named_and_does_not_stop_a_rescan(server, tmp_path):
    for output in ("word " * 100 + "explode", BADGE):
        hook = {"hook_event_name": "PostToolUse", "tool_name": "Read", "tool_response": output}
        assert server.http.post("/hooks/claude-code", json=hook, headers=server.headers()).is_success
    (config := tmp_path / "patterns.toml").write_text(PATTERN)
    server.stop()

    command = [*faulty_server.program(60), "rescan", "--config", config, "--data-dir", server.data_dir]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)

    assert done.returncode == 1
    assert len(re.findall("the body [0-9a-f]{64} could not be scanned", done.stderr)) == 1
    assert BADGE not in everything_stored(server)
