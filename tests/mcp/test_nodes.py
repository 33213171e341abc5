"""Calls whose requests reach different nodes, or a node that has been killed in between."""

import threading
from contextlib import suppress

import httpx
import pytest

from tests.mcp.agent import STAMP, Agent, answer, call, event, messages_in, uri_in
from tests.support.processes import eventually
from tests.support.provider import HANG
from toolledger.wires.mcp.messages import request, response

pytestmark = pytest.mark.slow

DONE = answer()["result"]
SESSIONS = [{"mcp_session_id": "s-1"}, {}]
KEY = "ghp_" + "4f9Kq2Lm8Zx1" * 3


@pytest.fixture(scope="module")
def second_node(new_server, tap):
    config = tap.config_file.read_text().partition("\n[providers.")[0]
    with new_server(config, database_url=tap.database_url) as server:
        yield server


@pytest.fixture
def elsewhere(second_node, workspace):
    return Agent(second_node, workspace)


@pytest.fixture
def ask(scripted):
    def ask(agent, message, result, **options):
        scripted.answer(response(message["id"], result))
        return agent.post(message, **options).json()["result"]

    return ask


def resume(agent, event_id, **headers):
    with agent.stream(None, method="GET", last_event_id=event_id, **headers) as resumed:
        return messages_in(resumed.read().decode())


def fetch(task="t"):
    return request(2, "tasks/result", {"taskId": task})


def open_rows(agent):
    return agent.server.sql("SELECT * FROM open_mcp_calls WHERE workspace = $1", agent.workspace)


def test_a_task_is_finished_at_another_node_and_keeps_its_input_and_keys(agent, elsewhere, ask):
    ask(agent, call(meta={"claudecode/toolUseId": "toolu_1"}, note=KEY), {"task": {"taskId": "t"}})
    [started] = agent.rows()

    stamps = [ask(node, fetch(), DONE)["_meta"][STAMP] for node in (elsewhere, agent)]

    [row] = agent.rows()
    assert (started["id"], started["execution"], started["decision"]) == (row["id"], None, {"verdict": "WARN"})
    assert (row["execution"]["outcome"], [row["execution"]["id"]] * 2) == ("SUCCEEDED", stamps)
    assert (row["input"], row["toolUseId"], len(row["sightings"])) == (started["input"], "toolu_1", 2)
    assert KEY not in str(row)


def test_a_hook_still_joins_a_call_that_another_node_finished(agent, elsewhere, ask):
    ask(agent, call(note=KEY), {"task": {"taskId": "t"}})
    ask(elsewhere, fetch(), DONE)
    hook = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_use_id": "toolu_1", "tool_response": "done"}
    hook |= {"tool_name": "mcp__scripted__echo", "tool_input": {"note": KEY}}

    agent.server.http.post("/hooks/claude-code", json=hook, headers=agent.headers).raise_for_status()

    assert [row["toolUseId"] for row in agent.rows()] == ["toolu_1"]


def test_an_oversized_result_is_the_same_pointer_wherever_it_is_fetched(agent, elsewhere, ask):
    ask(agent, call(), {"task": {"taskId": "t"}}, to="tight")

    first, again = (ask(node, fetch(), answer("word " * 1000)["result"], to="tight") for node in (elsewhere, agent))

    assert first["content"][0]["text"].replace(elsewhere.server.url, agent.server.url) == again["content"][0]["text"]
    assert b"word " * 1000 in agent.read(uri_in(str(again)))
    assert len(agent.rows()) == 2


def test_a_task_is_finished_by_its_own_user_also_in_a_later_session(agent, ask):
    for session in ("mine", "other"):
        ask(agent, call(), {"task": {"taskId": "t"}}, mcp_session_id=session)

    assert ask(Agent(agent.server, agent.workspace, "dev-2"), fetch(), DONE, mcp_session_id="mine") == DONE
    ask(agent, fetch(), DONE, mcp_session_id="mine")
    assert agent.outcomes() == ["SUCCEEDED", None]
    ask(agent, fetch(), DONE, mcp_session_id="later")
    assert agent.outcomes() == ["SUCCEEDED"] * 2


def test_equal_calls_that_ask_for_input_are_a_row_each_whichever_node_gets_a_round(agent, elsewhere, ask):
    for _ in range(2):
        ask(agent, call(), {"resultType": "input_required", "inputRequests": {}})
    for node in (elsewhere, agent):
        ask(node, request(2, "tools/call", call()["params"] | {"inputResponses": {}}), DONE)

    assert agent.outcomes() == ["SUCCEEDED"] * 2


@pytest.mark.parametrize("session", SESSIONS)
def test_a_stream_is_resumed_at_another_node_before_the_first_knows_that_it_broke(agent, elsewhere, scripted, session):
    scripted.stream(b"id: e1\ndata:\n\n", HANG)
    scripted.stream(event(answer("late"), id="e2"))

    with agent.stream(call(), **session) as first:
        next(chunks := first.iter_bytes())
        [message] = resume(elsewhere, "e1", **session)
        chunks.close()

    [row] = agent.rows()
    assert (row["execution"]["outcome"], row["execution"]["id"]) == ("SUCCEEDED", message["result"]["_meta"][STAMP])


