import json
import secrets
from importlib import import_module

from tests.api import walk
from tests.api.agents import Workspace, github_token, sighting, table_result
from tests.support.processes import eventually
from tests.support.search import indexed_calls
from tests.support.streams import request_to
from toolledger.api.export.lists import exported_lists
from toolledger.api.schema import build_schema
from toolledger.common.sightings import Decision, Kind, Vantage, Verdict
from toolledger.server.app import FEATURES, App

PRIVATE = "zebrafish"


async def fill(workspace, word, key):
    """Two workspaces that are filled so share their users, sessions, call ids, agent ids and one secret."""
    text, denial = f"{word} {key}", Decision(Verdict.DENY, "tool_blocklist", word)
    workspace.hook("UserPromptSubmit", prompt=f"/{word}:skill {text}")
    workspace.hook(tool_use_id="c0", tool_name=word, tool_input={"command": text}, tool_response={"stdout": text})
    workspace.hook(user=word, session_id=word)
    await workspace.record(
        sighting(word, text, text, call_id="c1", overflowed=True, spawned_agent_id="agent-1"),
        sighting(
            word,
            text,
            table_result([{"note": text}]),
            server=word,
            vantage=Vantage.PROXY,
            parent_id="c1",
            retained=True,
        ),
        sighting(word, text, kind=Kind.START, agent_id="agent-1", decision=denial),
    )
    path, body = request_to("anthropic")
    body |= {"messages": [{"role": "user", "content": text}], "tools": [{"name": word, "input_schema": {}}]}
    headers = workspace.headers("client", "dev-1") | {"x-claude-code-session-id": "session-1"}
    workspace.server.http.post(path, json=body, headers=headers)
    eventually(lambda: indexed_calls(workspace.server, workspace.name) == 5)
    eventually(lambda: workspace.ask("{ reviewCount { count } }")["reviewCount"]["count"])


def numbers(value, name=""):
    if isinstance(value, dict | list):
        members = value.items() if isinstance(value, dict) else ((name, item) for item in value)
        return {number for key, member in members for number in numbers(member, key)}
    return {(name, value)} if type(value) in (int, float) and value else set()


def ids_and_hashes(workspace, schema):
    clues = {"id": ["none"], "text": [""]}
    roots = {
        name: field for name, field in schema.query_type.fields.items() if {} in walk.argument_sets(field.args, clues)
    }
    text = "".join(workspace.post(walk.operation("query", *root), "admin").text for root in roots.items())
    return {*walk.UUID.findall(text), *walk.HASH.findall(text)}


async def test_nothing_crosses_workspaces_on_any_route_or_field(here):
    twin, empty = (Workspace(here.server, here.services, f"{here.name}-{name}") for name in ("twin", "empty"))
    schema, key = walk.read_schema(here), github_token()
    app = App(here.services, [import_module(name).feature(here.services) for name in FEATURES])
    vague = {"id": ["none"], "text": [PRIVATE]}

    def counts_of_nothing():
        return {number for _, _, data in walk.ask_graphql(empty, schema, "query", vague) for number in numbers(data)}

    counts = counts_of_nothing()
    await fill(twin, "minnow", key)
    shared = ids_and_hashes(twin, schema)
    await fill(here, PRIVATE, key)
    private = ids_and_hashes(here, schema) - shared | {PRIVATE}
    calls = here.calls("id parentId conversationId artifact { digest uri }", tool=PRIVATE, source="PROXY")
    [(call_id, parent_id, conversation_id, artifact)] = [call.values() for call in calls]
    lists = "{ requests { nodes { id } } tokens(first: 1) { nodes { id } } reviewItems { nodes { id } } }"
    owned = here.post(lists, "admin").json()["data"]
    clues = {
        "id": [call_id, parent_id, conversation_id, *(page["nodes"][0]["id"] for page in owned.values())],
        "text": [PRIVATE],
        "user": ["dev-1", PRIVATE],
        "sessionId": ["session-1", PRIVATE],
        "toolUseId": ["c1"],
        "digest": [artifact["digest"]],
        "artifact_uri": [artifact["uri"]],
        "value": [key],
        "fingerprint": [here.services.scanner.fingerprint(key)],
        "workspace": [here.name, twin.name],
        "list": list(exported_lists(build_schema())),
    }

    def told(workspace, kinds):
        """The fields, routes and tools whose answers hold something private that the question did not."""
        answers = [*walk.ask_routes(workspace, app, clues)]
        answers += (answer for kind in kinds for answer in walk.ask_graphql(workspace, schema, kind, clues))
        for name, field in schema.subscription_type.fields.items():
            with workspace.subscribe(walk.operation("subscription", name, field), filter=None) as (_, receive):
                receive()
                newcomer = f"dev-{secrets.token_hex(4)}"  # whose unjudged call is news
                here.hook(user=newcomer, tool_name=f"mcp__{PRIVATE}__live", tool_response="{}")
                twin.hook(user=newcomer, tool_name="mcp__minnow__live", tool_response="{}")
                answers.append((name, {}, receive()))
        # Last, as these calls are themselves recorded, with the clues that they were given.
        answers += walk.ask_mcp_tools(workspace, clues)
        found = {name: set() for name, *_ in answers}
        for name, asked, answer in answers:
            text, question = json.dumps(answer), json.dumps(clues if name in mcp_tools else asked)
            found[name] |= {part for part in private if part in text and part not in question}
        return {name for name in found if found[name]}

    mcp_tools = {
        name for name, *_ in walk.ask_mcp_tools(Workspace(here.server, here.services, f"{here.name}-mcp"), vague)
    }
    assert counts_of_nothing() == counts
    assert told(twin, ["query"]) == set()
    for _, asked, data in walk.ask_graphql(twin, schema, "mutation", clues):
        assert not any(part in json.dumps(data) for part in private if part not in json.dumps(asked))
    assert here.server.sql("SELECT id FROM tokens WHERE workspace = $1 AND revoked_at IS NOT NULL", here.name) == []
    twin = empty  # the mutations have revoked the twin's own tokens
    # The same walk by the owner shows that it would have noticed.
    assert told(here, ["query"]) >= {
        *("toolCalls", "toolCall", "artifacts", "artifact", "requests", "request", "findings", "secrets", "secret"),
        *("reviewItems", "reviewItem", "alertEvents", "alertEventsRaised"),
        *("lookUpSecret", "ledgerChanges", "tokens", "auditEvents", "toolCallsChanged", "artifactsChanged"),
        *(
            "/api/artifacts/{id}/preview",
            f"/api/workspaces/{here.name}/tool-artifacts/{{id}}",
            "/api/export/tool-calls",
        ),
    }
