import pytest

from tests.api.agents import sighting
from toolledger.api.calls import queries
from toolledger.api.graph import budget
from toolledger.api.graph.context import Context
from toolledger.api.schema import build_schema
from toolledger.common.principal import Principal, Role

STRICT = {"accept": "application/graphql-response+json"}


def test_graphql_is_for_reviewers_and_admins(here):
    def status(headers):
        return here.server.http.post("/graphql", json={"query": "{ __typename }"}, headers=headers).status_code

    assert [status(here.headers(role)) for role in ("admin", "reviewer", "client")] == [200, 200, 403]
    assert status({}) == 401


def test_a_get_runs_queries_and_no_mutations(here):
    query = "query($n: Int) { toolCalls(first: $n) { nodes { id } } }"
    mutation = 'mutation { createToken(user: "dev-1", role: CLIENT) { token } }'

    assert here.get("/graphql", query=query, variables='{"n": 1}').json() == {"data": {"toolCalls": {"nodes": []}}}
    assert here.get("/graphql", "admin", query=mutation).status_code == 405


@pytest.mark.parametrize("query", ["{", "{ noSuchField }", "query($n: Int!) { toolCalls(first: $n) { nodes { id } } }"])
def test_a_query_that_cannot_run_has_no_data_and_a_status_that_fits_the_media_type(here, query):
    plain, strict = (
        here.server.http.post("/graphql", json={"query": query}, headers=here.headers() | accept)
        for accept in ({}, STRICT)
    )

    assert (plain.status_code, strict.status_code) == (200, 400)
    assert list(plain.json()) == list(strict.json()) == ["errors"]
    assert strict.headers["content-type"].startswith(STRICT["accept"])


@pytest.mark.parametrize(
    ("body", "content_type", "status", "cause"),
    [
        (b"{", "application/json", 400, "not valid JSON"),
        (b"[]", "application/json", 400, "Expected `object`"),
        (b'{"query": ""}', "application/json", 400, "empty"),
        (b'{"query": "{a}", "variables": 1}', "application/json", 400, "$.variables"),
        (b'{"query": "{\\ud83d}"}', "application/json", 200, "Syntax Error"),
        (b'{"query": "subscription { artifactsChanged { id } }"}', "application/json", 400, "WebSocket"),
        (b'{"query": "{ __typename }"}', "text/plain", 415, "application/json"),
        (b" " * (4 * 2**20 + 1), "application/json", 413, "4 MiB"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_names_its_cause(here, body, content_type, status, cause):
    response = here.server.http.post("/graphql", content=body, headers=here.headers() | {"content-type": content_type})

    assert response.status_code == status
    assert cause in response.json()["errors"][0]["message"]


def doubling_fragments(count):
    spreads = (
        f"fragment F{n} on ToolCall {{ a: parent {{ ...F{n + 1} }} b: parent {{ ...F{n + 1} }} }}" for n in range(count)
    )
    return f"{{ toolCalls {{ nodes {{ ...F0 }} }} }} {' '.join(spreads)} fragment F{count} on ToolCall {{ id }}"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("{ toolCalls { nodes { " + "parent { " * 14 + "id" + " }" * 17, "deeper than 16"),
        (doubling_fragments(60), "deeper than 16"),
        ("{ a " * 600 + "}" * 600, "nested"),
        ("{ " + "__typename " * 3000 + "}", "2000 tokens"),
        ("{ __typename }" + " " * 50_000, "50,000 characters"),
    ],
    ids=["fields", "fragments", "brackets", "tokens", "length"],
)
def test_a_query_past_a_limit_of_size_is_refused_by_name(here, query, cause):
    assert cause in here.error(query)


async def test_a_query_whose_answer_would_explode_is_stopped_with_one_error(here):
    await here.record(sighting(call_id="outer", overflowed=True), *(sighting(parent_id="outer") for _ in range(150)))

    answer = here.post("{ toolCalls { nodes { parent { children { parent { children { id } } } } } } }").json()

    assert answer["data"] is None
    [error] = answer["errors"]
    assert "costs more than 100,000" in error["message"]
    assert error["extensions"] == {"code": "LIMIT"}


async def test_fragments_that_multiply_plain_fields_are_stopped_too(here):
    await here.record(sighting())
    levels = (
        f"fragment F{n} on ToolCall {{ {' '.join(f'a{k}: artifact {{ call {{ ...F{n + 1} }} }}' for k in range(20))} }}"
        for n in range(6)
    )
    query = f"{{ toolCalls {{ nodes {{ ...F0 }} }} }} {' '.join(levels)} fragment F6 on ToolCall {{ id }}"

    assert "costs more than 100,000" in here.error(query)


async def test_plain_and_looked_up_fields_keep_the_order_of_the_query(here):
    await here.record(sighting(input={"command": "ls"}))

    [call] = here.ask("{ toolCalls { nodes { z: tool input __typename a: execution { outcome } } } }")["toolCalls"][
        "nodes"
    ]

    assert list(call) == ["z", "input", "__typename", "a"]
    assert call["input"] == {"command": "ls"}


async def test_one_body_under_many_names_counts_each_time(here):
    await here.record(sighting(result="word " * 200_000))
    aliases = " ".join(f"b{n}: body" for n in range(70))

    assert "64 MiB" in here.error(f"{{ toolCalls {{ nodes {{ artifact {{ {aliases} }} }} }} }}")


async def run_here(here, query):
    context = Context(here.services, Principal(here.name, "reviewer-1", Role.REVIEWER))
    return await build_schema().execute(query, None, context)


async def test_a_read_that_takes_too_long_is_cancelled(here, monkeypatch):
    monkeypatch.setattr(budget, "MAX_SECONDS", 0.1)

    async with here.services.database.transaction() as blocker:
        await blocker.execute("LOCK TABLE findings")
        result = await run_here(here, "{ findings { nodes { id } } }")

    assert "took more than" in result.errors[0].message


async def test_an_unforeseen_error_is_logged_and_not_shown(here, monkeypatch, caplog):
    monkeypatch.setattr(queries, "page_size", lambda first: {}["an inner detail"])

    result = await run_here(here, '{ toolCalls(filter: {user: "typed-text"}) { nodes { id } } }')

    assert result.errors[0].formatted["message"] == "internal error: see the server's log"
    assert "an inner detail" in caplog.text
    assert "typed-text" not in caplog.text
