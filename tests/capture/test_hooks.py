import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from toolledger.common import jsondoc
from toolledger.config.added_servers import added_server_file

CALLS = """{ toolCalls(first: 100) { edges { node {
    state tool toolUseId sessionId input execution { outcome }
    artifact { type body provenance { decision { verdict policy } } findings { scanner pointer } } } } } }"""
CONFIG = """
[governance.tool_blocklist]
mode = "deny"
inputs = ['^rm -rf /$']
"""


@pytest.fixture(scope="module")
def server(new_server):
    with new_server(CONFIG) as server:
        yield server


@pytest.fixture
def post(server, workspace):
    headers = server.headers(workspace=workspace)

    def post(body, client="claude-code", **extra_headers):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        return server.http.post(f"/hooks/{client}", content=content, headers=headers | extra_headers)

    return post


@pytest.fixture
def calls(server, workspace):
    def calls():
        headers = server.headers("admin-1", "admin", workspace)
        answer = jsondoc.loads(server.http.post("/graphql", json={"query": CALLS}, headers=headers).content)
        return [edge["node"] for edge in reversed(answer["data"]["toolCalls"]["edges"])]

    return calls


def after(id="toolu_1", response="done", **fields):
    tool = {"tool_name": "Bash", "tool_input": {"command": "ls"}, "tool_use_id": id, "tool_response": response}
    return {"hook_event_name": "PostToolUse", "session_id": "s1"} | tool | fields


def before(command):
    return after(hook_event_name="PreToolUse", tool_input={"command": command})


def test_a_result_is_readable_as_soon_as_it_is_acknowledged(post, calls):
    assert post(before("ls")).json() == post(after()).json() == {}

    [call] = calls()
    assert (call["state"], call["toolUseId"], call["input"]) == ("UNATTESTED", "toolu_1", {"command": "ls"})
    assert call["artifact"]["provenance"]["decision"] == {"verdict": "ALLOW", "policy": None}


def test_a_denied_call_is_answered_in_the_clients_form_and_recorded(post, calls):
    answer = post(before("rm -rf /"))

    assert answer.status_code == 200
    assert answer.json()["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert [call["state"] for call in calls()] == ["INTENDED"]


def test_a_repeated_delivery_changes_nothing(post, calls, server, workspace):
    for _ in range(3):
        post(after())

    assert len(calls()) == 1
    [event] = server.sql("SELECT tool_use_id, call_id FROM plugin_usage_events WHERE workspace = $1", workspace)
    assert event["tool_use_id"] == "toolu_1"
    assert event["call_id"]


def test_a_nonce_tells_identical_reports_without_ids_apart(post, calls):
    report = {"hook_event_name": "AfterTool", "session_id": "s1", "tool_name": "ls", "tool_input": {}}

    for nonce in ("one", "two", "one"):
        post(report | {"tool_response": {"llmContent": "a.txt"}}, "gemini-cli", **{"x-toolledger-delivery": nonce})

    assert len(calls()) == 2


@pytest.mark.parametrize(("odd", "read"), [(b"NaN", "NaN"), (b'"caf\xe9"', "caf\ufffd"), (b'"a\tb"', "a\tb")])
def test_a_payload_that_is_not_quite_json_keeps_its_call(post, server, workspace, odd, read):
    assert post(json.dumps(after(tool_input={"n": 7})).encode().replace(b'"n": 7', b'"n": ' + odd)).status_code == 200

    listed = server.graphql("{ toolCalls { nodes { input } } }", workspace=workspace)
    assert listed["toolCalls"]["nodes"] == [{"input": {"n": read}}]


def test_an_unknown_event_is_accepted(post, calls):
    assert post({"hook_event_name": "SomethingNew", "session_id": "s1"}).json() == {}
    assert calls() == []


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{not json", 400, "not valid JSON"),
        (b"", 400, "not valid JSON"),
        (b"\xff\xfe", 400, "not valid JSON"),
        (b"[]", 400, "object"),
        (after(tool_name=7), 400, "tool_name"),
        (b"[" * 300 + b"]" * 300, 400, "nested deeper than 200"),
        (b"[" * 100_000, 400, "nested deeper than 200"),
        (b" " * (64 * 2**20 + 1), 413, "64 MiB"),
    ],
    ids=["malformed", "empty", "binary", "a list", "wrong type", "deep", "very deep", "too large"],
)
def test_bad_input_is_refused_with_its_cause_and_harms_no_other_report(post, calls, body, status, cause):
    with ThreadPoolExecutor(3) as pool:
        first, bad, last = pool.map(post, [after("first"), body, after("last")])

    assert (first.status_code, bad.status_code, last.status_code) == (200, status, 200)
    assert cause in bad.json()["error"]
    assert len(calls()) == 2


def test_the_route_needs_a_known_client_and_a_token_that_may_record(server, post, workspace):
    reviewer = server.headers(role="reviewer", workspace=workspace)

    assert server.http.post("/hooks/claude-code", json=after()).status_code == 401
    assert server.http.post("/hooks/claude-code", json=after(), headers=reviewer).status_code == 403
    assert post(after(), "no-such-client").status_code == 404


