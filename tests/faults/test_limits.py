"""The limits that refuse, at their real values: just below and just above, with the server's memory watched."""

import itertools
import json
import random
import socket
from contextlib import ExitStack, suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.faults.audit import calls_in
from tests.faults.load import PATIENCE, Upstream, hook, question
from tests.faults.sockets import answer_on, begin_post, memory_of
from tests.mcp.agent import call
from tests.scanning.credentials import Maker
from toolledger.api import mcp as own_server
from toolledger.api.findings.queries import MAX_PASTED_CHARACTERS
from toolledger.api.graph import budget, depth, endpoint, execution, paging
from toolledger.capture.gateway.gateway import MAX_OPEN_REQUESTS
from toolledger.common import jsondoc
from toolledger.laptop.transcripts.entries import MAX_BATCH_ENTRIES
from toolledger.record.followers.search.words import MAX_SEARCH_CHARACTERS
from toolledger.record.ledger import screening
from toolledger.rules.scanning.findings import MAX_SECRETS
from toolledger.server.listening import allow_many_connections
from toolledger.server.process import MAX_SOCKET_MESSAGE_BYTES
from toolledger.server.protocol import MAX_HEAD_BYTES
from toolledger.web.exchange import MAX_BODY_BYTES
from toolledger.wires.request import MAX_MESSAGES

pytestmark = pytest.mark.slow

HOOKS = "/hooks/claude-code"
MEMORY_CAP_MIB = 1024


@pytest.fixture(scope="module")
def server(new_server):
    with Upstream() as upstream, new_server(upstream.config) as server:
        yield server


@pytest.fixture(autouse=True)
def within_the_cap_on_memory(server):
    with memory_of(server) as memory:
        yield
    assert memory.grown_mib < MEMORY_CAP_MIB


@pytest.fixture
def post(server, workspace):
    def post(route, body, role="client"):
        headers = server.headers(role=role, workspace=workspace) | {"content-type": "application/json"}
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        return server.http.post(route, content=content, headers=headers, timeout=PATIENCE)

    return post


@pytest.mark.parametrize(
    ("route", "message", "limit"),
    [
        (HOOKS, hook("hook-1"), MAX_BODY_BYTES),
        ("/v1/messages", question("gateway-1"), MAX_BODY_BYTES),
        ("/mcp/shop", call(id="tap-1"), MAX_BODY_BYTES),
        ("/mcp/toolledger", call("list_tool_calls"), own_server.MAX_REQUEST_BYTES),
        ("/graphql", {"query": "{ __typename }"}, endpoint.MAX_REQUEST_BYTES),
    ],
    ids=["hooks", "gateway", "tap", "own server", "graphql"],
)
def test_a_body(server, post, route, message, limit):
    role = "admin" if route == "/graphql" else "client"

    assert post(route, json.dumps(message).encode().ljust(limit), role).status_code == 200
    with begin_post(server, route, server.headers(role=role), limit + 1) as unsent:
        assert answer_on(unsent).status == 413


def test_a_body_of_undeclared_length(server):
    with begin_post(server, HOOKS, server.headers()) as client:
        client.sendall(b"%x\r\n" % (MAX_BODY_BYTES + 1) + b" " * (MAX_BODY_BYTES + 1))

        assert answer_on(client).status == 413


def test_headers(server):
    start = f"GET /healthz HTTP/1.1\r\nhost: 127.0.0.1:{server.port}\r\ncookie: ".encode()
    for head, status in (
        (start.ljust(MAX_HEAD_BYTES - 4, b"x") + b"\r\n\r\n", 200),
        (start.ljust(MAX_HEAD_BYTES + 1, b"x"), 400),
    ):
        with socket.create_connection(("127.0.0.1", server.port), PATIENCE) as client:
            client.sendall(head)
            assert answer_on(client).status == status


def hook_with(result):
    return json.dumps(hook("hook-1", "@")).encode().replace(b'"@"', result)


@pytest.fixture
def is_read_whole(server, post, workspace):
    """Sends a hook with this result. Its call must have a row either way."""
    numbers = itertools.count()

    def is_read_whole(result):
        call_id = f"hook-{next(numbers)}"
        assert post(HOOKS, hook_with(result).replace(b"hook-1", call_id.encode())).status_code == 200
        return calls_in(server, workspace)[call_id]["artifact_bytes"] > len(result)

    return is_read_whole


def test_nesting(is_read_whole):
    def nested(levels):
        return b"[" * (levels - 1) + b"]" * (levels - 1)

    assert is_read_whole(nested(jsondoc.MAX_DEPTH))
    assert not is_read_whole(nested(jsondoc.MAX_DEPTH + 1))
    assert not is_read_whole(nested(2 * 10**6))


def test_values(is_read_whole):
    def with_values(count):
        return b"[%b0]" % (b"0," * (count - 1 - jsondoc.values_at_most(hook_with(b""))))

    assert is_read_whole(with_values(jsondoc.MAX_VALUES))
    assert not is_read_whole(with_values(jsondoc.MAX_VALUES + 1))


