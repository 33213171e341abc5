"""Cursor's hooks. It runs those in Claude Code's settings too, with payloads of its own."""

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member
from toolledger.common.sightings import EventKind, HookEvent, Outcome, Refusal, Sighting, Tool
from toolledger.rules.clients import lifecycle
from toolledger.rules.clients.client import Client, Hook
from toolledger.rules.clients.fields import milliseconds
from toolledger.rules.clients.naming import prefixed_tool
from toolledger.rules.clients.results import as_result

# The events for shell and MCP executions repeat these calls, without their ids.
_KINDS = {
    "sessionStart": EventKind.SESSION,
    "sessionEnd": EventKind.SESSION,
    "beforeSubmitPrompt": EventKind.PROMPT,
    "afterAgentResponse": EventKind.REPLY,
    "preToolUse": EventKind.TOOL,
    "postToolUse": EventKind.TOOL,
    "postToolUseFailure": EventKind.TOOL,
    "subagentStart": EventKind.SUBAGENT,
    "subagentStop": EventKind.SUBAGENT,
}
_MCP_PREFIX = "MCP:"


def _read_hook(hook: Hook) -> HookEvent:
    payload, name = hook.payload, hook.event_name("hook_event_name")
    event = hook.event(
        name[0].lower() + name[1:],
        _KINDS,
        session_id=payload.text("conversation_id") or payload.text("session_id"),
        call_id=payload.text("tool_use_id"),
        agent_id=payload.text("subagent_id"),
        own_id=payload.text("generation_id"),
    )
    if event.kind is EventKind.PROMPT:
        event.text = payload.text("prompt")
    elif event.kind is EventKind.REPLY:
        event.text = payload.text("text")
    elif event.kind is EventKind.TOOL:
        tool = _tool(payload.required_text("tool_name"), lifecycle.decoded(payload.value("tool_input")))
        event.sighting = hook.start(event, tool) if event.name == "preToolUse" else _ending(hook, event, tool)
    return event


def _tool(name: str, input: Json) -> Tool:
    if name.startswith(_MCP_PREFIX) and name != _MCP_PREFIX:
        return Tool(name.removeprefix(_MCP_PREFIX), input, alias=Tool(name, input), server_is_unknown=True)
    return Tool(name, input)


def _ending(hook: Hook, event: HookEvent, tool: Tool) -> Sighting:
    payload = hook.payload
    if event.name == "postToolUse":
        output = lifecycle.decoded(payload.value("tool_output"))
        ending = hook.run(event, tool, as_result(output), _outcome(tool, output))
    else:
        outcome = Outcome.CANCELLED if payload.value("is_interrupt") is True else Outcome.FAILED
        ending = hook.run(event, tool, as_result(payload.value("error_message")), outcome)
    ending.duration_ms = milliseconds(payload.value("duration"))
    ending.refuse(Refusal.DENIED if payload.value("failure_type") == "permission_denied" else None)
    return ending


def _outcome(tool: Tool, output: Json) -> Outcome:
    if tool.name != "Shell" or tool.server_is_unknown:
        return Outcome.SUCCEEDED
    if type(exit_code := member(output, "exitCode")) is not int:
        return Outcome.UNKNOWN
    return Outcome.FAILED if exit_code else Outcome.SUCCEEDED


def _deny(reason: str) -> Json:
    """There is no question to go with it: Cursor accepts an ask from `preToolUse`, and then runs the call."""
    return {"permission": "deny", "user_message": reason, "agent_message": reason} | lifecycle.deny(reason)


CLIENT = Client(
    title="Cursor",
    product=None,
    read_hook=_read_hook,
    tool=prefixed_tool,
    deny=_deny,
    borrows_hooks=lambda payload: member(payload, "cursor_version") is not None,
    version=lambda payload: member(payload, "cursor_version"),
    may_repeat=lambda payload: True,
)
