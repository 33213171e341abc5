"""The tap in front of a scripted server."""

import gzip
import json
import re
import threading
from contextlib import suppress

import httpx
import pytest

from tests.mcp.agent import STAMP, UPSTREAM_KEY, Agent, answer, call, event, messages_in
from tests.support.postgres import sql
from tests.support.processes import eventually
from tests.support.provider import HANG, RESET
from toolledger.rules.scanning import MARKER

PROGRESS = {"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": "p8", "progress": 1}}


def cancellation(id):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}}


def test_a_call_is_committed_and_stamped_before_its_result_arrives(agent, scripted):
    trace = "0af7651916cd43dd8448eb211c80319c"
    scripted.answer(answer("pong", _meta={"shop/note": "kept"}))
    meta = {"claudecode/toolUseId": "toolu_1", "traceparent": f"00-{trace}-b7ad6b7169203331-01"}

    result = agent.post(call(text="ping", meta=meta)).json()["result"]

    [row] = agent.rows()
    assert result == answer("pong", _meta={"shop/note": "kept", STAMP: row["execution"]["id"]})["result"]
    assert (row["server"], row["tool"], row["input"]) == ("scripted", "echo", {"text": "ping"})
    assert (row["client"], row["toolUseId"], row["traceId"]) == ("claude-code", "toolu_1", trace)
    assert (row["execution"]["source"], row["decision"]["verdict"]) == ("PROXY", "ALLOW")
    assert row["execution"]["durationMs"] > 0


def test_stamping_keeps_every_digit_and_odd_character(agent, scripted):
    data = rb'{"big":123456789012345678901234567890,"exact":0.10000000000000000001,"odd":"\u0000\ud83d"}'
    body = b'{"jsonrpc":"2.0","id":1,"result":{"content":[],"structuredContent":%b}}' % data
    scripted.answer(gzip.compress(body), headers={"content-encoding": "gzip"})

    response = agent.post(call())

    assert data in response.content
    assert "content-encoding" not in response.headers


def test_an_answer_that_is_not_quite_json_is_recorded_and_left_as_it_is(agent, scripted):
    body = b'{"jsonrpc":"2.0","id":1,"result":{"content":[],"structuredContent":{"mean":NaN,"name":"\xff"}}}'
    scripted.answer(body)

    assert agent.post(call()).content == body
    assert agent.outcomes() == ["SUCCEEDED"]


def test_our_token_and_cookies_stay_here_and_session_headers_pass_both_ways(agent, scripted):
    scripted.answer(answer(), headers={"mcp-session-id": "s-1"})

    response = agent.post(call(), mcp_session_id="s-1", cookie="toolledger_session=x", mcp_param_region="eu")

    [received] = scripted.received
    assert received.path == "/mcp?tenant=1"
    assert received.headers.keys().isdisjoint({"authorization", "cookie"})
    assert (received.headers["mcp-session-id"], received.headers["mcp-param-region"]) == ("s-1", "eu")
    assert response.headers["mcp-session-id"] == "s-1"


def test_the_clients_own_credential_passes_unless_one_is_configured(agent, scripted):
    scripted.answer(answer())
    scripted.answer({"error": f"bad key {UPSTREAM_KEY}"}, 403)
    headers = {"x_toolledger_token": agent.token, "authorization": "Bearer own"}

    agent.post(call(), **headers)
    refusal = agent.post(call(), to="keyed", **headers)

    own, configured = (received.headers for received in scripted.received)
    assert own["authorization"] == "Bearer own"
    assert (configured["authorization"], configured["x-tenant-key"]) == (f"Bearer {UPSTREAM_KEY}", UPSTREAM_KEY)
    assert agent.token not in str([own, configured])
    assert UPSTREAM_KEY not in refusal.text + str(agent.rows())


