"""GitHub Copilot's hooks, in VS Code and in its CLI. Both can run those in Claude Code's settings.

Fields are in snake case or in camel case, by the version and by how the hook's event is spelled in the settings.
"""

import re
from collections.abc import Iterable

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string_at
from toolledger.common.sightings import EventKind, HookEvent, Outcome, Refusal, Sighting, Tool
from toolledger.rules.artifacts.framing import of_copilot
from toolledger.rules.clients import lifecycle
from toolledger.rules.clients.client import Client, Handed, Hook
from toolledger.rules.clients.naming import known_server_tool
from toolledger.rules.clients.refusals import Refusals
from toolledger.rules.clients.results import as_result
from toolledger.rules.effects import Action, action_of

_KINDS = lifecycle.KINDS | {"UserPromptSubmitted": EventKind.PROMPT, "AgentStop": EventKind.REPLY}
_OWN_FIELDS = ("hookEventName", "sessionId", "toolName", "tool_result")
_CLAUDE_CODES_FIELDS = ("permission_mode", "prompt_id")
_EDITOR_SUFFIX = "__vscode-"
_BUNDLED_SERVER = "github-mcp-server"
_REFUSALS = Refusals(
    denied=r"Denied by (user via )?preToolUse hook|The user rejected this tool call|Permission denied and could not",
    unknown_tool=r"Tool '\S+' does not exist\.",
    bad_input=r'(Multiple validation errors:\n- )?"[\w.]+": (Required|Expected |Invalid )',
)


def _is_own(payload: Json) -> bool:
    if not isinstance(payload, dict):
        return False
    if _EDITOR_SUFFIX in (string_at(payload, "tool_use_id") or "") or not payload.keys().isdisjoint(_OWN_FIELDS):
        return True
    return "timestamp" in payload and payload.keys().isdisjoint(_CLAUDE_CODES_FIELDS)


def _read_hook(hook: Hook) -> HookEvent:
    payload = hook.payload
    name = payload.text("hookEventName") or payload.text("hook_event_name") or _implied_name(hook)
    session_id = payload.text("session_id") or payload.text("sessionId")
    agent_id = payload.text("agent_id") or payload.text("agentId")
    is_inside_agent = agent_id is not None and agent_id == session_id
    event = hook.event(
        name[0].upper() + name[1:],
        _KINDS,
        session_id=(is_inside_agent and payload.text("parentAgentId")) or session_id,
        call_id=(payload.text("tool_use_id") or "").partition(_EDITOR_SUFFIX)[0] or None,
        agent_id=agent_id,
        own_id=str(payload.value("timestamp") or ""),
    )
    if event.kind is EventKind.PROMPT:
        event.kind, event.text = EventKind.NOTICE if is_inside_agent else event.kind, payload.text("prompt")
    elif event.kind is EventKind.TOOL:
        tool = _hook_tool(hook)
        event.sighting = hook.start(event, tool) if event.name == "PreToolUse" else _ending(hook, event, tool)
        if event.name != "PreToolUse" and (tool.server, tool.name.lower()) == (None, "skill"):
            event.skill = string_at(tool.input, "skill")
    else:
        event.text = payload.text("response") or payload.text("last_assistant_message")
    return event


def _implied_name(hook: Hook) -> str:
    """The CLI's camel case payloads name no event."""
    payload = hook.payload
    if hook.event_header or not payload.value("toolName"):
        return hook.event_name("hook_event_name")
    if payload.value("toolResult") is not None:
        return "PostToolUse"
    return "PreToolUse" if payload.value("error") is None else "PostToolUseFailure"


def _hook_tool(hook: Hook) -> Tool:
    """Only the CLI's history names an MCP tool's server."""
    payload = hook.payload
    name = payload.text("toolName") or payload.required_text("tool_name")
    input = lifecycle.decoded(payload.value("toolArgs" if payload.value("toolName") else "tool_input"))
    server = payload.text("mcpServerName")
    return _tool(name, input, [server] if server else hook.servers)


def _tool(name: str, input: Json, servers: Iterable[str]) -> Tool:
    """VS Code says `mcp_server_tool`, and the CLI `server-tool`."""
    is_marked = name.startswith("mcp_") or "-" in name
    served = is_marked and known_server_tool(name.removeprefix("mcp_"), input, "_", [*servers, _BUNDLED_SERVER])
    return served or Tool(name, input)


def _ending(hook: Hook, event: HookEvent, tool: Tool) -> Sighting:
    payload = hook.payload
    if event.name == "PostToolUseFailure":
        ending = hook.run(event, tool, as_result(payload.value("error")), Outcome.FAILED)
        ending.refuse(_REFUSALS.found_in(string_at(payload.value("error")) or ""))
        return ending
    result = payload.value("toolResult") or payload.value("tool_result")
    text = member(result, "textResultForLlm" if payload.value("toolResult") else "text_result_for_llm")
    status = member(result, "resultType") or member(result, "result_type") or "success"
    outcome = _outcome(tool, string_at(text) or "") if status == "success" else Outcome.FAILED
    told = as_result((result or payload.value("tool_response")) if text is None else text)
    if (structured := member(result, "structuredContent")) is not None:
        told = told | {"structuredContent": structured}
    ending = hook.run(event, tool, told, outcome)
    ending.refuse(Refusal.DENIED if status in ("denied", "rejected") else None)
    return ending


def _outcome(tool: Tool, text: str) -> Outcome:
    """A command that fails is a success to the hook. The CLI gives its status in a last line of its own."""
    if action_of(tool) is not Action.SHELL:
        return Outcome.SUCCEEDED
    if (exit_code := of_copilot(text).exit_code) is None:
        return Outcome.UNKNOWN
    return Outcome.FAILED if exit_code else Outcome.SUCCEEDED


def _framing(handed: Handed) -> Outcome | Refusal | None:
    if action_of(handed.tool) is Action.SHELL and of_copilot(handed.text).frame:
        return _outcome(handed.tool, handed.text)
    return _REFUSALS.found_in(handed.text) if handed.failed else None


def _in_both_forms(answer: Json) -> Json:
    """The CLI reads a verdict at the top, and VS Code where Claude Code has it."""
    verdict = answer["hookSpecificOutput"]
    return {name: verdict[name] for name in ("permissionDecision", "permissionDecisionReason")} | answer


CLIENT = Client(
    title="Copilot",
    product=re.compile(r"(github-)?copilot\b"),
    read_hook=_read_hook,
    tool=_tool,
    deny=lambda reason: _in_both_forms(lifecycle.deny(reason)),
    ask=lambda reason: _in_both_forms(lifecycle.ask(reason)),
    has_prompt=lambda payload: True,
    framing=_framing,
    borrows_hooks=_is_own,
    # The CLI's own form has no call id, so there the same bytes are two calls that began together.
    may_repeat=lambda payload: any(member(payload, name) for name in ("hook_event_name", "hookEventName")),
)