@pytest.mark.parametrize(
    ("route", "cause"),
    [(HOOKS, "no name"), ("/reports", "not a report")]
    + [(route, "more than 5,000,000 values") for route in ("/v1/messages", "/mcp/shop", "/reports/judge", "/imports")],
)
def test_a_whole_body_of_tiny_values(post, route, cause):
    response = post(route, b'{"messages": [%b0]}' % (b'{"":[[]]},' * (MAX_BODY_BYTES // 10 - 10)))

    assert response.status_code == 400
    assert cause in response.text


def test_commas_and_brackets_in_strings_are_no_values():
    value = ["\\", '"' + "[{," * (jsondoc.MAX_VALUES // 2), '\\"', 1]

    assert jsondoc.loads(jsondoc.dumps(value)) == value


def test_a_kept_body(server, post, workspace):
    post(HOOKS, hook("probe", "x"))
    room = screening.MAX_KEPT_BYTES - calls_in(server, workspace)["probe"]["artifact_bytes"] + 1
    for id, size in (("below", room), ("above", room + 1)):
        post(HOOKS, hook(id, ("some text " * 10**6)[:size]))

    calls = calls_in(server, workspace)
    assert len(calls["below"]["body"]) == screening.MAX_KEPT_BYTES
    assert (calls["above"]["body"], calls["above"]["body_missing"]) == (None, "too_large")


def test_different_secrets_however_often_the_first_is_repeated(server, post, workspace):
    make = Maker(random.Random(1))
    keys = ["ghp_" + make.alnum(36) for _ in range(MAX_SECRETS + 1)]
    post(HOOKS, hook("hook-1", {"first": keys[:1] * 500, "all": "\n".join(keys)}))

    query = "query ($key: String!) { lookUpSecret(value: $key) { rule } }"
    found = [server.graphql(query, {"key": key}, workspace=workspace)["lookUpSecret"] for key in keys[-2:]]
    assert list(map(bool, found)) == [True, False]
    assert b"ghp_" not in calls_in(server, workspace)["hook-1"]["body"]


def test_messages_in_a_request(server, post, workspace):
    def with_messages(count):
        request = question("gateway-1")
        request["messages"] += [{"role": ("assistant", "user")[n % 2], "content": f"{n}"} for n in range(count - 1)]
        return post("/v1/messages", request)

    assert "message_stop" in with_messages(MAX_MESSAGES).text
    assert with_messages(MAX_MESSAGES + 1).status_code == 400
    assert calls_in(server, workspace).keys() == {"gateway-1"}


def test_open_gateway_requests(server):
    allow_many_connections()
    headers = server.headers() | {"expect": "100-continue"}
    with ExitStack() as clients:
        waiting = [
            clients.enter_context(begin_post(server, "/v1/messages", headers, 9)) for _ in range(MAX_OPEN_REQUESTS)
        ]

        assert {client.recv(12) for client in waiting} == {b"HTTP/1.1 100"}
        assert answer_on(clients.enter_context(begin_post(server, "/v1/messages", headers, 9))).status == 503


def test_entries_in_an_imported_batch(post):
    entries = [
        json.dumps({"client": "claude-code", "name": "user", "at": 1.7e9, "key": f"k{n}", "hook": hook(f"hook-{n}")})
        for n in range(MAX_BATCH_ENTRIES + 1)
    ]

    assert post("/imports", "\n".join(entries[:-1]).encode()).status_code == 200
    assert post("/imports", "\n".join(entries).encode()).status_code == 413


@pytest.mark.parametrize(
    ("query_of", "limit"),
    [
        (lambda n: "{ __typename }".ljust(n), execution.MAX_QUERY_CHARACTERS),
        (
            lambda n: (
                "{" + "".join(f" f{i}: __typename" for i in range((n - 2) // 3)) + " __typename" * ((n - 2) % 3) + "}"
            ),
            execution.MAX_TOKENS,
        ),
        (lambda n: "{ toolCalls { nodes { " + "parent { " * (n - 3) + "id" + " }" * n, depth.MAX_DEPTH),
        (lambda n: f"{{ toolCalls(first: {n}) {{ nodes {{ id }} }} }}", paging.MAX_PAGE),
        (
            lambda n: f'{{ toolCalls(filter: {{search: "{("ab " * n)[: n - 1]}c"}}) {{ nodes {{ id }} }} }}',
            MAX_SEARCH_CHARACTERS,
        ),
        (lambda n: f'{{ lookUpSecret(value: "{"x" * n}") {{ rule }} }}', MAX_PASTED_CHARACTERS),
    ],
    ids=["characters", "tokens", "levels", "page", "search", "key"],
)
def test_a_query(post, query_of, limit):
    assert post("/graphql", {"query": query_of(limit)}, "admin").json().get("errors") is None
    assert post("/graphql", {"query": query_of(limit + 1)}, "admin").json()["errors"]


def test_an_answers_cost(post):
    rows = 200
    for number in range(rows):
        post(HOOKS, hook(f"hook-{number}"))

    def with_fields(count):
        fields = " ".join(f"f{n}: tool" for n in range(count))
        return post("/graphql", {"query": f"{{ toolCalls(first: {rows}) {{ nodes {{ {fields} }} }} }}"}, "admin").json()

    # Each field of the query is paid for once more, when its answer is planned.
    most = (budget.MAX_COST - budget.STATEMENT_COST - 4 * budget.RESOLVER_COST) // (rows + budget.RESOLVER_COST)
    assert len(with_fields(most)["data"]["toolCalls"]["nodes"]) == rows
    assert "costs more than" in with_fields(most + 1)["errors"][0]["message"]


def test_a_websocket_message(server):
    url, headers = f"ws://127.0.0.1:{server.port}/graphql", server.headers(role="admin")
    with connect(url, subprotocols=["graphql-transport-ws"], additional_headers=headers, proxy=None) as client:
        client.send('{"type": "connection_init"}'.ljust(MAX_SOCKET_MESSAGE_BYTES))
        assert "connection_ack" in client.recv(PATIENCE)

        with suppress(ConnectionClosed):
            client.send('{"type": "ping"}'.ljust(MAX_SOCKET_MESSAGE_BYTES + 1))
        with pytest.raises(ConnectionClosed):
            client.recv(PATIENCE)
