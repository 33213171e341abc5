"""Pointers, and the ways to read what they point to."""

import hashlib
import json
from base64 import b64decode, b64encode

import httpx
import pytest

from tests.mcp.agent import STAMP, Agent, answer, call, event, messages_in, uri_in
from tests.support.shop import order
from toolledger.common.locations import SOCKET_NAME, socket_directory

pytestmark = pytest.mark.slow

MIB = 2**20


async def test_four_readers_give_the_same_bytes_of_a_12_mb_table_whose_digest_is_the_id(agent, shop):
    async with agent.client("shop") as client:
        result = await client.call_tool("orders", {"count": 90_000})
    pointer = result.structured_content
    uri = pointer["uri"]

    over_http = agent.read(uri)
    with (
        socket_directory(agent.server.data_dir) as directory,
        httpx.Client(
            transport=httpx.HTTPTransport(uds=str(directory / SOCKET_NAME)), base_url="http://localhost"
        ) as uds,
    ):
        over_socket = agent.read(uri, uds)
    printed = agent.server.cli("artifact", "read", uri, "--all", "--workspace", agent.workspace, encoding="utf-8")
    pages = []
    async with agent.client("toolledger") as client:
        while not pages or not pages[-1]["eof"]:
            asked = {"artifact_uri": uri, "offset": pages[-1]["next_offset"] if pages else 0, "limit": 65536}
            pages.append((await client.call_tool("tool_artifact_read", asked)).structured_content)

    assert not result.is_error
    assert len(result.model_dump_json().encode()) < 8000
    assert (pointer["truncated"], pointer["row_count"], pointer["bytes"]) == (True, 90_000, len(over_http))
    assert len(over_http) > 12_000_000
    assert uri.endswith(hashlib.sha256(over_http).hexdigest())
    assert over_socket == printed.stdout.encode() == over_http
    assert b"".join(b64decode(page["data_base64"]) for page in pages) == over_http
    assert "".join(page["text"] for page in pages).encode() == over_http
    assert json.loads(over_http)["items"] == [order(number) for number in range(90_000)]


def test_the_whole_result_is_a_child_in_the_same_session_and_the_parent_holds_the_pointer(agent, scripted):
    key = "ghp_" + hashlib.sha256(b"a key").hexdigest()[:36]
    scripted.answer(answer(f"token {key} " + "word " * 1000))
    meta = {"callId": "call_1", "sessionId": "session-1", "itemId": "fc_1"}

    response = agent.post(call("export", meta=meta), to="tight")

    parent, child = sorted(agent.rows(), key=lambda row: bool(row["parentId"]))
    text = response.json()["result"]["content"][0]["text"]
    assert text.startswith(f"uri: {child['artifact']['uri']}")
    assert f"{agent.server.url}/admin/@{agent.workspace}/artifacts/{child['id']}" in text
    assert key not in response.text + agent.read(uri_in(text)).decode()
    assert child["input"] == {"server": "tight", "tool": "export", "overflowed_from": parent["execution"]["id"]}
    assert (child["parentId"], child["sessionId"], child["artifact"]["retained"]) == (parent["id"], "session-1", True)
    assert uri_in(json.dumps(parent["artifact"]["body"])) == uri_in(text)
    assert response.json()["result"]["_meta"][STAMP] == parent["execution"]["id"]


@pytest.mark.parametrize(
    ("tool", "size", "overflows"), [("echo", 2000, False), ("echo", 2001, True), ("roomy", 9000, False)]
)
def test_a_budget_is_the_tools_or_else_the_servers_and_exactly_that_much_passes(agent, scripted, tool, size, overflows):
    envelope = len(json.dumps(answer("")["result"], separators=(",", ":")))
    scripted.answer(answer("x" * (size - envelope)))

    assert ("toolledger://" in agent.post(call(tool), to="tight").text) is overflows


@pytest.mark.parametrize("words", [1, 1000])
def test_media_is_relayed_untouched_and_does_not_count(agent, scripted, words):
    image = {"type": "image", "mimeType": "image/png", "data": b64encode(bytes(range(256)) * 12_000).decode()}
    scripted.answer(answer(content=[{"type": "text", "text": "word " * words}, image]))

    text, relayed = agent.post(call(), to="tight").json()["result"]["content"]

    assert relayed == image
    assert ("toolledger://" in text["text"]) is (words > 1)


def test_a_result_above_max_bytes_is_a_failure_that_keeps_leading_rows_and_promises_nothing(agent, scripted):
    table = {"x-artifact-type": "table", "columns": [], "items": [{"n": n, "pad": "é " * 500} for n in range(21_000)]}
    scripted.answer(json.dumps(answer(structuredContent=table), ensure_ascii=False).encode())

    response = agent.post(call())

    assert len(response.content) < 8000
    assert response.json()["result"]["isError"]
    assert all(words in response.text for words in ("result_persistence_failed", "did run", "21000", "max_bytes"))
    assert "toolledger://" not in response.text
    [row] = agent.rows()
    assert (row["execution"]["outcome"], row["artifact"]["bodyMissing"]) == ("SUCCEEDED", "TOO_LARGE")


