"""A secret that one report made known is removed from the rest of its conversation, on any node."""

import secrets

import pytest

from tests.support.hooks import report
from tests.support.processes import eventually
from tests.support.provider import Provider
from tests.support.streams import request_to
from toolledger.rules.scanning import MARKER


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def nodes(new_server, databases, provider):
    url = databases.migrated()
    config = f'[providers.anthropic]\nbase_url = "{provider.url}"\napi_key_env = "MOCK_KEY"\n'
    with (
        new_server(config, database_url=url, env={"MOCK_KEY": "mock"}) as first,
        new_server(database_url=url) as second,
    ):
        yield first, second


@pytest.fixture
def password():
    return f"Meadow-{secrets.token_hex(4)}7"


def holds(server, workspace, text):
    excerpts = server.sql("SELECT call::text FROM tool_calls AS call WHERE workspace = $1", workspace)
    return text in str([server.stored_bodies(workspace), [row[0] for row in excerpts]])


@pytest.mark.slow
def test_later_calls_lose_it_on_another_node(nodes, workspace, password):
    first, second = nodes
    report(second, "before", workspace=workspace)

    report(first, "read", workspace=workspace, tool_response=f"DB_PASSWORD={password}\n")
    report(second, "grep", workspace=workspace, tool_input={"command": f"grep {password} ."}, tool_response=password)
    report(second, "child", workspace=workspace, session_id="a sub-agent's", tool_response=f"I used {password}")

    assert not holds(first, workspace, password)
    assert len(first.sql("SELECT DISTINCT fingerprint FROM findings WHERE workspace = $1", workspace)) == 1


def test_another_users_calls_keep_their_text(nodes, workspace, password):
    report(nodes[0], "read", workspace=workspace, tool_response=f"DB_PASSWORD={password}\n")
    report(nodes[0], "guess", user="dev-2", workspace=workspace, tool_response=password)

    assert holds(nodes[0], workspace, password)


def test_an_edits_input_loses_what_its_result_names(nodes, workspace, password):
    server, edit = nodes[0], {"tool_name": "Edit", "tool_input": {"old_string": "x", "new_string": password}}
    report(server, "edit", "PreToolUse", workspace=workspace, **edit)

    patch = {"structuredPatch": [{"lines": ["-DB_PASSWORD=x", f"+DB_PASSWORD={password}"]}], "newString": password}
    report(server, "edit", workspace=workspace, tool_response=patch, **edit)

    [call] = server.graphql("{ toolCalls { nodes { input } } }", workspace=workspace)["toolCalls"]["nodes"]
    assert call["input"]["new_string"] == MARKER
    eventually(lambda: not holds(server, workspace, password))


def test_earlier_calls_of_the_conversation_lose_it_too(nodes, workspace, password):
    report(nodes[0], "generate", workspace=workspace, tool_response=f"{password}\n")
    assert holds(nodes[0], workspace, password)

    report(nodes[0], "use", workspace=workspace, tool_input={"command": f"mysql -p{password}"})

    eventually(lambda: not holds(nodes[0], workspace, password))


def test_a_request_loses_what_a_hook_or_another_of_its_messages_named(nodes, provider, workspace, password):
    first, second = nodes
    other = password[::-1]
    report(second, "read", workspace=workspace, tool_response=f"DB_PASSWORD={password}\n")
    path, body = request_to("anthropic")
    said = [f"Try {password} or {other}", "Which is which?", f"ADMIN_PASSWORD={other}"]
    body["messages"] = [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(said)]

    provider.answer({"type": "message", "role": "assistant", "content": [{"type": "text", "text": other}]})

    first.http.post(path, json=body, headers=first.headers(workspace=workspace)).raise_for_status()

    assert holds(first, workspace, f"Try {MARKER} or {MARKER}")
    assert not holds(first, workspace, password)
    assert not holds(first, workspace, other)