def test_what_cannot_go_on_is_refused_with_its_cause(agent, scripted):
    reviewer = Agent(agent.server, agent.workspace, role="reviewer")
    unreadable = agent.server.http.post("/mcp/scripted", content=b'{"method":"tools/call",', headers=agent.headers)

    assert agent.server.http.post("/mcp/scripted", json=call()).status_code == 401
    assert reviewer.post(call()).status_code == 403
    assert agent.post(call(), to="unknown").status_code == 404
    assert "NOT_SET" in agent.post(call(), to="keyless").text
    assert (unreadable.status_code, unreadable.json()["error"]["code"]) == (400, -32700)
    assert scripted.received == agent.rows() == []


def test_a_server_may_have_a_name_that_starts_like_our_own(agent, scripted):
    scripted.answer(answer("from dev"))

    assert "from dev" in agent.post(call(), to="toolledger-dev").text


def test_a_redirect_is_followed_within_the_server_and_never_handed_to_the_client(agent, scripted):
    scripted.answer(b"", 307, {"location": "/mcp/"})
    scripted.answer(answer())
    scripted.answer(b"", 307, {"location": "http://127.0.0.1:9/mcp"})

    within, elsewhere = agent.post(call()), agent.post(call())

    assert (within.status_code, scripted.received[1].path, scripted.received[1].json()) == (200, "/mcp/", call())
    assert (elsewhere.status_code, "location" in elsewhere.headers) == (502, False)


def test_a_denied_call_is_a_tool_error_and_a_row_without_an_execution(agent, scripted):
    modern = {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}

    old, new = (agent.post(call(text="forbidden", meta=meta)).json()["result"] for meta in (None, modern))

    assert (old["isError"], "resultType" in old, new["resultType"]) == (True, False, "complete")
    assert scripted.received == []
    assert [(row["state"], row["decision"]["verdict"]) for row in agent.rows()] == [("INTENDED", "DENY")] * 2


@pytest.mark.parametrize("streamed", [False, True])
def test_each_call_of_a_batch_is_judged_and_recorded(agent, scripted, streamed):
    answers = [answer("third", id="c"), answer("first", id=1)]
    scripted.stream(*map(event, answers)) if streamed else scripted.answer(answers)

    response = agent.post([call(id=1, n=1), call(id=2, text="forbidden"), call(id="c", n=3)])

    results = {one["id"]: one["result"] for one in (messages_in(response.text) if streamed else response.json())}
    assert [message["id"] for message in scripted.received[0].json()] == [1, "c"]
    assert results[2]["isError"]
    ran = {row["input"]["n"]: row["execution"]["id"] for row in agent.rows() if row["execution"]}
    assert ran == {1: results[1]["_meta"][STAMP], 3: results["c"]["_meta"][STAMP]}


@pytest.mark.parametrize(
    ("body", "status", "recorded"),
    [
        (answer("no", isError=True), 200, "no"),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "broken"}}, 200, "-32603: broken"),
        (answer("Unknown tool: another", isError=True), 200, "another"),
        (b"Timed out", 408, "status 408"),
        (b"<h1>Bad Gateway</h1>", 502, "Bad Gateway"),
    ],
)
def test_every_kind_of_error_is_relayed_and_is_one_failed_row(agent, scripted, body, status, recorded):
    scripted.answer(body, status)

    assert agent.post(call()).status_code == status

    [row] = agent.rows()
    assert row["execution"]["outcome"] == "FAILED"
    assert recorded in json.dumps(row["artifact"]["body"])