@pytest.mark.parametrize("session", SESSIONS)
def test_a_cancellation_at_another_node_counts_until_a_result_comes(agent, elsewhere, scripted, session):
    finish = threading.Event()
    scripted.stream(b": working\n\n", finish, event(answer("too late to stop")))
    scripted.answer(b"", 202)

    with agent.stream(call(), **session) as running:
        next(chunks := running.iter_bytes())
        elsewhere.post({"method": "notifications/cancelled", "params": {"requestId": 1}}, **session)
        assert agent.outcomes() == ["CANCELLED"]
        finish.set()
        list(chunks)

    assert agent.outcomes() == ["SUCCEEDED"]
    assert "too late to stop" in str(agent.rows()[0]["artifact"]["body"])


def test_a_stray_cancellation_does_not_end_another_clients_call(agent, elsewhere, ask, scripted):
    ask(agent, call(), DONE)
    scripted.stream(b": working\n\n", HANG)
    scripted.answer(b"", 202)

    with agent.stream(call()) as running:
        next(chunks := running.iter_bytes())
        elsewhere.post({"method": "notifications/cancelled", "params": {"requestId": 1}})
        assert agent.outcomes() == ["SUCCEEDED", None]
        chunks.close()


def test_the_client_that_began_a_session_at_one_node_is_known_at_another(agent, elsewhere, ask, scripted):
    scripted.answer(response(0, {}), headers={"mcp-session-id": "s-1"})
    agent.post(request(0, "initialize", {"clientInfo": {"name": "gemini-cli-mcp-client"}}))

    ask(elsewhere, call(), DONE, mcp_session_id="s-1")

    assert agent.rows()[0]["client"] == "gemini-cli"


def test_a_wait_that_runs_out_ends_the_call_until_its_result_is_fetched(agent, ask):
    ask(agent, call(), {"task": {"taskId": "t"}})

    agent.server.sql(
        "UPDATE open_mcp_calls SET due_at = now() WHERE pause = 'task' AND workspace = $1", agent.workspace
    )

    eventually(lambda: agent.outcomes() == ["UNKNOWN"])
    ask(agent, fetch(), DONE)
    assert agent.outcomes() == ["SUCCEEDED"]
    agent.server.sql("UPDATE open_mcp_calls SET due_at = now() WHERE workspace = $1", agent.workspace)
    eventually(lambda: not open_rows(agent))


def test_an_ordinary_call_leaves_nothing_open_and_an_open_one_no_text_and_nothing_after_erasure(agent, ask):
    ask(agent, call(), DONE)
    assert open_rows(agent) == []
    ask(agent, call("walrus", note="walrus"), {"task": {"taskId": "walrus"}}, mcp_session_id="walrus")
    assert open_rows(agent)
    assert not any(word in str([tuple(row) for row in open_rows(agent)]) for word in ("walrus", "dev-1"))

    erased = agent.server.cli("erase", "--user", "dev-1", "--workspace", agent.workspace, "--yes")

    assert erased.returncode == 0, erased.stderr
    assert ask(agent, fetch("walrus"), DONE, mcp_session_id="walrus") == DONE
    assert open_rows(agent) == agent.rows() == []


def test_after_kill_9_every_call_has_a_row_and_two_workers_finish_them(start_server, scripted, ask):
    config = f'[mcp.servers.scripted]\nurl = "{scripted.url}"'
    server = start_server(config)
    agent, session = Agent(server, "default"), {"mcp_session_id": "s-1"}
    ask(agent, call("task", id=3), {"task": {"taskId": "t"}}, **session)
    ask(agent, call("ask"), {"resultType": "input_required", "requestState": "a"})
    scripted.stream(b": working\n\n", HANG)
    scripted.stream(b"id: e1\ndata:\n\n", HANG)
    with (
        suppress(httpx.TransportError),
        agent.stream(call("lost")) as lost,
        agent.stream(call("stream"), **session) as streamed,
    ):
        next(chunks := streamed.iter_bytes())
        server.kill()
        lost.read(), list(chunks)

    agent = Agent(start_server(config, database_url=server.database_url, arguments=["--workers", 2]), "default")
    agent.headers["connection"] = "close"
    ask(agent, fetch(), DONE, **session)
    ask(agent, request(2, "tools/call", call("ask")["params"] | {"requestState": "a"}), DONE)
    scripted.stream(event(answer(), id="e2"))
    resume(agent, "e1", **session)

    assert [row["tool"] for row in agent.rows()] == ["task", "ask", "lost", "stream"]
    assert agent.outcomes() == ["SUCCEEDED", "SUCCEEDED", None, "SUCCEEDED"]
    assert agent.server.cli("doctor", "--store").returncode == 0


def test_a_result_at_another_node_is_scanned_with_what_its_input_shows(agent, elsewhere, ask):
    password = "Xq7vLm2-trombone"
    ask(agent, call("read", path="/home/dev/.pgpass"), {"task": {"taskId": "file"}})
    ask(agent, call("login", password=password[::-1]), {"task": {"taskId": "login"}})

    ask(elsewhere, fetch("login"), answer(f"tried {password[::-1]} twice")["result"])
    ask(elsewhere, fetch("file"), answer(f"db:*:*:app:{password}")["result"])

    assert agent.outcomes() == ["SUCCEEDED"] * 2
    assert not any(secret in str(agent.rows()) for secret in (password, password[::-1]))