def test_what_postgresql_cannot_hold_is_kept_in_bodies_and_shown_escaped_in_names(post, calls):
    odd = b'{"k\\u0000":"a\\u0000b \\ud83d","doc":"\\\\u0000","n":[%b,0.12345678901234567890123]}' % (b"7" * 5000)
    long_id = "".join(f"{n}-" for n in range(20_000))
    report = after(long_id, "ODD", tool_name="mcp__db__a\0b\ud83d", tool_input="ODD", session_id=long_id)

    assert post(json.dumps(report).encode().replace(b'"ODD"', odd)).status_code == 200

    [call] = calls()
    assert (call["tool"], call["toolUseId"], call["sessionId"]) == ("a\\u0000b\\ud83d", long_id, long_id)
    assert call["input"] == call["artifact"]["body"]["structured_content"] == jsondoc.loads(odd)


def test_a_secret_in_a_prompt_is_found_and_not_kept(post, server, workspace):
    secret = "AKIA" + "Q7ZP3XK2M5RWTB6D"

    post({"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": f"use {secret}, please"})

    [body] = server.sql("SELECT body FROM artifact_payloads WHERE workspace = $1", workspace)
    [finding] = server.sql("SELECT subject, fingerprint FROM findings WHERE workspace = $1", workspace)
    assert json.loads(body["body"]) == "use [REDACTED_BY_GOVERNANCE], please"
    assert finding["subject"] == "prompt"
    assert finding["fingerprint"]


def test_a_tools_name_is_split_at_a_server_that_connect_added(server, post, calls):
    added = added_server_file(server.data_dir, "team__wiki")
    added.parent.mkdir(exist_ok=True)
    added.write_text("http://127.0.0.1:9/wiki")

    post(after(tool_name="mcp__team__wiki__search"))

    assert [call["tool"] for call in calls()] == ["search"]


PAST_A_LIMIT = {
    "deep": b'{"a":' * 205 + b'"PAYLOAD"' + b"}" * 205,
    "very deep": b"[" * 100_000 + b'"PAYLOAD"' + b"]" * 100_000,
    "many values": b"[" + b"0," * jsondoc.MAX_VALUES + b'"PAYLOAD"]',
    "a huge exponent": b'[1e9999999999999999999999,"PAYLOAD"]',
}


def holding(report, part, payload=b"hunter2"):
    return json.dumps(report).encode().replace(b'"PART"', part.replace(b"PAYLOAD", payload))


@pytest.mark.parametrize("part", PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_a_result_past_a_limit_loses_only_its_body(post, calls, part):
    post(before("ls"))

    assert post(holding(after(response="PART"), part)).json() == {}

    [call] = calls()
    assert (call["input"], call["execution"]) == ({"command": "ls"}, {"outcome": "SUCCEEDED"})
    assert (call["artifact"]["body"], call["artifact"]["provenance"]["decision"]["verdict"]) == (None, "ALLOW")


@pytest.mark.parametrize("part", PAST_A_LIMIT.values(), ids=PAST_A_LIMIT)
def test_an_input_past_a_limit_is_still_judged(post, calls, part):
    def answer(id, command, payload):
        start = after(id, hook_event_name="PreToolUse", tool_input={"command": command, "more": "PART"})
        return post(holding(start, part, payload)).raise_for_status().text

    assert "deny" in answer("beside", "rm -rf /", b"fine")
    assert "deny" in answer("within", "ls", b"rm -rf /")
    assert answer("harmless", "ls", b"fine") == "{}"
    assert [(call["toolUseId"], call["input"]) for call in calls()] == [
        (id, None) for id in ("beside", "within", "harmless")
    ]


CURSOR = {"cursor_version": "3.12.29", "conversation_id": "s1", "tool_name": "Shell", "tool_use_id": "a"}
VS_CODE = {"timestamp": "2027-01-04T10:00:00Z", "session_id": "s1", "tool_name": "run_in_terminal"}
COPILOT_CLI = {"timestamp": 1799056800000, "sessionId": "s1", "toolName": "bash"}
EXITED = {"resultType": "success", "textResultForLlm": "no\n<shellId: 0 completed with exit code 3>"}


@pytest.mark.parametrize(
    ("client", "start", "end", "outcome", "deny"),
    [
        (
            "cursor",
            CURSOR | {"hook_event_name": "preToolUse"},
            {"hook_event_name": "postToolUse", "tool_output": '{"output":"no","exitCode":3}'},
            "FAILED",
            "permission",
        ),
        (
            "copilot",
            VS_CODE | {"hook_event_name": "PreToolUse", "tool_use_id": "a__vscode-1"},
            {"hook_event_name": "PostToolUse", "tool_response": "no"},
            "UNKNOWN",
            "permissionDecision",
        ),
        ("copilot", COPILOT_CLI, {"toolResult": EXITED}, "FAILED", "permissionDecision"),
    ],
    ids=["Cursor", "VS Code", "Copilot CLI"],
)
def test_an_editor_that_runs_claude_codes_hooks_is_judged_and_filed_under_its_own_name(
    post, calls, server, workspace, client, start, end, outcome, deny
):
    def asking(command):
        input = {"command": command}
        return start | ({"toolArgs": json.dumps(input)} if "toolName" in start else {"tool_input": input})

    assert post(asking("ls")).json() == post(asking("ls") | end).json() == {}
    answer = post(asking("rm -rf /") | {"tool_use_id": "b"}).json()

    assert answer[deny] == answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert [(call["sessionId"], call["input"], call["execution"]) for call in calls()] == [
        ("s1", {"command": "ls"}, {"outcome": outcome}),
        ("s1", {"command": "rm -rf /"}, None),
    ]
    clients = server.sql("SELECT DISTINCT client FROM plugin_usage_events WHERE workspace = $1", workspace)
    assert [row["client"] for row in clients] == [client]