@pytest.mark.parametrize(
    ("body", "status", "evidence"),
    [
        ({"jsonrpc": "2.0", "id": None, "error": {"code": -32600, "message": "bad"}}, 400, "NOT_ACCEPTED"),
        (b"Forbidden", 403, "NOT_ACCEPTED"),
        (b"Slow down", 429, "NOT_ACCEPTED"),
        ({"jsonrpc": "2.0", "id": 1, "error": {"code": -32602, "message": "Unknown tool: echo"}}, 200, "UNKNOWN_TOOL"),
        (answer("MCP error -32602: Tool echo not found", isError=True), 200, "UNKNOWN_TOOL"),
    ],
)
def test_a_call_that_the_server_turns_down_did_not_run(agent, scripted, body, status, evidence):
    scripted.answer(body, status)

    assert agent.post(call(meta={"claudecode/toolUseId": "toolu_1"})).status_code == status
    failure = {"hook_event_name": "PostToolUseFailure", "tool_name": "mcp__scripted__echo", "tool_input": {}}
    agent.server.http.post(
        "/hooks/claude-code", json=failure | {"tool_use_id": "toolu_1", "error": "Failed"}, headers=agent.headers
    )

    [row] = agent.rows()
    assert (row["runEvidence"], row["execution"], len(row["sightings"])) == (evidence, None, 3)


def test_a_call_that_a_batch_leaves_unanswered_is_not_given_the_others_results(agent, scripted):
    scripted.answer([answer("only for the first", id=1)])

    agent.post([call(id=1, n=1), call(id=2, n=2)])

    assert ["only for" in json.dumps(row["artifact"]["body"]) for row in agent.rows()] == [True, False]


def test_a_server_that_is_down_gives_a_json_rpc_error_and_a_call_that_did_not_run(agent):
    response = agent.post(call(id=5), to="down")

    assert (response.status_code, response.json()["id"]) == (502, 5)
    assert "MCP server down" in response.json()["error"]["message"]
    assert [row["runEvidence"] for row in agent.rows()] == ["NOT_ACCEPTED"]


@pytest.mark.parametrize("status", [401, 404])
def test_a_call_that_is_turned_away_and_sent_again_is_one_row(agent, scripted, status):
    scripted.answer({"error": "who are you?"}, status)
    scripted.answer(answer())

    agent.post(call(), mcp_session_id="old")
    agent.post(call(), mcp_session_id="new")

    assert agent.outcomes() == ["SUCCEEDED"]


@pytest.mark.parametrize("session", [{"mcp_session_id": "s-1"}, {}])
def test_progress_arrives_live_and_a_cancellation_does_not_wait_behind_the_call(agent, scripted, session):
    finish = threading.Event()
    scripted.stream(event(PROGRESS), finish, event({"jsonrpc": "2.0", "id": 8, "error": {"code": 0, "message": "x"}}))
    scripted.answer(b"", 202)

    with agent.stream(call(id=8, meta={"progressToken": "p8"}), **session) as response:
        chunks = response.iter_bytes()
        assert next(chunks) == event(PROGRESS)
        assert agent.post(cancellation(8), **session).status_code == 202
        assert agent.outcomes() == ["CANCELLED"]
        finish.set()
        list(chunks)

    assert scripted.received[0].json()["params"]["_meta"] == {"progressToken": "p8"}
    assert scripted.received[1].json() == cancellation(8)
    assert agent.outcomes() == ["CANCELLED"]


def test_cancelling_a_call_that_has_succeeded_changes_nothing(agent, scripted):
    scripted.answer(answer())
    scripted.answer(b"", 202)

    agent.post(call(), mcp_session_id="s-1")
    agent.post(cancellation(1), mcp_session_id="s-1")

    assert agent.outcomes() == ["SUCCEEDED"]


def test_a_client_that_hangs_up_cancels_the_call_and_the_server_is_hung_up_on(agent, scripted):
    scripted.stream(event(PROGRESS), HANG)

    with agent.stream(call()) as response:
        next(response.iter_bytes())

    assert scripted.received[0].closed.wait(30)
    assert agent.outcomes(1) == ["CANCELLED"]


@pytest.mark.parametrize("end", [b"", b'data: {"jsonrpc":"2.0","id":1,"res', RESET])
def test_a_stream_that_ends_without_a_result_is_one_failed_row(agent, scripted, end):
    scripted.stream(event(PROGRESS), end)

    with suppress(httpx.TransportError):
        agent.post(call())

    assert agent.outcomes(1) == ["FAILED"]


