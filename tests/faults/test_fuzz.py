"""Damaged input on every route: it is taken or refused with a cause, and whatever was taken can be read again.

`FUZZ_ROUNDS=5000 pytest tests/faults/test_fuzz.py` searches for longer, and `FUZZ_SEED` elsewhere.
"""

import json
import os
import random
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import httpx
import pytest
from graphql import build_client_schema, get_introspection_query, get_named_type, is_input_object_type, is_leaf_type
from nacl.bindings import crypto_box_seal

from tests.faults.audit import assert_sound
from tests.faults.load import config_for, hook
from tests.faults.mutations import ODD_TEXTS, ODD_VALUES, damaged, damaged_stream, garbled, mutated
from tests.mcp.agent import answer, call, event
from tests.support import streams
from tests.support.provider import Provider

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "150"))
CAPTURED = [
    (path.parent.name, line)
    for path in sorted((Path(__file__).parents[1] / "data" / "captures").glob("*/*.jsonl"))
    for line in map(json.loads, path.read_text().splitlines())
    if line["vantage"] == "hook"
]
ASKED = ("call_1", "Bash", '{"command": "ls", "timeout": 5}')
TOOLS = [{"name": "Bash", "input_schema": {"type": "object", "properties": {"a": {"anyOf": [{"enum": ["x", 1]}]}}}}]
META = {"progressToken": "p", "claudecode/toolUseId": "t", "traceparent": "00-1-2-01"}
RESULT = answer(
    structuredContent={"artifact_type": "table", "columns": ["a"], "rows": [[1]], "title": "t"},
    isError=False,
    _meta={"toolledger/execution_id": "exec_1"},
)


class Scripted(Provider):
    def answer_to(self, _received):
        content_type, body = self.next_answer
        return 200, {"content-type": content_type}, [body]


@pytest.fixture(scope="module")
def upstream():
    with Scripted() as upstream:
        yield upstream


@pytest.fixture(scope="module")
def server(new_server, upstream):
    with new_server(config_for(upstream) + '[[routes]]\nmodel = "gemini-*"\nprovider = "gemini"\n') as server:
        yield server


@pytest.fixture
def rng():
    return random.Random(os.environ.get("FUZZ_SEED", "1"))


@pytest.fixture
def send(server):
    """Also fails the test if the server has logged an error, as some are never seen by a client."""
    logged, faults = len(server.log), []

    def send(route, body=None, headers=None, role="client"):
        headers = server.headers(role=role) | {"content-type": "application/json"} | (headers or {})
        with suppress(httpx.RemoteProtocolError):  # the gateway cuts a stream that it cannot translate
            response = server.http.request("GET" if body is None else "POST", route, content=body, headers=headers)
            if response.status_code == 500 or "retry-after" in response.headers:
                faults.append((route, body))
            return response

    yield send
    assert "Traceback" not in server.log[logged:], server.log[logged:][:20_000]
    assert faults == []


def test_hook_payloads(send, rng):
    for _ in range(2 * ROUNDS):
        client, captured = rng.choice(CAPTURED)
        named = {key: value for key, value in captured.get("headers", {}).items() if key == "x-hook-event"}
        send(f"/hooks/{client}", damaged(captured["body"], rng), named)


@pytest.mark.parametrize("wire", [*streams.STREAMS, "translated"])
def test_a_wires_requests_and_responses(send, upstream, rng, wire):
    asked_on, answered_on = ("anthropic", "gemini") if wire == "translated" else (wire, wire)
    for _ in range(ROUNDS):
        is_stream, damages_request = rng.random() < 0.5, rng.random() < 0.4
        route, request = streams.request_to(asked_on, (ASKED, "a.txt"), stream=is_stream)
        request |= {"tools": TOOLS, "system": "Be brief.", "metadata": {"user_id": '{"session_id": "s"}'}}
        request |= {"model": streams.GEMINI} if wire == "translated" else {}
        if is_stream:
            frames = streams.STREAMS[answered_on]("On it.", ASKED)
            reply = b"".join(frames) if damages_request else damaged_stream(frames, rng)
        else:
            whole = streams.WHOLES[answered_on]("On it.", ASKED)
            reply = json.dumps(whole).encode() if damages_request else damaged(whole, rng)
        upstream.next_answer = "text/event-stream" if is_stream else "application/json", reply
        send(route, damaged(request, rng) if damages_request else json.dumps(request).encode())


