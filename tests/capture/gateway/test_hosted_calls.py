"""Calls that a provider runs, approves or makes from a script, and calls that only the gateway sees."""

from tests.support import streams as s

GO = {"role": "user", "content": "go"}
ASKED = {"type": "mcp_approval_request", "id": "mcpr_1", "name": "drop", "server_label": "db", "arguments": "{}"}


def exchange(user, provider, path, body, answer, headers=None):
    provider.answer(answer)
    assert user.post(path, body, headers).status_code == 200


def respond(user, provider, history, output):
    exchange(user, provider, "/v1/responses", {"input": [GO, *history]}, s.responses_whole("", items=output))


def calls(user, fields):
    return user.graphql(f"{{ toolCalls {{ nodes {{ {fields} }} }} }}")["toolCalls"]["nodes"][::-1]


def test_a_programs_calls_name_it_as_their_parent_also_from_a_later_response(user, provider):
    program = {"type": "program", "id": "p", "call_id": "outer", "code": "await tools.f()"}
    inner = {"type": "function_call", "name": "f", "arguments": "{}", "caller": {"caller_id": "outer"}}
    first = [program, inner | {"call_id": "one"}]
    answered = [*first, {"type": "function_call_output", "call_id": "one", "output": "ok"}]

    respond(user, provider, [], first)
    respond(user, provider, answered, [inner | {"call_id": "two"}])

    rows = {row["toolUseId"]: row for row in calls(user, "id toolUseId parentId")}
    assert [rows[id]["parentId"] for id in ("outer", "one", "two")] == [None, *[rows["outer"]["id"]] * 2]


def test_an_approved_call_is_one_call_with_the_outcome_of_its_run(user, provider):
    approval = {"type": "mcp_approval_response", "approval_request_id": "mcpr_1", "approve": True}
    ran = ASKED | {"type": "mcp_call", "id": "mcp_1", "approval_request_id": "mcpr_1", "error": "no such table"}

    respond(user, provider, [], [ASKED])
    respond(user, provider, [ASKED, approval], [ran])
    respond(user, provider, [ASKED, approval, ran, GO], [])

    assert calls(user, "server tool failed") == [{"server": "db", "tool": "drop", "failed": True}]


def test_a_call_that_was_refused_approval_did_not_run(user, provider):
    refusal = {"type": "mcp_approval_response", "approval_request_id": "mcpr_1", "approve": False}

    respond(user, provider, [], [ASKED])
    respond(user, provider, [ASKED, refusal], [])

    assert calls(user, "tool ran runEvidence") == [{"tool": "drop", "ran": "NO", "runEvidence": "DENIED_BY_CLIENT"}]


def test_a_hosted_call_without_a_result_has_its_status_as_the_outcome(user, provider):
    searches = [{"type": "web_search_call", "id": status, "status": status} for status in ("completed", "failed")]

    respond(user, provider, [], searches)

    rows = {row["toolUseId"]: row["failed"] for row in calls(user, "toolUseId failed")}
    assert rows == {"completed": False, "failed": True}


def test_calls_that_no_hook_reports_are_in_the_session_of_their_prompt(user, provider):
    user.post("/hooks/gemini-cli", {"hook_event_name": "BeforeAgent", "session_id": "s-1", "prompt": "Look\naround"})
    contents = [{"role": "user", "parts": [{"text": "Look\naround"}]}]
    for name in ("first", "second"):
        part = {"functionCall": {"name": name, "args": {}}}
        body = {"contents": contents, "tools": [{"functionDeclarations": [{"name": "f"}]}]}
        answer, client = s.gemini_event(part, finish="STOP"), {"user-agent": "GeminiCLI/0.72.0"}
        exchange(user, provider, "/v1beta/models/gemini-3-flash-preview:generateContent", body, answer, client)
        refused = {"functionResponse": {"name": name, "response": {"error": "not found"}}}
        contents += [{"role": "model", "parts": [part]}, {"role": "user", "parts": [refused]}]

    requests = user.requests("sessionId conversationId")
    assert [request["sessionId"] for request in requests] == ["s-1"] * 2
    assert calls(user, "conversationId") == [{"conversationId": requests[0]["conversationId"]}] * 2


def test_a_stream_that_breaks_off_has_no_output_count_and_no_cost(user, provider):
    provider.stream(*s.STREAMS["anthropic"]("Hello.")[:-2])

    user.ask("anthropic", stream=True)

    [request] = user.requests("inputTokens outputTokens costMicrodollars")
    assert (int(request["inputTokens"]), request["outputTokens"], request["costMicrodollars"]) == (100, None, None)