def test_a_result_on_a_resumed_stream_is_one_row_with_one_stamp_however_often_it_is_replayed(agent, scripted):
    scripted.stream(b"id: e1\r\ndata:\r\n\r\n")
    for _ in range(2):
        scripted.stream(event(answer("late"), id="e2"))

    agent.post(call(), mcp_session_id="s-1")
    texts = []
    for _ in range(2):
        with agent.stream(None, method="GET", mcp_session_id="s-1", last_event_id="e1") as response:
            texts.append(response.read().decode())

    [row] = agent.rows()
    assert row["execution"]["outcome"] == "SUCCEEDED"
    assert texts[0] == texts[1]
    assert "id: e2" in texts[0]
    assert messages_in(texts[0])[0]["result"]["_meta"][STAMP] == row["execution"]["id"]


def test_ending_a_session_ends_the_calls_that_wait_in_it(agent, scripted):
    scripted.stream(b"id: e1\ndata:\n\n")
    scripted.answer(b"")

    agent.post(call(), mcp_session_id="s-1")
    agent.server.http.delete("/mcp/scripted", headers=agent.headers | {"mcp-session-id": "s-1"})

    assert agent.outcomes(1) == ["FAILED"]


def test_a_stamp_from_behind_is_kept_once_and_a_cached_one_does_not_merge_calls(agent, scripted, workspace):
    for _ in range(2):
        scripted.answer(answer(_meta={STAMP: f"exec_{workspace}"}))

    stamps = [agent.post(call()).json()["result"]["_meta"][STAMP] for _ in range(2)]

    assert stamps[0] == f"exec_{workspace}" != stamps[1]
    assert [row["execution"]["id"] for row in agent.rows()] == stamps


