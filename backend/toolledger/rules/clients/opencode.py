"""OpenCode, as reported by a plugin that posts each callback's arguments."""

import re
from collections.abc import Iterable

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, member_at, string_at, without
from toolledger.common.sightings import EventKind, HookEvent, Outcome, Refusal, Tool
from toolledger.rules.clients.client import Client, Handed, Headers, Hook, WireSession
from toolledger.rules.clients.fields import milliseconds
from toolledger.rules.clients.naming import known_server_tool, server_tool
from toolledger.rules.clients.refusals import Refusals
from toolledger.rules.clients.results import as_result, is_mcp_result, result_of, text_block, texts_of

_KINDS = {
    "chat.message": EventKind.PROMPT,
    "tool.execute.before": EventKind.TOOL,
    "tool.execute.after": EventKind.TOOL,
    "session.created": EventKind.SESSION,
    "session.idle": EventKind.SESSION,
    "session.error": EventKind.SESSION,
}
_STAND_IN_FOR_UNKNOWN_TOOLS = "invalid"
_ABORTED = "Tool execution aborted"
_TIME_IN_ID = re.compile(r"prt_([0-9a-f]{9})")
_ID_CLOCK_MS = 16**9
_REFUSALS = Refusals(
    denied=r"(Error: )?The user (rejected permission|has specified a rule which prevents|has specifically restricted)",
    unknown_tool=r"(The arguments provided to the tool are invalid: )?Model tried to call unavailable tool",
    bad_input=r"The arguments provided to the tool are invalid: "
    r"|(Error: )?The \S+ tool was called with invalid arguments: ",
)


def _tool(name: str, input: Json, servers: Iterable[str]) -> Tool:
    return known_server_tool(name, input, "_", servers) or Tool(name, input)


def _servers(hook: Hook) -> list[str]:
    """Nothing marks a tool as a server's, so our plugin names the servers that OpenCode is configured with."""
    return [*hook.servers, *filter(None, map(string_at, hook.payload.items("servers")))]


def _read_hook(hook: Hook) -> HookEvent:
    payload = hook.payload
    name = hook.event_header or ("event" if payload.value("event") else None)
    if name is None:
        raise BadInput("the event has no name: set the x-hook-event header")
    if name == "event":
        return _read_bus_event(hook)
    event = hook.event(
        name,
        _KINDS,
        session_id=payload.text("input", "sessionID"),
        call_id=payload.text("input", "callID"),
        own_id=string_at(payload.value("output"), "message", "id"),
    )
    if event.kind is EventKind.PROMPT:
        parts = payload.items("output", "parts")
        event.text = texts_of([part for part in parts if not member(part, "synthetic")])
        if not event.text and (injected := texts_of(parts)):
            event.kind, event.text = EventKind.NOTICE, injected
    elif name == "command.execute.before":
        event.skill = payload.text("input", "command")
    elif event.kind is EventKind.TOOL:
        tool_name = payload.required_text("input", "tool")
        if tool_name == _STAND_IN_FOR_UNKNOWN_TOOLS:
            _add_refusal(hook, event)
        elif name == "tool.execute.before":
            event.sighting = hook.start(event, _tool(tool_name, payload.value("output", "args"), _servers(hook)))
        else:
            _add_run(hook, event, tool_name)
    return event


def _add_refusal(hook: Hook, event: HookEvent) -> None:
    """The stand-in runs in the place of a call that OpenCode could not make, and is given that call's name."""
    asked, reason = string_at(hook.payload.value("input", "args"), "tool"), hook.payload.value("output", "output")
    if asked and isinstance(reason, str):
        event.sighting = hook.run(event, _tool(asked, None, _servers(hook)), as_result(reason), Outcome.FAILED)
        event.sighting.refuse(_REFUSALS.found_in(reason) or Refusal.BAD_INPUT)


def _add_run(hook: Hook, event: HookEvent, name: str) -> None:
    input, output, servers = hook.payload.value("input", "args"), hook.payload.value("output"), _servers(hook)
    if is_mcp_result(output):
        tool = server_tool(name, input, "_", servers) or Tool(name, input)
        event.sighting = hook.run(event, tool, as_result(output))
        return
    event.sighting = hook.run(event, _tool(name, input, servers), builtin_result(output), _outcome(output))
    if name == "task":
        event.sighting.spawned_agent_id = string_at(output, "metadata", "sessionId")
    elif name == "skill":
        event.skill = string_at(input, "name")


