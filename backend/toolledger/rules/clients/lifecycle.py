"""The hook format that Claude Code defined and others share."""

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import parsed
from toolledger.common.sightings import EventKind, HookEvent
from toolledger.rules.clients.client import Hook

KINDS = {
    "SessionStart": EventKind.SESSION,
    "SessionEnd": EventKind.SESSION,
    "UserPromptSubmit": EventKind.PROMPT,
    "PreToolUse": EventKind.TOOL,
    "PostToolUse": EventKind.TOOL,
    "PostToolUseFailure": EventKind.TOOL,
    "SubagentStart": EventKind.SUBAGENT,
    "SubagentStop": EventKind.SUBAGENT,
    "Stop": EventKind.REPLY,
}


def read_event(hook: Hook, turn_field: str) -> HookEvent:
    """Everything but the tool call, which each client spells in its own way."""
    payload = hook.payload
    event = hook.event(
        hook.event_name("hook_event_name"),
        KINDS,
        session_id=payload.text("session_id"),
        call_id=payload.text("tool_use_id"),
        agent_id=payload.text("agent_id"),
        own_id=payload.text(turn_field),
    )
    if event.kind is EventKind.PROMPT:
        event.text = payload.text("prompt")
    elif event.name in ("Stop", "SubagentStop"):
        event.text = payload.text("last_assistant_message")
    return event


def decoded(value: Json) -> Json:
    """Some clients give an input or a result as JSON in a string."""
    return inner if isinstance(value, str) and isinstance(inner := parsed(value), dict | list) else value


def deny(reason: str) -> Json:
    return _answer("deny", reason)


def ask(reason: str) -> Json:
    return _answer("ask", reason)


def _answer(decision: str, reason: str) -> Json:
    verdict = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": verdict}