def test_json_rpc_from_both_sides(send, upstream, rng):
    progress = {"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progressToken": "p", "progress": 1}}
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1, "reason": "no"}}
    hello = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"clientInfo": {"name": "pi"}}}
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {}}
    failure = {"jsonrpc": "2.0", "id": 1, "error": {"code": -32000, "message": "no", "data": {}}}
    task = {"jsonrpc": "2.0", "id": 1, "result": {"task": {"taskId": "t", "status": "working", "ttl": 5}}}
    tools = {"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "echo", "outputSchema": {"type": "object"}}]}}
    own = call("tool_artifact_read", uri="toolledger://tool-artifacts/art_" + "0" * 64, offset=0, limit=10)
    search = call("list_tool_calls", user="x", since="2027-01-01T00:00Z", cursor="f" * 32, limit=1)
    for _ in range(ROUNDS):
        request = rng.choice([call(meta=META, text="x")] * 4 + [[call(), call(id=2), cancel], cancel, hello, listing])
        reply = rng.choice([RESULT] * 3 + [failure, task, tools, [RESULT, answer(id=2)]])
        upstream.next_answer = rng.choice(
            [
                ("application/json", damaged(reply, rng)),
                ("text/event-stream", damaged_stream([event(progress), event(reply)], rng)),
            ]
        )
        session = {"mcp-session-id": "s"} if rng.random() < 0.5 else {}
        send("/mcp/shop", rng.choice([damaged(request, rng), json.dumps(request).encode()]), session)
        accept = {"accept": "application/json, text/event-stream"}
        send("/mcp/toolledger", damaged(rng.choice([own, own, search, hello, listing]), rng), accept, "reviewer")


def test_reports_spooled_envelopes_and_imported_entries(send, rng):
    key = bytes.fromhex(send("/spool").json()["public_key"])
    for number in range(ROUNDS):
        ids = dict.fromkeys(["id", "call_id", "session_id", "parent_id", "trace_id", "ticket", "client"], f"r{number}")
        proposed = {"server": "shop", "tool": "echo", "arguments": {"a": 1}, "size": 1, "budget": 2000} | ids
        ending = {"call": proposed, "execution_id": f"r{number}", "outcome": "succeeded", "at": 1.0, "duration_ms": 1.5}
        ending |= {"result": RESULT["result"], "is_answer": True, "size": 1, "output_schema": {}}
        report = {"vantage": "in_process", "ending": ending, "age": 0.5}
        send("/reports/judge", damaged({"vantage": "proxy", "call": proposed}, rng))
        send("/reports", damaged(report, rng))

        route, body = rng.choice([("/reports", report), ("/hooks/claude-code", hook(f"hook-{number}"))])
        head = {"route": route, "event": None, "at": time.time(), "nonce": f"n{number}"}
        sealed = crypto_box_seal(damaged(head, rng) + b"\n" + json.dumps(body).encode(), key)
        send("/spool", sealed if number % 10 else garbled(sealed, rng))

        entry = {"client": "claude-code", "name": "user", "at": 1.7e9, "key": f"k{number}", "hook": hook(f"i{number}")}
        entry |= {"outcome": "failed", "duration_ms": 1.0, "execution_id": "e", "item_id": "i", "parent_id": "p"}
        send("/imports", damaged(entry, rng))


def odd_argument(kind, rng):
    kind = get_named_type(kind)
    if not rng.randrange(20):
        return rng.choice(ODD_VALUES)
    if is_input_object_type(kind):
        names = rng.sample(sorted(kind.fields), 2)
        return {name: odd_argument(kind.fields[name].type, rng) for name in names}
    id = rng.choice(["0" * 32, "f" * 32, "{" + "7" * 32 + "}", "-" + "1" * 31])
    cursors = [id, f"{rng.choice(ODD_TEXTS)}-{id}", f"{rng.choice(ODD_TEXTS)}_{id}", f"{id}.{rng.choice(ODD_TEXTS)}"]
    moments = ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "1970-01-01T00:00:00Z", "2027-03-10T00:00Z"]
    choices = {
        "Int": [0, 1, -1, 2**31 - 1],
        "Boolean": [True, False],
        "DateTime": moments,
        "JSON": [mutated(TOOLS, rng)],
    }.get(kind.name) or sorted(getattr(kind, "values", ()))
    return rng.choice(choices or [*cursors, *cursors, f"{2**63 - 1}_{id}", "../UTC", "Etc", *ODD_TEXTS])


def test_cursors_ids_and_every_other_argument_of_a_query(server, send, rng):
    fields = build_client_schema(server.graphql(get_introspection_query())).query_type.fields
    for _ in range(3 * ROUNDS):
        name, field = rng.choice(sorted(item for item in fields.items() if item[1].args))
        given = {key: one.type for key, one in field.args.items() if str(one.type)[-1] == "!" or rng.random() < 0.5}
        values = {key: odd_argument(kind, rng) for key, kind in given.items()}
        declared, passed = (" ".join(f"${key}: {kind}" for key, kind in given.items()), [f"{k}: ${k}" for k in given])
        selection = "" if is_leaf_type(get_named_type(field.type)) else "{ __typename }"
        query = f"query ({declared}) {{ {name}({' '.join(passed)}) {selection} }}" if given else "{ __typename }"
        request = {"query": query, "variables": values}
        send("/graphql", json.dumps(request).encode() if rng.randrange(10) else damaged(request, rng), role="admin")


def test_ids_and_numbers_in_addresses(send, rng):
    read = "/api/workspaces/default/tool-artifacts/art_"
    addresses = [f"{read}@", f"{read}{'0' * 64}?offset=@&limit=@", "/api/workspaces/@/tool-artifacts/@", "/admin/@"]
    addresses += ["/api/export/@", "/api/export/tool-calls?format=@&filter=@", "/auth/link?code=@", "/mcp/@"]
    addresses += ["/hooks/@", "/graphql?query=@&variables=@", "/admin/assets/@", "/auth/@?next=@&state=@", "/@"]
    for _ in range(ROUNDS):
        first, *rest = rng.choice(addresses).split("@")
        route = first + "".join(quote(rng.choice(ODD_TEXTS), "", errors="surrogatepass") + part for part in rest)
        send(route, role=rng.choice(["admin", "client"]))


def test_all_that_was_taken_can_be_read_and_the_store_is_sound(server, send):
    lists = {
        "toolCalls": "tool input sightings { kind } artifact { body title previewUrl findings { pointer } }",
        "requests": "model prompt requestBody { body } responseBody { body } toolSchemas { name }",
        "conversations": "title steps { nodes { text } } spans { nodes { name } }",
    }
    for name, selection in lists.items():
        query = f"""query ($after: String) {{ {name}(first: 10, after: $after) {{
            nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }} }} }}"""
        page = {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            found = server.graphql(query, {"after": page["endCursor"]})[name]
            page = found["pageInfo"]
            for preview in filter(None, ((node.get("artifact") or {}).get("previewUrl") for node in found["nodes"])):
                assert send(preview, role="admin").status_code == 200

    assert_sound(server)
