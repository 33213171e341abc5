import asyncio
import uuid

import pytest

from tests.support.processes import eventually
from tests.support.provider import Provider
from tests.support.server import Server
from tests.upkeep.stored import files_with, tables_with
from tests.upkeep.test_commands import converse, run
from toolledger.cli import local
from toolledger.store import journal


@pytest.fixture(scope="module")
def provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    """With an embedded PostgreSQL of its own."""
    names = ("anthropic", "gemini")
    config = "".join(f'[providers.{name}]\nbase_url = "{provider.url}"\napi_key_env = "KEY"\n' for name in names)
    config += '[[routes]]\nmodel = "gemini-*"\nprovider = "gemini"\n'
    with Server(tmp_path_factory.mktemp("server"), None, config, env={"KEY": "not-a-real-key"}) as server:
        yield server


def hook(server, client, name, session_id, **fields):
    event = {"hook_event_name": name, "session_id": session_id, "timestamp": uuid.uuid4().hex} | fields
    assert server.http.post(f"/hooks/{client}", json=event, headers=server.headers()).is_success


def ask_gemini(server, provider, texts, reply, system="You are Gemini CLI."):
    provider.answer(
        {"candidates": [{"content": {"role": "model", "parts": [{"text": reply}]}, "finishReason": "STOP"}]}
    )
    contents = [{"role": ("user", "model")[n % 2], "parts": [{"text": text}]} for n, text in enumerate(texts)]
    body = {"contents": contents, "systemInstruction": {"parts": [{"text": system}]}}
    body["tools"] = [{"functionDeclarations": [{"name": "ls"}]}]
    headers = server.headers() | {"user-agent": "GeminiCLI/0.30.0"}
    assert server.http.post("/v1beta/models/gemini-2.5-pro:generateContent", json=body, headers=headers).is_success


def ask_claude(server, provider, text, error, **headers):
    provider.answer({"type": "error", "error": {"type": "invalid_request_error", "message": error}}, 400)
    body = {"model": "claude-sonnet-4-5", "max_tokens": 9, "messages": [{"role": "user", "content": text}]}
    body["tools"] = [{"name": "ls", "input_schema": {"type": "object"}}]
    server.http.post("/v1/messages", json=body, headers=server.headers() | headers)


async def forget_requests_sessions(server):
    """As in stores from before sessions were inferred. Plain SQL would leave the later tests a tampered store."""
    async with local.open_store(server.data_dir) as database, database.transaction() as connection:
        await journal.update(connection, "ai_requests", "session_id = NULL", "true")


def is_indexed(server, word):
    return {"search_blocks", "conversation_facts"} <= tables_with(server, word)


def test_a_session_takes_its_requests_that_name_no_session_and_leaves_those_of_one_that_began_alike(server, provider):
    for session, word in (("g1", "dingo"), ("g2", "emu-bird"), ("g3", "ferret")):
        hook(server, "gemini-cli", "BeforeAgent", session, prompt="hi")
        ask_gemini(server, provider, ["hi"], f"Hello, {word}")
        hook(server, "gemini-cli", "BeforeAgent", session, prompt=f"about {word}")
        ask_gemini(server, provider, ["hi", f"Hello, {word}", f"about {word}"], "I see")
        ask_gemini(server, provider, [f"about {word}", "I see", "Sum this up."], word, system="You compress.")
    ask_gemini(server, provider, ["no hook saw this gecko"], "I see")
    asyncio.run(forget_requests_sessions(server))
    eventually(lambda: "search_blocks" in tables_with(server, "gecko"))
    replied = '{ conversations(filter: {search: "hello dingo"}) { nodes { title } } }'
    eventually(lambda: server.graphql(replied)["conversations"]["nodes"] == [{"title": "hi"}])

    assert run(server, "erase", "--session", "g2", "--yes") == "Erased 0 calls, 2 hook events and 3 requests.\n"

    assert tables_with(server, "emu-bird") == set()
    assert len(server.sql("SELECT FROM ai_requests WHERE wire = 'gemini'")) == 7


def test_a_session_takes_its_sub_agents_sessions(server, provider):
    def task(session, child, text):
        call = {"tool": "task", "sessionID": session, "callID": f"call_{session}", "args": {"prompt": text}}
        payload = {"input": call}
        payload["output"] = {"output": text, "metadata": {"sessionId": child}}
        headers = server.headers() | {"x-hook-event": "tool.execute.after"}
        assert server.http.post("/hooks/opencode", json=payload, headers=headers).is_success

    task("ses_parent", "ses_child", "heron")
    task("ses_child", "ses_grandchild", "heron")
    task("ses_grandchild", None, "heron")
    task("ses_other", None, "ibis")
    running = {"x-opencode-session-id": "ses_running", "x-opencode-parent-session-id": "ses_parent"}
    ask_claude(server, provider, "heron", "heron", **running)

    assert run(server, "erase", "--session", "ses_parent", "--yes") == "Erased 3 calls, 3 hook events and 1 request.\n"

    assert tables_with(server, "heron") == set()
    assert "tool_calls" in tables_with(server, "ibis")


@pytest.mark.parametrize("whom", [("--session", "of-dev-4"), ("--user", "dev-4")])
def test_the_hashes_of_a_sessions_secrets_go_with_it(server, whom):
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "of-dev-4", "prompt": f"DB_PASSWORD=x7{uuid.uuid4()}"}
    assert server.http.post("/hooks/claude-code", json=event, headers=server.headers("dev-4")).is_success
    assert "known_secrets" in tables_with(server, "dev-4")

    run(server, "erase", *whom, "--yes")

    assert tables_with(server, "dev-4") == {"tokens"}


@pytest.mark.slow
def test_a_purge_leaves_no_byte_of_what_was_erased_in_the_data_directory(server, provider):
    for user, word in (("dev-2", "jackalope"), ("dev-3", "kookaburra")):
        provider.answer({}), provider.answer({})
        converse(server, user, f"of-{word}"[:6], word)
    eventually(lambda: is_indexed(server, "jackalope"))
    for statement in ("ANALYZE", "SELECT pg_switch_wal()", "CHECKPOINT"):
        server.sql(statement)

    run(server, "erase", "--user", "dev-2", "--yes")
    assert tables_with(server, "jackalope") == set()
    assert {path.split("/")[1] for path in files_with(server.data_dir, "jackalope")} == {"base", "pg_wal"}
    run(server, "purge")

    assert files_with(server.data_dir, "jackalope") == set()
    assert files_with(server.data_dir, "kookaburra")
    hook(server, "claude-code", "UserPromptSubmit", "after", prompt="still recording")
    run(server, "doctor", "--store")


def test_bodies_past_their_age_leave_no_text(server, provider):
    session = {"x-claude-code-session-id": "aged"}
    ask_claude(server, provider, "lemming", "bad value: lemming", **session)
    call = {"tool_name": "Read", "tool_input": {"lemming": "lemming"}, "tool_use_id": "t1"}
    hook(server, "claude-code", "PostToolUse", "aged", tool_response={"lemming": "dev@example.com"}, **call)
    hook(server, "claude-code", "Stop", "aged", last_assistant_message="a lemming")
    eventually(lambda: is_indexed(server, "lemming"))
    assert {"findings", "ai_requests", "tool_calls"} <= tables_with(server, "lemming")

    server.config_file.write_text('[retention]\nmax_body_age = "1s"\n' + server.config_file.read_text())
    server.restart()

    eventually(lambda: not tables_with(server, "lemming"))
    assert len(server.sql("SELECT FROM ai_requests WHERE session_id = 'aged'")) == 1
