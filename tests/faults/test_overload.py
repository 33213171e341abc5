"""More arrives than a process can hold."""

import json
import select
from contextlib import ExitStack

import pytest

from tests.faults import faulty_server
from tests.faults.audit import audit, calls_in
from tests.faults.load import Load, Upstream, hook
from tests.faults.sockets import answer_on, begin_post, memory_of
from tests.support import streams
from tests.support.processes import eventually
from tests.support.provider import Provider
from toolledger.web.memory import LARGE_BYTES, LARGE_POOL_BYTES, ORDINARY_POOL_BYTES

pytestmark = pytest.mark.slow

UPLOAD_BYTES = 60 * 2**20
UPLOADS = 100
ROUTES = ("/hooks/claude-code", "/v1/messages", "/mcp/shop", "/reports", "/spool", "/imports")


@pytest.fixture(scope="module")
def server(new_server):
    """It waits for bodies that are held back for as long as a slow machine needs."""
    with Upstream() as upstream, new_server(upstream.config, program=faulty_server.program(600)) as server:
        yield server


def offer(server, clients, headers, route, size):
    """The server says whether it has room before any of the body is sent. Returns the socket if it has."""
    client = clients.enter_context(begin_post(server, route, headers | {"expect": "100-continue"}, size))
    answer = client.recv(4096)
    if answer.startswith(b"HTTP/1.1 100"):
        return client
    assert answer.startswith(b"HTTP/1.1 503"), answer
    assert b"retry-after: " in answer
    return None


def test_of_many_large_uploads_as_many_as_fit_are_recorded_and_the_rest_are_turned_away(server):
    headers, text = server.headers(), "a line of a very long log\n" * (UPLOAD_BYTES // 27)
    payload = json.dumps(hook("hook-##", text)).encode()
    with Load(server) as load, memory_of(server) as memory, ExitStack() as clients:
        offered = [offer(server, clients, headers, ROUTES[0], len(payload)) for _ in range(UPLOADS)]
        taken = [client for client in offered if client]
        assert len(taken) == LARGE_POOL_BYTES // len(payload) + 1
        assert [offer(server, clients, headers, route, len(payload)) for route in ROUTES] == [None] * len(ROUTES)

        with begin_post(server, ROUTES[0], headers) as undeclared:
            while not select.select([undeclared], [], [], 0)[0]:
                undeclared.sendall(b"100000\r\n" + b" " * 2**20 + b"\r\n")
            assert answer_on(undeclared).status == 503
        load.goes_on()

        for number, client in enumerate(taken):
            client.sendall(payload.replace(b"##", b"%02d" % number))
        load.goes_on()
        assert [answer_on(client).status for client in taken] == [200] * len(taken)
        assert offer(server, clients, headers, ROUTES[0], len(payload))

    assert load.refusals == {}
    assert memory.grown_mib < 3 * LARGE_POOL_BYTES >> 20
    assert len(calls_in(server, "default")) == len(taken)
    audit(server, load, at_once=True)


def test_responses_that_are_held_share_the_room_with_requests(new_server):
    answer = json.dumps(streams.anthropic_whole("Hi.")).encode().ljust(2 * LARGE_BYTES)
    config = '[providers.anthropic]\nbase_url = "{}"\napi_key_env = "MOCK_KEY"\n'.format
    with Provider() as provider, new_server(config(provider.url)) as server, ExitStack() as clients:
        headers = server.headers()
        provider.answer(answer)
        provider.answer(answer)
        while offer(server, clients, headers, ROUTES[0], UPLOAD_BYTES):
            pass

        def ask():
            return server.http.post("/v1/messages", json=streams.anthropic_history(), headers=headers)

        refused = ask()
        clients.close()
        eventually(lambda: offer(server, clients, headers, ROUTES[0], UPLOAD_BYTES))

        assert (refused.status_code, "retry-after" in refused.headers) == (503, True)
        assert ask().content == answer


def test_one_users_ordinary_requests_are_bounded_and_leave_room_for_anothers_verdicts(server):
    headers = server.headers()
    with Load(server) as load:
        with ExitStack() as clients:
            for _ in range(ORDINARY_POOL_BYTES // LARGE_BYTES):
                eventually(lambda: offer(server, clients, headers, ROUTES[0], LARGE_BYTES))

            assert [offer(server, clients, headers, route, 100) for route in ROUTES] == [None] * len(ROUTES)
            taken = [route for route in ROUTES if offer(server, clients, load.headers, route, 100)]
            assert taken == ["/hooks/claude-code", "/mcp/shop", "/reports"]
        load.goes_on()

    audit(server, load, at_once=True)
