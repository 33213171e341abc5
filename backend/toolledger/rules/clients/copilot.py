"""GitHub Copilot's hooks, in VS Code and in its CLI. Both can run those in Claude Code's settings.

Fields are in snake case or in camel case, by the version and by how the hook's event is spelled in the settings.
"""

import re
from collections.abc import Iterable

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string_at
from toolledger.common.sightings import EventKind, HookEvent, Outcome, Refusal, Sighting, Tool
from toolledger.rules.clients import lifecycle
from toolledger.rules.clients.client import Client, Hook
from toolledger.rules.clients.naming import known_server_tool
from toolledger.rules.clients.results import as_result
from toolledger.rules.effects import Action, action_of

_KINDS = lifecycle.KINDS | {"UserPromptSubmitted": EventKind.PROMPT, "AgentStop": EventKind.REPLY}
_OWN_FIELDS = ("hookEventName", "sessionId", "toolName", "tool_result")
_CLAUDE_CODES_FIELDS = ("permission_mode", "prompt_id")
_EDITOR_SUFFIX = "__vscode-"
_EXIT_CODE = re.compile(r"<shellId: [^>\n]* completed with exit code (-?\d+)>")


def _is_own(payload: Json) -> bool:
    if not isinstance(payload, dict):
        return False
    if _EDITOR_SUFFIX in (string_at(payload, "tool_use_id") or "") or not payload.keys().isdisjoint(_OWN_FIELDS):
        return True
    return "timestamp" in payload and payload.keys().isdisjoint(_CLAUDE_CODES_FIELDS)


def _read_hook(hook: Hook) -> HookEvent:
    payload = hook.payload
    name = payload.text("hookEventName") or payload.text("hook_event_name") or _implied_name(hook)
    event = hook.event(
        name[0].upper() + name[1:],
        _KINDS,
        session_id=payload.text("session_id") or payload.text("sessionId"),
        call_id=(payload.text("tool_use_id") or "").partition(_EDITOR_SUFFIX)[0] or None,
        agent_id=payload.text("agent_id"),
        own_id=str(payload.value("timestamp") or ""),
    )
    if event.kind is EventKind.PROMPT:
        event.text = payload.text("prompt")
    elif event.kind is EventKind.TOOL:
        input = lifecycle.decoded(payload.value("toolArgs") or payload.value("tool_input"))
        tool = _tool(payload.text("toolName") or payload.required_text("tool_name"), input, hook.servers)
        event.sighting = hook.start(event, tool) if event.name == "PreToolUse" else _ending(hook, event, tool)
    return event


def _implied_name(hook: Hook) -> str:
    """The CLI's camel case payloads name no event."""
    payload = hook.payload
    if hook.event_header or not payload.value("toolName"):
        return hook.event_name("hook_event_name")
    if payload.value("toolResult") is not None:
        return "PostToolUse"
    return "PreToolUse" if payload.value("error") is None else "PostToolUseFailure"


def _tool(name: str, input: Json, servers: Iterable[str]) -> Tool:
    """VS Code says `mcp_server_tool`, and the CLI `server-tool`."""
    is_marked = name.startswith("mcp_") or "-" in name
    served = known_server_tool(name.removeprefix("mcp_"), input, "_", servers) if is_marked else None
    return served or Tool(name, input)


def _ending(hook: Hook, event: HookEvent, tool: Tool) -> Sighting:
    payload = hook.payload
    if event.name == "PostToolUseFailure":
        return hook.run(event, tool, as_result(payload.value("error")), Outcome.FAILED)
    result = payload.value("toolResult") or payload.value("tool_result")
    text = member(result, "textResultForLlm") or member(result, "text_result_for_llm")
    status = member(result, "resultType") or member(result, "result_type") or "success"
    outcome = _outcome(tool, string_at(text) or "") if status == "success" else Outcome.FAILED
    ending = hook.run(event, tool, as_result(text or result or payload.value("tool_response")), outcome)
    ending.refuse(Refusal.DENIED if status in ("denied", "rejected") else None)
    return ending


def _outcome(tool: Tool, text: str) -> Outcome:
    """A command that fails is a success to the hook. The CLI gives its status in a last line of its own."""
    if action_of(tool) is not Action.SHELL:
        return Outcome.SUCCEEDED
    if not (exit_code := _EXIT_CODE.fullmatch(text.rpartition("\n")[2])):
        return Outcome.UNKNOWN
    return Outcome.SUCCEEDED if exit_code[1] == "0" else Outcome.FAILED


def _deny(reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason} | lifecycle.deny(reason)


CLIENT = Client(title="Copilot", product=None, read_hook=_read_hook, tool=_tool, deny=_deny, borrows_hooks=_is_own)
