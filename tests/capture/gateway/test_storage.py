"""Requests share their conversation's messages, and every reference is counted."""

import io
import json
import random
import string
import threading
from collections import Counter
from pathlib import Path
from uuid import UUID

import httpx
import pytest

from tests.support import streams as s
from tests.support.postgres import run, sql
from tests.support.processes import eventually
from toolledger.common import jsondoc
from toolledger.record.ledger.changes import Changes
from toolledger.record.ledger.request_reading import dialogue_of, reply_of
from toolledger.record.ledger.request_removal import delete_requests, drop_request_bodies
from toolledger.store.bodies import read_bodies
from toolledger.store.database import Database
from toolledger.store.tables.requests import BODY_COLUMNS, RequestRow, digests_in

RNG = random.Random(5)
WORDS = ["".join(RNG.choices(string.ascii_lowercase, k=RNG.randint(2, 9))) for _ in range(5000)]
DISK = """SELECT sum(pg_total_relation_size(oid))::bigint FROM pg_class
          WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace
            AND relname !~ 'search|facts|review|alert|devices|derivations|definitions'"""


def prose(size):
    return " ".join(RNG.choices(WORDS, k=size // 5))[:size]


def source_code():
    files = sorted(Path(json.__file__).parents[1].glob("[a-f]*.py"))
    return io.StringIO("".join(file.read_text() for file in files))


def agent_turns(count, size=200):
    return [((f"toolu_{n}", "read", json.dumps({"path": f"src/{n}.py"})), prose(size)) for n in range(count)]


def marked(turns, **more):
    """As agents send it: with a cache marker on the last message only."""
    body = s.anthropic_history(*turns) | more
    if turns:
        body["messages"][-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
    return body


def send(user, provider, body, *calls):
    provider.stream(*s.anthropic_stream("On it.", *calls))
    answer = user.post("/v1/messages", body | {"stream": True})
    assert answer.content.endswith(b'"message_stop"}\n\n')
    return len(provider.received[-1].body) + len(answer.content)


def bodies_of(user):
    return [request["requestBody"]["body"] for request in user.requests("requestBody { body }")]


def with_store(user, work):
    async def change():
        async with Database(user.server.database_url) as database, database.transaction() as connection:
            changes = Changes()
            result = await work(connection, changes)
            await changes.write(connection)
            return result

    return run(change())


def request_ids(user):
    return [UUID(request["id"]) for request in user.requests("id")]


def assert_counts_are_true(user):
    def rows(table):
        return user.server.sql(f"SELECT * FROM {table} WHERE workspace = $1", user.workspace)

    held = Counter(digest for node in rows("ai_request_nodes") for digest in digests_in(node["messages"]))
    for row in rows("ai_requests"):
        held.update([*filter(None, map(row.get, BODY_COLUMNS)), *digests_in(row["turn"])])
    assert {row["digest"]: (row["ref_count"], row["pins"]) for row in rows("artifact_payloads")} == {
        digest: (count, 0) for digest, count in held.items()
    }


def test_sixty_turns_take_under_a_twentieth_of_their_wire_bytes_on_disk(start_server, provider, user_of):
    """With calls, artifacts and indexes; without what background jobs derive, and rows that a vacuum frees."""
    server = start_server(f'[providers.anthropic]\nbase_url = "{provider.url}"\n', env={"ANTHROPIC_API_KEY": "unused"})
    user, text = user_of(server), source_code()
    turns = [(call, text.read(5000)) for call, _ in agent_turns(60)]
    constant = {
        "system": text.read(15_000),
        "tools": [{"name": f"t{n}", "description": text.read(2000)} for n in range(25)],
    }

    def on_disk():
        server.sql("VACUUM FULL")
        return server.sql(DISK)[0][0]

    send(user, provider, marked(agent_turns(1)), ("first", "read", "{}"))  # each table and index takes its first page
    before = on_disk()

    wire_bytes = sum(send(user, provider, marked(turns[:n], **constant), turns[n][0]) for n in range(60))

    assert on_disk() - before < wire_bytes / 20


def test_each_request_adds_only_what_is_new_and_is_rebuilt_with_its_markers(provider, user):
    turns = agent_turns(8)
    sent = [marked(turns[:count], stream=True) for count in (0, 1, 2, 3, 3, 5, 8)]

    for body in sent:
        send(user, provider, body)

    nodes = user.server.sql("SELECT messages FROM ai_request_nodes WHERE workspace = $1", user.workspace)
    assert sum(len(digests_in(node["messages"])) for node in nodes) == len(sent[-1]["messages"]) - 1
    assert bodies_of(user) == sent
    assert_counts_are_true(user)


def test_removing_requests_frees_exactly_what_no_other_holds(provider, user):
    turns = agent_turns(4)
    sent = [marked(turns[:count], stream=True, system="Be brief.", tools=[{"name": "read"}]) for count in range(5)]
    for body in sent:
        send(user, provider, body)
    ids = request_ids(user)

    with_store(
        user, lambda connection, changes: delete_requests(connection, changes, user.workspace, ids[:2] + ids[4:])
    )
    assert bodies_of(user) == sent[2:4]
    assert_counts_are_true(user)

    with_store(user, lambda db, changes: drop_request_bodies(db, changes, user.workspace, ids))
    assert user.requests("requestBody { missing }") == [{"requestBody": {"missing": "EXPIRED"}}] * 2
    assert user.server.sql("SELECT 1 FROM artifact_payloads WHERE workspace = $1", user.workspace) == []


def test_a_conversation_that_another_process_erased_is_stored_anew(provider, user):
    turns = agent_turns(1, 300_000) + agent_turns(4)
    for count in range(5):
        send(user, provider, marked(turns[:count]))
    ids = request_ids(user)
    with_store(user, lambda connection, changes: delete_requests(connection, changes, user.workspace, ids))

    send(user, provider, marked(turns))

    assert bodies_of(user) == [marked(turns, stream=True)]
    assert_counts_are_true(user)


def test_a_requests_newest_turn_reads_the_same_on_any_wire(provider, user):
    call = ("c1", "read", '{"path":"a"}')
    for wire, whole in s.WHOLES.items():
        provider.answer(whole("Next.", call))
        user.ask(wire, (call, "the file"))

    async def turns(connection, _):
        rows = [
            RequestRow(**row)
            for row in await connection.fetch("SELECT * FROM ai_requests WHERE workspace = $1", user.workspace)
        ]
        digests = [digest for row in rows for digest in (*digests_in(row.turn), row.response_digest)]
        bodies = await read_bodies(connection, user.workspace, digests)
        return [
            (dialogue_of(row, digests_in(row.turn), bodies), reply_of(row, bodies[row.response_digest])) for row in rows
        ]

    read = with_store(user, turns)

    assert [asked[0].results[0].content["content"] for asked, _ in read] == [[{"type": "text", "text": "the file"}]] * 4
    assert [(answered[0].text, answered[-1].calls[0].input) for _, answered in read] == [("Next.", {"path": "a"})] * 4


def test_a_stored_response_that_is_nested_too_deep_reads_as_no_reply():
    input = b'{"a":' * jsondoc.MAX_DEPTH + b"1" + b"}" * jsondoc.MAX_DEPTH

    assert reply_of(RequestRow(wire="anthropic"), b'{"content":[{"type":"tool_use","input":%s}]}' % input) == ()


def test_with_the_database_away_no_provider_is_called_and_no_stream_is_acknowledged(
    start_server, provider, user_of, database_url
):
    server = start_server(f'[providers.anthropic]\nbase_url = "{provider.url}"\n', env={"ANTHROPIC_API_KEY": "unused"})
    user, name, more = user_of(server), server.sql("SELECT current_database()")[0][0], threading.Event()
    *frames, last = s.anthropic_stream("On it.", ("c1", "read", "{}"))
    provider.stream(*frames, more, last)
    received = []

    with user.open("anthropic") as response:
        sql(database_url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        sql(database_url, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = $1", name)
        eventually(lambda: not server.is_healthy())
        more.set()
        with pytest.raises(httpx.RemoteProtocolError):
            received.extend(response.iter_raw())
    refusal = user.ask("anthropic")
    sql(database_url, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")

    assert b"".join(received).removeprefix(b"".join(frames)).startswith(b"event: error\n")
    assert (refusal.status_code, refusal.headers["retry-after"], refusal.json()["type"]) == (503, "2", "error")
    assert len(provider.received) == 1
    eventually(server.is_healthy)
    assert eventually(lambda: user.requests("toolCallCount")) == [{"toolCallCount": 1}]
