"""A scanner, an upstream server or a client misbehaves, while other agents go on working."""

import json
import random
import select
import socket
import sys
import time
from contextlib import ExitStack, suppress

import httpx
import pytest

from tests.faults import faulty_server
from tests.faults.audit import audit, calls_in
from tests.faults.load import PATIENCE, SECRET, Load, Upstream, hook, question
from tests.faults.sockets import answer_on, begin_post, memory_of
from tests.mcp.agent import call
from tests.support.processes import eventually
from tests.support.provider import HANG, RESET

pytestmark = pytest.mark.slow

ROUTES = {"gateway": ("/v1/messages", question), "tap": ("/mcp/shop", lambda id: call(id=id, command=id))}
FLOOD_MIB = 200
_COMMENT = b":" + b"." * (2**20 - 3) + b"\n\n"
MISBEHAVIOURS = {
    "hangs": lambda chunks: [chunks[0], HANG],
    "resets": lambda chunks: [chunks[0], chunks[1][:40], RESET],
    "babbles": lambda _: [random.Random(1).randbytes(5000), b"\n\ndata: \xff{[\0 " + SECRET.encode() + b"\n\n"],
    "rambles": lambda chunks: [chunks[0], b"data: ", *[b"." * 2**20] * 70, HANG],
    "floods": lambda chunks: [chunks[0], *[_COMMENT] * FLOOD_MIB, *chunks[1:]],
}


@pytest.fixture(scope="module")
def upstream():
    with Upstream() as upstream:
        upstream.script = lambda id, chunks: MISBEHAVIOURS.get(id.partition("-")[2], list)(chunks)
        yield upstream


@pytest.fixture(scope="module")
def server(new_server, upstream):
    with new_server(upstream.config, program=faulty_server.program(patience_seconds=8)) as server:
        yield server


def begin(server, headers, kind, how):
    route, message = ROUTES[kind]
    body = json.dumps(message(f"{kind}-{how}")).encode()
    client = begin_post(server, route, headers, len(body))
    client.sendall(body)
    return client


def endings(server, workspace, count):
    statement = """SELECT status FROM ai_requests WHERE workspace = $1
                   UNION ALL SELECT outcome FROM tool_calls WHERE workspace = $1 AND source = 'proxy'"""
    eventually(lambda: len(server.sql(statement, workspace)) >= count)
    return sorted(ending for (ending,) in server.sql(statement, workspace))


def test_what_a_scanner_throws_at_is_relayed_and_counted_but_not_kept(server, workspace):
    headers, text = server.headers(workspace=workspace), f"explode {SECRET}"
    prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": text}
    with Load(server) as load:
        for payload in (hook("hook-1", text), hook("hook-2") | {"tool_input": {text: 1}, "tool_name": text}, prompt):
            assert server.http.post("/hooks/claude-code", json=payload, headers=headers).status_code == 200
        streamed = server.http.post("/v1/messages", json=question("gateway-explode"), headers=headers)
        tapped = server.http.post("/mcp/shop", json=call(id="tap-explode", command="tap-explode"), headers=headers)
        load.goes_on()

    assert "message_stop" in streamed.text
    assert SECRET in tapped.text
    kept = "SELECT input_digest IS NOT NULL, body_missing FROM tool_calls WHERE workspace = $1 ORDER BY id"
    rows = [tuple(row) for row in server.sql(kept, workspace)]
    assert rows == [(True, "scan_failed"), (False, "scan_failed"), (False, None), (False, "scan_failed")]
    assert endings(server, workspace, 2) == ["completed", "succeeded"]
    [(verdict,)] = server.sql("SELECT verdict FROM tool_calls WHERE workspace = $1 AND source = 'proxy'", workspace)
    assert verdict == "warn"
    audit(server, load, at_once=True)


def test_ids_stay_apart_when_the_scanner_throws_at_a_name_beside_them(server, workspace):
    for id in ("hook-1", "hook-2"):
        payload = hook(id) | {"tool_name": "explode"}
        server.http.post("/hooks/claude-code", json=payload, headers=server.headers(workspace=workspace))

    assert calls_in(server, workspace).keys() == {"hook-1", "hook-2"}


def test_an_upstream_that_hangs_resets_or_sends_garbage_harms_only_its_own_call(server, workspace):
    headers = server.headers(workspace=workspace)
    with Load(server) as load, ExitStack() as waiting:
        for kind in [*ROUTES] * 50:
            answer_on(waiting.enter_context(begin(server, headers, kind, "hangs"))).close()
        for kind, (route, message) in ROUTES.items():
            for how in ("resets", "babbles", "rambles"):
                with suppress(httpx.RemoteProtocolError):
                    server.http.post(route, json=message(f"{kind}-{how}"), headers=headers)
        load.goes_on()
        assert endings(server, workspace, 6) == ["failed"] * 3 + ["interrupted"] * 2 + ["unknown"]

    ended = endings(server, workspace, 106)
    assert (len(ended), ended.count("cancelled"), ended.count("interrupted")) == (106, 50, 52)
    audit(server, load, at_once=True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux gives up on a peer that reads nothing")
def test_a_client_that_stops_reading_holds_the_upstream_back_and_is_hung_up_on(server, workspace):
    with Load(server) as load, memory_of(server) as memory, ExitStack() as clients:
        for kind in ROUTES:
            clients.enter_context(begin(server, server.headers(workspace=workspace), kind, "floods"))

        assert endings(server, workspace, 2) == ["cancelled", "interrupted"]
        load.goes_on()

    assert memory.grown_mib < FLOOD_MIB / 2
    audit(server, load, at_once=True)


def test_a_body_that_is_cut_stalls_or_trickles_records_nothing_and_a_slow_one_is_taken(server, workspace):
    headers = server.headers(workspace=workspace)
    body = json.dumps(hook("hook-slow")).encode()
    with Load(server) as load, ExitStack() as clients:

        def half_sent(route, length):
            client = clients.enter_context(begin_post(server, route, headers, length))
            client.sendall(body[:100])
            return client

        routes = ("/hooks/claude-code", "/v1/messages", "/mcp/shop", "/reports", "/spool", "/imports")
        for route in routes:
            half_sent(route, len(body)).close()
        slow = half_sent(routes[0], len(body))
        for start in range(100, len(body), 10):
            time.sleep(0.02)
            slow.sendall(body[start : start + 10])
        stalled, trickling = [half_sent(route, len(body)) for route in routes], half_sent(routes[0], 10**6)
        headless = [clients.enter_context(socket.create_connection(("127.0.0.1", server.port), PATIENCE)) for _ in "ab"]
        headless[0].sendall(b"POST /hooks/claude-code HTTP/1.1\r\nhost")
        while not select.select([trickling], [], [], 0.1)[0]:
            trickling.sendall(b" ")

        assert [answer_on(client).status for client in (slow, trickling, *stalled)] == [200] + [408] * 7
        assert [client.recv(1) for client in headless] == [b"", b""]
        load.goes_on()

    assert calls_in(server, workspace).keys() == {"hook-slow"}
    audit(server, load, at_once=True)
