"""Codex."""

import re
from collections.abc import Iterable

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, member_at, parsed, string_at
from toolledger.common.sightings import EventKind, HookEvent, Outcome, Refusal, Tool
from toolledger.rules.artifacts.framing import codex_failed, of_codex
from toolledger.rules.clients import lifecycle
from toolledger.rules.clients.client import Client, Handed, Headers, Hook, McpKeys, WireSession
from toolledger.rules.clients.codex_refusals import refusal_in
from toolledger.rules.clients.naming import prefixed_tool
from toolledger.rules.clients.results import as_result

_SHELL_COMMAND_FIELD = {"Bash": "command", "exec_command": "cmd", "shell_command": "command"}
_NAMESPACES = {
    "collaboration": ("spawn_agent", "send_message", "followup_task", "wait_agent", "interrupt_agent", "list_agents"),
    "multi_agent_v1": ("send_input", "wait_agent", "resume_agent", "close_agent"),
}
_BARE_NAMES = {namespace + name: name for namespace, names in _NAMESPACES.items() for name in names}
"""Hooks put a tool's namespace before its name, with nothing between them."""
_ABORTED = re.compile(r"(Wall time: .*\n)?aborted by user")
_INNER_CALL_PREFIX = "exec-"


def _tool(name: str, input: Json, servers: Iterable[str]) -> Tool:
    """Hooks call every shell tool `Bash`, and give it and a patch as `{command}` alone."""
    if name in _SHELL_COMMAND_FIELD and (command := member(input, _SHELL_COMMAND_FIELD[name])):
        return Tool(name, input, alias=Tool("Bash", {"command": command}))
    if name == "apply_patch" and isinstance(input, str):
        return Tool(name, input, alias=Tool(name, {"command": input}))
    if name == "exec":
        return Tool(name, input, runs_script=True)
    return prefixed_tool(_BARE_NAMES.get(name, name), input, servers)


def _read_hook(hook: Hook) -> HookEvent:
    event = lifecycle.read_event(hook, "turn_id")
    if event.kind is not EventKind.TOOL:
        return event
    payload = hook.payload
    tool = _tool(payload.required_text("tool_name"), payload.value("tool_input"), hook.servers)
    if event.name == "PreToolUse":
        event.sighting = hook.start(event, tool)
    elif event.name == "PostToolUseFailure":
        event.sighting = hook.run(event, tool, as_result(payload.value("error")), Outcome.FAILED)
    else:
        response = payload.value("tool_response")
        event.sighting = hook.run(event, tool, as_result(response), _outcome(tool, response))
        if (tool.server, tool.name) == (None, "spawn_agent"):
            event.sighting.spawned_agent_id = string_at(parsed(response) or response, "agent_id")
    return event


def _outcome(tool: Tool, response: Json) -> Outcome:
    if tool.server:
        return Outcome.SUCCEEDED
    # A shell's response is the command's own output, which proves nothing whatever it says.
    return (tool.name == "apply_patch" and _status_in(string_at(response) or "")) or Outcome.UNKNOWN


def _status_in(framed: str) -> Outcome | None:
    failed = codex_failed(of_codex(framed))
    return None if failed is None else Outcome.FAILED if failed else Outcome.SUCCEEDED


def _framing(handed: Handed) -> Outcome | Refusal | None:
    text = handed.text
    if text.startswith('{"output":') and type(code := member_at(parsed(text), "metadata", "exit_code")) is int:
        return Outcome.FAILED if code else Outcome.SUCCEEDED  # as older versions frame it
    return Outcome.CANCELLED if _ABORTED.match(text) else _status_in(text) or refusal_in(text)


def _session(headers: Headers, metadata: Json) -> WireSession | None:
    session_id, thread_id = headers.get("session-id"), headers.get("thread-id")
    if not (session_id and thread_id):
        return None
    return WireSession(session_id, None if thread_id == session_id else thread_id)


def _mcp_keys(meta: Json, is_sender: bool) -> McpKeys | None:
    # Another client may mean something else by a key as plain as `callId`.
    if not (is_sender or member(meta, "x-codex-turn-metadata") or (member(meta, "callId") and member(meta, "itemId"))):
        return None
    call_id = string_at(meta, "callId")
    session_id = string_at(meta, "sessionId") or string_at(meta, "x-codex-turn-metadata", "session_id")
    is_inner = call_id is not None and call_id.startswith(_INNER_CALL_PREFIX)
    return McpKeys(call_id=call_id, session_id=session_id, parent_id=string_at(meta, "itemId") if is_inner else None)


CLIENT = Client(
    title="Codex",
    product=re.compile(r"codex(\b|_)", re.IGNORECASE),
    read_hook=_read_hook,
    tool=_tool,
    deny=lifecycle.deny,
    session=_session,
    framing=_framing,
    mcp_keys=_mcp_keys,
)
