"""Live agents. Eight users each make sessions of 20 calls, and every result is a different 2 KB of Python's source."""

import json
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.support.streams import anthropic_stream, request_to
from tests.support.upstreams import result_of

USERS, SESSION_CALLS, RESULT_CHARACTERS = 8, 20, 2000
SOURCE = "".join(file.read_text() for file in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")))


def _call_of(number):
    return f"toolu_{number:024}", "mcp__mock__read", json.dumps({"path": f"src/{number}.py"})


def _text_of(number):
    start = number * 997 % (len(SOURCE) - RESULT_CHARACTERS)
    return SOURCE[start : start + RESULT_CHARACTERS]


def respond(request):
    """As both the model and the MCP server."""
    if "messages" in request:
        frames = anthropic_stream("On it.", _call_of(request["max_tokens"] - 1))
        return 200, {"content-type": "text/event-stream"}, b"".join(frames)
    if request["method"] == "tools/list":
        return result_of(request, {"tools": [{"name": "read", "inputSchema": {}}]})
    return result_of(request, {"content": [{"type": "text", "text": _text_of(request["id"])}]})


def play(server, sessions, everywhere):
    """Hooks report each call. With `everywhere`, it also passes the gateway and the tap."""
    with ThreadPoolExecutor(USERS) as users:
        list(users.map(lambda session: _play_session(server, session, everywhere), sessions))


def _play_session(server, session, everywhere):
    headers = server.headers(f"dev-{session % USERS}")
    headers |= {"user-agent": "claude-cli/2.1.0", "x-claude-code-session-id": f"s{session}"}
    numbers = range(session * SESSION_CALLS, (session + 1) * SESSION_CALLS)

    def post(path, body):
        server.http.post(path, json=body, headers=headers).raise_for_status()

    for number in numbers:
        call_id, name, arguments = _call_of(number)
        given = json.loads(arguments)
        hook = {"session_id": f"s{session}", "tool_use_id": call_id, "tool_name": name, "tool_input": given}
        if everywhere:
            history = [(_call_of(earlier), _text_of(earlier)) for earlier in range(numbers[0], number)]
            path, body = request_to("anthropic", *history, stream=True)
            post(path, body | {"max_tokens": number + 1})  # which tells `respond` the call to make
        post("/hooks/claude-code", hook | {"hook_event_name": "PreToolUse"})
        if everywhere:
            params = {"name": "read", "arguments": given, "_meta": {"claudecode/toolUseId": call_id}}
            post("/mcp/mock", {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params})
        result = [{"type": "text", "text": _text_of(number)}]
        post("/hooks/claude-code", hook | {"hook_event_name": "PostToolUse", "tool_response": result})
