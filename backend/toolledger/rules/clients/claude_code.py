"""Claude Code."""

import re

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, parsed, string_at, without
from toolledger.common.sightings import EventKind, HookEvent, Outcome, Refusal, Sighting, Tool
from toolledger.rules.clients import lifecycle
from toolledger.rules.clients.claude_code_refusals import refusal_in
from toolledger.rules.clients.client import Client, Handed, Headers, Hook, McpKeys, WireSession
from toolledger.rules.clients.fields import milliseconds
from toolledger.rules.clients.naming import prefixed_tool
from toolledger.rules.clients.results import as_result, media_block, result_of, text_block

_PLUGIN_SKILL = re.compile(r"\s*/([\w.-]+:[\w.-]+)(?:\s|$)")
_TEXT_FIELDS = ("stdout", "stderr", "content", "result")


def _read_hook(hook: Hook) -> HookEvent:
    event = lifecycle.read_event(hook, "prompt_id")
    if event.kind is not EventKind.TOOL:
        event.skill = _typed_skill(hook, event)
        return event
    payload = hook.payload
    server = payload.text("mcp_server", "name")
    tool = prefixed_tool(
        payload.required_text("tool_name"), payload.value("tool_input"), [server] if server else hook.servers
    )
    if event.name == "PreToolUse":
        event.sighting = hook.start(event, tool)
        return event
    event.sighting = _run(hook, event, tool)
    event.sighting.duration_ms = milliseconds(payload.value("duration_ms"))
    if (tool.server, tool.name) == (None, "Skill"):
        event.skill = string_at(tool.input, "skill")
    return event


def _typed_skill(hook: Hook, event: HookEvent) -> str | None:
    """A typed command fires both events. Only `/plugin:skill` is surely a skill before it is expanded."""
    if event.name not in ("UserPromptSubmit", "UserPromptExpansion"):
        return None
    qualified = _PLUGIN_SKILL.match(hook.payload.text("prompt") or "")
    if event.name == "UserPromptSubmit":
        return qualified[1] if qualified else None
    is_skill = not qualified and hook.payload.text("expansion_type") != "mcp_prompt"
    return hook.payload.text("command_name") if is_skill else None


def _run(hook: Hook, event: HookEvent, tool: Tool) -> Sighting:
    payload = hook.payload
    if event.name == "PostToolUseFailure":
        outcome = Outcome.CANCELLED if payload.value("is_interrupt") is True else Outcome.FAILED
        return hook.run(event, tool, as_result(payload.value("error")), outcome)
    response = payload.value("tool_response")
    if tool.server:
        structured = parsed(response)
        is_structured = isinstance(structured, dict | list)
        result = {"content": [], "structuredContent": structured} if is_structured else as_result(response)
        return hook.run(event, tool, result)
    outcome = Outcome.CANCELLED if member(response, "interrupted") is True else Outcome.SUCCEEDED
    run = hook.run(event, tool, builtin_result(response), outcome)
    if tool.name in ("Agent", "Task"):
        run.spawned_agent_id = string_at(response, "agentId")
    return run


def builtin_result(response: Json) -> Json:
    """A builtin's text or media as blocks, and its other fields beside them."""
    if text := string_at(response, "file", "content"):
        return result_of([text_block(text)], response | {"file": without(response["file"], "content")})
    if data := string_at(response, "file", "base64"):
        media_type = "application/pdf" if response.get("type") == "pdf" else response["file"].get("type")
        return result_of([media_block(media_type, data)], response | {"file": without(response["file"], "base64")})
    if keys := [key for key in _TEXT_FIELDS if string_at(response, key)]:
        return result_of([text_block(response[key]) for key in keys], without(response, *keys))
    return as_result(response)


def _framing(handed: Handed) -> Refusal | None:
    return refusal_in(handed.text) if handed.failed else None


def _session(headers: Headers, metadata: Json) -> WireSession | None:
    session_id = headers.get("x-claude-code-session-id")
    if not session_id and (user := string_at(metadata, "user_id")):
        _, marker, suffix = user.rpartition("_session_")
        session_id = string_at(parsed(user), "session_id") or (suffix if marker else None)
    return WireSession(session_id, headers.get("x-claude-code-agent-id")) if session_id else None


def _mcp_keys(meta: Json, is_sender: bool) -> McpKeys | None:
    call_id = string_at(meta, "claudecode/toolUseId")
    return McpKeys(call_id=call_id) if call_id else None


CLIENT = Client(
    title="Claude Code",
    product=re.compile(r"claude-(cli|code)\b"),
    read_hook=_read_hook,
    tool=prefixed_tool,
    deny=lifecycle.deny,
    ask=lifecycle.ask,
    has_prompt=lambda payload: True,
    session=_session,
    framing=_framing,
    mcp_keys=_mcp_keys,
)