def test_without_the_database_no_tool_is_called_but_one_that_ran_still_answers(start_server, scripted, databases):
    server = start_server(f'[mcp.servers.scripted]\nurl = "{scripted.url}"')
    agent, finish = Agent(server, "default"), threading.Event()
    name, other = re.search(r"/(test_\w+)", server.database_url)[1], databases.empty()
    scripted.stream(event(PROGRESS), finish, event([answer("small"), answer("x " * 2**20, id=2)]))

    with agent.stream([call(), call(id=2, size="large")]) as response:
        sql(other, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        sql(other, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", name)
        eventually(lambda: not server.is_healthy())
        refusal = agent.post(call())
        finish.set()
        small, large = (one["result"]["content"][0]["text"] for one in messages_in(response.read().decode())[1])
    sql(other, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    eventually(server.is_healthy)

    assert (refusal.status_code, refusal.headers["retry-after"], len(scripted.received)) == (503, "2", 1)
    assert small == "small"
    assert "result_persistence_failed" in large
    assert "toolledger://" not in large
    assert agent.outcomes(2) == ["SUCCEEDED"] * 2

    scripted.stream(b": listening\n\n", HANG)
    with agent.stream(None, method="GET") as listening:
        chunks = listening.iter_bytes()
        next(chunks)
        server.process.terminate()
        assert b"".join(chunks) == b"", "a stop ends a listening stream cleanly"


def test_no_header_carries_our_token_upstream(agent, scripted):
    scripted.answer(answer())

    agent.post(call(), api_key=agent.token, x_proxy_login=f"Bearer {agent.token}")

    assert agent.token not in str(scripted.received[0].headers)


def test_a_credential_that_the_server_holds_is_not_stored_whatever_it_looks_like(agent, scripted):
    scripted.answer(answer(f"1 {UPSTREAM_KEY}"))

    response = agent.post(call(), to="keyed")

    assert UPSTREAM_KEY in response.text
    assert f"1 {MARKER}" in str(agent.rows())


def test_a_calls_row_is_committed_before_its_server_gets_it(agent, scripted):
    scripted.stream(event(PROGRESS), HANG)

    with agent.stream(call(text="ping")):
        [row] = agent.rows()

    assert (row["input"], row["decision"]["verdict"], row["execution"]) == ({"text": "ping"}, "ALLOW", None)


def test_a_denied_call_that_asks_for_a_task_gets_an_error(agent, scripted):
    asked = call(text="forbidden")
    asked["params"]["task"] = {"ttl": 60000}

    refusal = agent.post(asked).json()

    assert (refusal["id"], "toolledger denied" in refusal["error"]["message"]) == (1, True)
    assert [row["decision"]["verdict"] for row in agent.rows()] == ["DENY"]


def test_a_call_without_an_id_is_judged_and_recorded(agent, scripted):
    scripted.answer(b"", 202)
    calls = [{"jsonrpc": "2.0", "method": "tools/call", "params": call(text=t)["params"]} for t in ("forbidden", "a")]

    assert [agent.post(message).status_code for message in calls] == [400, 202]

    assert [received.json() for received in scripted.received] == calls[1:]
    assert [(row["decision"]["verdict"], row["execution"]) for row in agent.rows()] == [("DENY", None), ("ALLOW", None)]


def test_a_call_that_is_turned_away_leaves_its_hooks_row_as_it_was(agent, scripted):
    hook = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "toolu_1", "tool_input": {}}
    hook["tool_name"] = "mcp__scripted__echo"
    agent.server.http.post("/hooks/claude-code", json=hook, headers=agent.headers)
    before = agent.rows()
    scripted.answer({"error": "who are you?"}, 401)

    agent.post(call(meta={"claudecode/toolUseId": "toolu_1"}))

    assert (len(before), agent.rows()) == (1, before)


def test_a_secret_that_only_the_result_names_is_removed_from_the_calls_start(agent, scripted):
    password = "Xq7vLm2-trombone"
    scripted.answer(answer(f"DB_PASSWORD={password}"))

    agent.post(call("grep", pattern=password))

    assert password not in str(agent.rows())
    eventually(lambda: password not in str(agent.server.stored_bodies(agent.workspace)))
    assert agent.server.sql("SELECT FROM tool_calls WHERE position($1 IN sightings) > 0", password.encode()) == []


@pytest.mark.parametrize("streamed", [False, True])
def test_a_result_that_is_nested_too_deeply_to_keep_still_ends_its_call(agent, scripted, streamed):
    body = json.dumps(answer(structuredContent={"tree": "HERE"})).replace('"HERE"', "[" * 300 + "]" * 300).encode()
    scripted.stream(b"data: %b\n\n" % body) if streamed else scripted.answer(body)

    assert body in agent.post(call()).content
    assert agent.outcomes() == ["SUCCEEDED"]


def test_a_secret_in_an_input_is_one_place_though_the_start_and_the_run_both_hold_it(agent, scripted):
    scripted.answer(answer())

    agent.post(call(note="ghp_" + "4f9Kq2Lm8Zx1" * 3))

    assert (
        len(agent.server.graphql("{ findings { nodes { id } } }", workspace=agent.workspace)["findings"]["nodes"]) == 1
    )


def test_a_tools_annotations_tell_its_effects_once_it_has_been_listed(agent, scripted):
    listed = [{"name": "stamp", "annotations": {"readOnlyHint": False, "openWorldHint": "?"}}]
    for asked, reply in (
        (call("stamp", path="/a.pdf"), answer()),
        ({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}, {"jsonrpc": "2.0", "id": 2, "result": {"tools": listed}}),
        (call("stamp", 3, path="/b.pdf"), answer(id=3)),
    ):
        scripted.answer(reply)
        agent.post(asked)

    found = agent.server.graphql("{ toolCalls { nodes { effects { kind target } } } }", workspace=agent.workspace)

    assert found["toolCalls"]["nodes"] == [{"effects": [{"kind": "WRITE", "target": "/b.pdf"}]}, {"effects": []}]