@pytest.mark.parametrize("streamed", [False, True])
def test_a_result_past_the_request_limit_is_a_failure_and_one_row(agent, scripted, streamed):
    huge = answer("x" * 65 * MIB)
    scripted.stream(event(huge)) if streamed else scripted.answer(huge)

    response = agent.post(call())

    result = (messages_in(response.text)[0] if streamed else response.json())["result"]
    assert len(response.content) < 8000
    assert "result_persistence_failed" in result["content"][0]["text"]
    assert [row["execution"]["id"] for row in agent.rows()] == [result["_meta"][STAMP]]


def test_the_command_writes_one_page_or_its_envelope_and_names_what_is_wrong(agent, scripted):
    scripted.answer(answer("word " * 1000))
    uri = uri_in(agent.post(call(), to="tight").text)

    def read(*arguments):
        return agent.server.cli("artifact", "read", *arguments, "--url", agent.server.url, "--token", agent.token)

    page = json.loads(read(uri, "--offset", 3, "--limit", 40, "-o", "json").stdout)
    missing = read("art_" + "0" * 64)

    assert b64decode(page["data_base64"]) == agent.read(uri)[3:43]
    assert (page["next_offset"], page["eof"]) == (43, False)
    assert (missing.returncode, missing.stdout, missing.stderr) == (1, "", "Error: no such artifact (404)\n")


def own_tool(agent, tool, **arguments):
    return agent.post(call(tool, **arguments), to="toolledger").json()["result"]


def test_the_readers_default_page_fits_every_client_and_leaves_no_copy_in_the_ledger(agent, scripted):
    scripted.answer(answer("東京 " * 20_000))
    uri = uri_in(agent.post(call(), to="tight").text)

    result = own_tool(agent, "tool_artifact_read", artifact_uri=uri)

    for shown in (result["content"], result["structuredContent"]):
        assert "東京 東京" in (text := json.dumps(shown, ensure_ascii=False))
        assert len(text.encode()) < 20_000
    row = agent.rows()[-1]
    assert (row["server"], row["tool"], row["execution"]["source"]) == (
        "toolledger",
        "tool_artifact_read",
        "IN_PROCESS",
    )
    assert row["execution"]["id"] == result["_meta"][STAMP]
    assert "東京" not in str(row)


def test_our_server_shows_each_token_only_what_it_may_read(agent, scripted):
    scripted.answer(answer("walrus " * 1000))
    scripted.answer(answer("narwhal"))
    uri = uri_in(agent.post(call("large"), to="tight").text)
    agent.post(call("small"))
    colleague, reviewer = (Agent(agent.server, agent.workspace, "dev-2", role) for role in ("client", "reviewer"))
    outsider = Agent(agent.server, f"{agent.workspace}-2", role="admin")

    def tools(who, tool, **arguments):
        return [item["tool"] for item in own_tool(who, tool, **arguments)["structuredContent"]["items"]]

    assert tools(agent, "list_tool_calls") == tools(agent, "search_tool_calls", query="walrus") == ["large"]
    assert own_tool(agent, "list_artifacts")["structuredContent"]["items"][0]["uri"] == uri
    assert tools(reviewer, "list_artifacts") == ["small", "large", "large"]
    assert tools(reviewer, "search_tool_calls", query="narwhal") == ["small"]
    assert own_tool(colleague, "list_tool_calls", user="dev-1")["isError"]
    for stranger in (colleague, outsider):
        assert tools(stranger, "list_tool_calls") == []
        assert "no such artifact" in str(own_tool(stranger, "tool_artifact_read", artifact_uri=uri))


@pytest.mark.parametrize("era", ["legacy", "auto"])
async def test_our_server_gives_the_official_client_typed_tables_a_page_at_a_time(agent, scripted, era):
    for number in range(3):
        scripted.answer(answer())
        agent.post(call(f"tool-{number}"))

    async with Agent(agent.server, agent.workspace, role="reviewer").client("toolledger", mode=era) as client:
        listed = await client.list_tools()
        first = (await client.call_tool("list_tool_calls", {"limit": 2, "since": "2020-01-01"})).structured_content
        second = (await client.call_tool("list_tool_calls", {"cursor": first["next_cursor"]})).structured_content
        refused = await client.call_tool("tool_artifact_read", {"artifact_uri": "art_" + "0" * 64, "limit": 65537})

    assert listed.tools[0].input_schema["required"] == ["artifact_uri"]
    assert [item["tool"] for item in first["items"] + second["items"]] == ["tool-2", "tool-1", "tool-0"]
    assert second["next_cursor"] is None
    assert (refused.is_error, "limit" in refused.content[0].text) == (True, True)
    assert [row["artifact"]["type"] for row in agent.rows()[3:]] == ["table", "table", "tool_result"]
