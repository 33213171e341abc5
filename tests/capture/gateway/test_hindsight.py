"""What the gateway alone can say of a call."""

import pytest

from tests.support import streams as s

CALLS = """query($filter: ToolCallFilter) { toolCalls(filter: $filter) { nodes {
    toolUseId ran runEvidence unjudged failed decision { verdict policy } } } }"""
CODEX = {"user-agent": "codex_cli_rs/0.177.4"}
TYPED = ("call_1", "write_stdin", {"session_id": 7, "chars": "ls\nsh forbidden.sh\n"})
UNKNOWN = ("call_2", "nope", {})


@pytest.fixture(scope="module")
def gateway(new_server, mock_provider):
    config = f"""[providers.openai]
base_url = "{mock_provider.url}"
api_key_env = "MOCK_KEY"
[governance.tool_blocklist]
mode = "deny"
inputs = ['^sh forbidden.sh$']
"""
    with new_server(config, env={"MOCK_KEY": "mock"}) as server:
        yield server


def test_a_call_that_no_hook_asked_about_is_unjudged_and_warned(provider, user):
    provider.answer(s.responses_whole("On it.", TYPED, UNKNOWN))
    provider.answer(s.responses_whole("Done."))
    exited = "Chunk ID: 1\nWall time: 0.1 seconds\nProcess exited with code 3\nOutput:\n"

    user.ask("responses", headers=CODEX)
    user.ask("responses", (TYPED, exited), (UNKNOWN, "unsupported call: nope"), headers=CODEX)

    def listed(**where):
        return [list(call.values()) for call in user.graphql(CALLS, filter=where)["toolCalls"]["nodes"]]

    warned = {"verdict": "WARN", "policy": "tool_blocklist"}
    assert (
        listed(unjudged=True)
        == listed(ran="UNKNOWN")
        == [["call_1", "UNKNOWN", "RESULT_IN_HISTORY", True, True, warned]]
    )
    assert listed(unjudged=False) == listed(ran="NO") == [["call_2", "NO", "UNKNOWN_TOOL", False, False, None]]
    assert listed(ran="YES") == []


def test_a_tool_that_the_provider_ran_has_run_and_raises_no_alarm(provider, user):
    ran = {"type": "code_interpreter_call", "id": "ran", "status": "completed", "code": "sh forbidden.sh"}
    script = {"type": "program", "call_id": "script"}
    inner = {"type": "web_search_call", "id": "open", "status": "searching", "caller": {"caller_id": "script"}}
    ended = {"type": "program_output", "call_id": "script", "result": "done"}
    provider.answer(s.responses_whole("") | {"output": [ran, script, inner, ended]})

    user.ask("responses")

    def listed(**where):
        return sorted(list(call.values()) for call in user.graphql(CALLS, filter=where)["toolCalls"]["nodes"])

    assert listed(ran="YES") == [
        ["ran", "YES", "RUN_BY_PROVIDER", True, False, {"verdict": "WARN", "policy": "tool_blocklist"}],
        ["script", "YES", "RUN_BY_PROVIDER", True, False, None],
    ]
    assert listed(ran="UNKNOWN") == [["open", "UNKNOWN", "ASKED", False, False, None]]
    assert listed(counted="UNJUDGED") == []


def test_tools_of_one_name_in_two_namespaces_are_told_apart(provider, user):
    call = {"type": "function_call", "name": "delete", "arguments": "{}"}
    calls = [call | {"call_id": namespace, "namespace": namespace} for namespace in ("crm", "billing", "functions")]
    provider.answer(s.responses_whole("") | {"output": calls})

    user.ask("responses")

    assert [call["tool"] for call in user.requests()[0]["toolCalls"]] == ["crm.delete", "billing.delete", "delete"]