def builtin_result(output: Json) -> Json:
    """A builtin's output as a text block, and its other fields without their copies of that text."""
    text = member(output, "output")
    if not isinstance(text, str):
        return as_result(output)
    fields = without(output, "output")
    if text and isinstance(metadata := fields.get("metadata"), dict):
        fields["metadata"] = metadata = without(metadata, "output", "preview")
        if isinstance(metadata.get("display"), dict):
            metadata["display"] = without(metadata["display"], "text")
    return result_of([text_block(text)], fields)


def _outcome(output: Json) -> Outcome:
    metadata = member(output, "metadata")
    exit_code = metadata.get("exit", 0) if isinstance(metadata, dict) else 0
    if exit_code is None:  # the command timed out or was stopped
        return Outcome.CANCELLED
    return Outcome.SUCCEEDED if exit_code == 0 else Outcome.FAILED


def _read_bus_event(hook: Hook) -> HookEvent:
    payload, properties = hook.payload, ("event", "properties")
    part, state = (*properties, "part"), (*properties, "part", "state")
    event = hook.event(
        payload.required_text("event", "type"),
        _KINDS,
        session_id=payload.text(*properties, "sessionID") or payload.text(*part, "sessionID"),
        call_id=payload.text(*part, "callID"),
        own_id=payload.text("event", "id"),
    )
    if event.name == "session.created" and (parent := payload.text(*properties, "info", "parentID")):
        event.kind, event.session_id, event.agent_id = EventKind.SUBAGENT, parent, event.session_id
    if reply := payload.text("reply"):
        event.kind, event.text = EventKind.REPLY, reply
    if payload.text(*part, "type") != "tool" or payload.text(*state, "status") != "error":
        return event
    if _is_copy(payload.value(*part)):
        return event
    event.kind = EventKind.TOOL
    name, error = payload.required_text(*part, "tool"), payload.value(*state, "error")
    if name == _STAND_IN_FOR_UNKNOWN_TOOLS:
        return event
    tool = _tool(name, payload.value(*state, "input"), _servers(hook))
    outcome = Outcome.CANCELLED if error == _ABORTED else Outcome.FAILED
    event.sighting = hook.run(event, tool, as_result(error), outcome)
    start, end = payload.value(*state, "time", "start"), payload.value(*state, "time", "end")
    if isinstance(start, int) and isinstance(end, int):
        event.sighting.duration_ms = milliseconds(end - start)
    # A call that was still being streamed has no start, and is given the time of its end.
    was_streaming = error == _ABORTED and event.sighting.duration_ms == 0
    event.sighting.refuse(Refusal.INCOMPLETE if was_streaming else _REFUSALS.found_in(string_at(error) or ""))
    if name == "task":
        event.sighting.spawned_agent_id = payload.text(*state, "metadata", "sessionId")
    return event


def _is_copy(part: Json) -> bool:
    """A fork announces its parent's calls again. A part's id holds the time of its making, which is then too late."""
    made, ended = _TIME_IN_ID.match(string_at(part, "id") or ""), member_at(part, "state", "time", "end")
    return bool(made and type(ended) is int and 0 < (int(made[1], 16) - ended) % _ID_CLOCK_MS < _ID_CLOCK_MS // 2)


def _framing(handed: Handed) -> Refusal | None:
    """A command's output is handed on bare, so only an error's mark shows that the words are not its own."""
    is_clients = handed.failed or (handed.failed is None and handed.tool.name != "bash")
    return _REFUSALS.found_in(handed.text) if is_clients else None


def _session(headers: Headers, metadata: Json) -> WireSession | None:
    session_id = headers.get("x-opencode-session-id")
    return WireSession(session_id, None, headers.get("x-opencode-parent-session-id")) if session_id else None


CLIENT = Client(
    title="OpenCode",
    product=re.compile(r"opencode\b"),
    read_hook=_read_hook,
    tool=_tool,
    session=_session,
    framing=_framing,
    ignores_ids_from=("gemini", "vertex"),
)
