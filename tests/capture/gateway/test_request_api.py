import pytest

from tests.api.agents import github_token
from tests.support import streams as s
from tests.support.provider import RESET

SCHEMAS = """toolSchemas { name preparedName offered prepared rewritten changes { rule lossy }
    geminiHits { rule tool pointer } geminiWarnings { rule } }"""
PLAIN = {"type": "object", "properties": {"path": {"type": "string"}}}
CLOSED = {"type": "object", "properties": {"mode": {"type": "string", "const": "fast"}}}
TOOLS = [
    {"name": "read", "description": "Reads.", "input_schema": PLAIN},
    {"name": "run/it", "description": "Runs.", "input_schema": CLOSED},
    {"name": "later", "description": "Waits.", "input_schema": PLAIN, "defer_loading": True},
    {"name": "web_search", "type": "web_search_20250305"},
]


def schemas_of(user):
    return {pair["name"]: pair for pair in user.requests(SCHEMAS)[-1]["toolSchemas"]}


def test_a_translated_request_shows_each_tool_as_offered_and_as_sent(provider, user):
    provider.answer(s.gemini_whole("Hi."))

    user.ask("anthropic", model=s.GEMINI, tools=TOOLS)

    pairs = schemas_of(user)
    sent = provider.received[0].json()["tools"][0]["functionDeclarations"]
    assert [(p["preparedName"], p["prepared"]) for p in pairs.values() if p["preparedName"]] == [
        (d["name"], d["parameters"]) for d in sent
    ]
    assert [pair["rewritten"] for pair in pairs.values()] == [False, True, False, True]
    assert pairs["run/it"]["offered"] == CLOSED
    assert {hit["pointer"] for hit in pairs["run/it"]["geminiHits"]} == {"", "/properties/mode"}
    assert pairs["web_search"]["changes"] == [{"rule": "left-out", "lossy": True}]


def test_tools_that_go_to_their_own_provider_are_neither_rewritten_nor_judged(provider, user):
    provider.answer(s.anthropic_whole("Hi."))

    user.ask("anthropic", tools=TOOLS)

    assert [(p["offered"] == p["prepared"], p["rewritten"], p["geminiHits"]) for p in schemas_of(user).values()] == [
        (True, False, [])
    ] * 4


def test_geminis_own_requests_are_judged_by_the_field_that_holds_the_schema(provider, user):
    declared = [
        {"name": name, "description": "A tool.", name: CLOSED} for name in ("parameters", "parametersJsonSchema")
    ]
    provider.answer(s.gemini_whole("Hi."))

    user.ask("gemini", tools=[{"functionDeclarations": declared}, {"googleSearch": {}}])

    assert {name: bool(pair["geminiHits"]) for name, pair in schemas_of(user).items()} == {
        "parameters": True,
        "parametersJsonSchema": False,
        "googleSearch": False,
    }


def test_tools_that_messages_declare_are_listed_too(provider, user):
    namespace = {
        "type": "namespace",
        "name": "mcp__rig",
        "tools": [{"type": "function", "name": "echo", "parameters": PLAIN}],
    }
    provider.answer(s.responses_whole("Hi."))

    user.ask("responses", tools=[{"type": "web_search"}], input=[{"type": "additional_tools", "tools": [namespace]}])

    assert {name: pair["offered"] for name, pair in schemas_of(user).items()} == {
        "web_search": {"type": "web_search"},
        "mcp__rig.echo": PLAIN,
    }


@pytest.mark.parametrize("provider_name", ["GEMINI", "VERTEX"])
def test_tools_can_be_checked_without_a_request(provider_name, user):
    query = (
        "query($tools: JSON!, $p: GeminiProvider!) { checkGeminiTools(tools: $tools, provider: $p) { tool pointer } }"
    )

    hits = user.graphql(query, tools=TOOLS[:2], p=provider_name)["checkGeminiTools"]

    assert {(hit["tool"], hit["pointer"]) for hit in hits} == {("run/it", ""), ("run/it", "/properties/mode")}


def test_requests_are_filtered_and_found_by_id_in_their_own_workspace_only(provider, user, user_of):
    provider.answer(s.anthropic_whole("Hi."))
    provider.answer({"error": {"message": "no"}}, 400)
    first = user.ask("anthropic", headers={"x-session-id": "s-1"}).headers["x-toolledger-request-id"]
    second = user_of(user.server, "dev-2").ask("chat").headers["x-toolledger-request-id"]
    conversation = user.requests()[0]["conversationId"]

    def found(**conditions):
        query = "query($filter: RequestFilter) { requests(filter: $filter) { edges { node { id } } } }"
        return [edge["node"]["id"] for edge in user.graphql(query, filter=conditions)["requests"]["edges"]]

    assert found() == [second, first]
    assert found(sessionId="s-1") == found(model=s.CLAUDE) == found(conversationId=conversation) == [first]
    assert (
        found(user="dev-2") == found(provider="openai") == found(failedOnly=True) == found(status="FAILED") == [second]
    )
    by_id = "query($id: ID!) { request(id: $id) { model } }"
    assert user.graphql(by_id, id=first) == {"request": {"model": s.CLAUDE}}
    assert user.server.graphql(by_id, {"id": first}, workspace="elsewhere") == {"request": None}


def test_tools_of_one_name_each_have_their_own_hits_and_rewrite(provider, user):
    provider.answer(s.gemini_whole("Hi."))

    user.ask(
        "anthropic", model=s.GEMINI, tools=[{"name": "run", "input_schema": one} for one in (PLAIN, PLAIN, CLOSED)]
    )

    pairs = user.requests(SCHEMAS)[-1]["toolSchemas"]
    assert [list(pair["prepared"]["properties"]) for pair in pairs] == [["path"], ["path"], ["mode"]]
    assert ["/properties/mode" in {hit["pointer"] for hit in pair["geminiHits"]} for pair in pairs] == [
        False,
        False,
        True,
    ]


SPREAD = "{ secrets { nodes { spread { count reachedProvider explanation } } } }"


def test_a_provider_has_had_a_secret_only_once_it_has_answered(provider, user):
    messages = [{"role": "user", "content": f"Use {github_token()}"}]
    provider.stream(RESET, status=None)
    assert user.ask("anthropic", messages=messages).status_code == 502
    [unanswered] = user.graphql(SPREAD)["secrets"]["nodes"]

    provider.answer(s.anthropic_whole("Hi."))
    user.ask("anthropic", messages=messages)

    [answered] = user.graphql(SPREAD)["secrets"]["nodes"]
    assert (answered["spread"]["reachedProvider"], unanswered["spread"]["reachedProvider"]) == (True, False)
    assert "may have had it" in unanswered["spread"]["explanation"]


def test_a_result_that_a_request_carries_is_one_place(provider, user):
    call = {"type": "tool_use", "id": "toolu_1", "name": "Bash", "input": {"command": "env"}}
    result = {"type": "tool_result", "tool_use_id": "toolu_1", "content": github_token()}
    messages = [("user", "Look"), ("assistant", [call]), ("user", [result])]
    provider.answer(s.anthropic_whole("Hi."))

    user.ask("anthropic", messages=[{"role": role, "content": content} for role, content in messages])

    [secret] = user.graphql(SPREAD)["secrets"]["nodes"]
    assert (secret["spread"]["count"], secret["spread"]["reachedProvider"]) == (1, True)
