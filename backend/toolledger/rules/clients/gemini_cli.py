"""Gemini CLI. Its hooks name neither a call nor a sub-agent; its history does."""

import re
from collections.abc import Iterable

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, member_at, parsed, string_at, without
from toolledger.common.sightings import EXECUTION_STAMP, EventKind, HookEvent, Outcome, Refusal, Tool
from toolledger.rules.artifacts.framing import of_gemini_cli, without_wrapper
from toolledger.rules.clients.client import Client, Handed, Hook
from toolledger.rules.clients.naming import server_tool
from toolledger.rules.clients.refusals import Refusals
from toolledger.rules.clients.results import as_result, is_mcp_result, media_block, result_of, text_block

_KINDS = {
    "SessionStart": EventKind.SESSION,
    "SessionEnd": EventKind.SESSION,
    "BeforeAgent": EventKind.PROMPT,
    "AfterAgent": EventKind.REPLY,
    "BeforeTool": EventKind.TOOL,
    "AfterTool": EventKind.TOOL,
}
_SCHEDULING_HINT = "wait_for_previous"
_QUOTED_RESPONSE = re.compile(r' with response: (?=\[\{"functionResponse":)')
# "Tool execution blocked" is a hook's word before the call. One that blocks its result says "Tool result blocked".
_REFUSALS = Refusals(
    denied=r'Tool execution (blocked: |denied by policy|for ".*" (denied by policy|requires user confirmation))'
    r"|\[Operation Cancelled\] Reason: User (denied execution|did not allow tool call)",
    unknown_tool=r'Tool "\S+" not found',
    bad_input=r"params\S* must ",
    incomplete=r"\[Operation Cancelled\] Reason: User cancelled operation",
)


def without_additions(tool: Tool) -> Tool:
    """Gemini CLI adds a property of its own to every tool's schema, which not every vantage point sees."""
    if not (isinstance(tool.input, dict) and _SCHEDULING_HINT in tool.input):
        return tool
    return Tool(tool.name, tool.input, tool.server, Tool(tool.name, without(tool.input, _SCHEDULING_HINT), tool.server))


def _tool(name: str, input: Json, servers: Iterable[str]) -> Tool:
    served = server_tool(name.removeprefix("mcp_"), input, "_", servers) if name.startswith("mcp_") else None
    return without_additions(served or Tool(name, input))


def _read_hook(hook: Hook) -> HookEvent:
    payload = hook.payload
    name = hook.event_name("hook_event_name")
    event = hook.event(
        name,
        _KINDS,
        session_id=payload.text("session_id"),
        call_id=payload.text("tool_use_id"),
        agent_id=payload.text("agent_id"),
        own_id=payload.text("timestamp"),
    )
    if name == "BeforeAgent":
        event.text = payload.text("prompt")
    elif name == "AfterAgent":
        event.text = payload.text("prompt_response")
    elif name == "BeforeTool":
        event.sighting = hook.start(event, _hook_tool(hook))
    elif name == "AfterTool":
        tool, response = _hook_tool(hook), payload.value("tool_response")
        event.sighting = hook.run(event, tool, _result(tool, response), _outcome(tool, response))
        if (tool.server, tool.name) == (None, "activate_skill"):
            event.skill = string_at(tool.input, "name")
    return event


def _hook_tool(hook: Hook) -> Tool:
    payload = hook.payload
    name, input = payload.required_text("tool_name"), payload.value("tool_input")
    server, own_name = payload.text("mcp_context", "server_name"), payload.text("mcp_context", "tool_name")
    return without_additions(Tool(own_name, input, server)) if server and own_name else _tool(name, input, hook.servers)


def _result(tool: Tool, response: Json) -> Json:
    content = member(response, "llmContent")
    if content is None:
        return as_result(response)
    if tool.server and isinstance(content, str) and (quoted := _quoted_result(content)):
        return quoted
    parts = content if isinstance(content, list) else [content]
    blocks = [_block(part) for part in parts]
    if None in blocks:
        return as_result(response)
    fields = without(response, "llmContent")
    # A string to display repeats the content; an object, such as an edit's diff, adds to it.
    if isinstance(fields.get("returnDisplay"), str):
        del fields["returnDisplay"]
    return result_of(blocks, None if tool.server else fields)


def _block(part: Json) -> Json:
    text = part if isinstance(part, str) else member(part, "text")
    if isinstance(text, str):
        return text_block(without_wrapper(text))
    if data := string_at(part, "inlineData", "data"):
        return media_block(part["inlineData"].get("mimeType"), data)
    return None


def _outcome(tool: Tool, response: Json) -> Outcome:
    if member(response, "error"):
        return Outcome.FAILED
    if not _is_shell(tool):
        return Outcome.SUCCEEDED
    return _shell_outcome(string_at(response, "llmContent") or "", string_at(response, "returnDisplay") or "")


def _is_shell(tool: Tool) -> bool:
    return (tool.server, tool.name) == (None, "run_shell_command")


def _shell_outcome(framed: str, output: str = "") -> Outcome:
    """By the lines after the command's output. Where that is known, its own last line is not taken for one."""
    text = without_wrapper(framed)
    if text.startswith(("Command was cancelled", "Command was automatically cancelled")):
        return Outcome.CANCELLED
    if not text.startswith("Output: "):
        return Outcome.UNKNOWN
    ending = of_gemini_cli(text, output)
    return Outcome.FAILED if ending.exit_code or "\nSignal: " in ending.frame else Outcome.SUCCEEDED


def _framing(handed: Handed) -> Outcome | Refusal | None:
    if handed.failed:
        return _REFUSALS.found_in(handed.text)
    return _shell_outcome(handed.text) if _is_shell(handed.tool) else None


def _quoted_result(error: str) -> Json:
    """The server's own result, which the message for a failed MCP call quotes whole."""
    error = without_wrapper(error)
    if not error.startswith("MCP tool '") or not (marker := _QUOTED_RESPONSE.search(error)):
        return None
    parts = parsed(error[marker.end() :])
    result = member_at(parts[0], "functionResponse", "response") if parts else None
    return as_result(result) if is_mcp_result(result) else None


def stamp_in(text: str) -> str | None:
    """The execution stamp of the call whose result is `text`.

    Only a quoted MCP error counts: a stamp elsewhere, as in a script's or a shell's output, is another call's.
    """
    return string_at(_quoted_result(text), "_meta", EXECUTION_STAMP)


CLIENT = Client(
    title="Gemini CLI",
    # Inside VS Code it goes by another name, and gives its own last.
    product=re.compile(r"gemini-?cli|CloudCodeVSCode/.*proxy_client=geminicli", re.IGNORECASE),
    read_hook=_read_hook,
    tool=_tool,
    ask=lambda reason: {"decision": "ask", "reason": reason, "systemMessage": reason},
    has_prompt=lambda payload: True,
    framing=_framing,
    joins_replies=True,
)
