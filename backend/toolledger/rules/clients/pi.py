"""Pi, as reported by an extension that posts each event with its session."""

import re
from collections.abc import Iterable

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, member_at, string_at, without
from toolledger.common.sightings import EventKind, HookEvent, Outcome, Refusal, Tool
from toolledger.rules.artifacts.framing import of_pi
from toolledger.rules.clients.client import Client, Handed, Hook
from toolledger.rules.clients.naming import prefixed_tool
from toolledger.rules.clients.refusals import Refusals
from toolledger.rules.clients.results import as_result, is_mcp_result, result_of, texts_of

_KINDS = {
    "session_start": EventKind.SESSION,
    "session_shutdown": EventKind.SESSION,
    "input": EventKind.PROMPT,
    "agent_end": EventKind.REPLY,
    "tool_call": EventKind.TOOL,
    "tool_result": EventKind.TOOL,
    "tool_refused": EventKind.TOOL,  # our extension's word for a call that ended without `tool_result`
}
_TYPED_SKILL = re.compile(r"\s*/skill:([\w.-]+)")
_STOPPED = re.compile(r"(Command|Operation) aborted|Command timed out after [\d.]+ seconds")
_REFUSALS = Refusals(
    denied=r"Tool execution was blocked\Z",
    unknown_tool=r"Tool \S+ not found",
    bad_input=r'Validation failed for tool "',
    incomplete=r'Tool call "\S+" was not executed: |Skipped due to queued user message\.\Z',
)
_SKILL_FILE = re.compile(r"[/\\]([\w.-]{1,64})[/\\]SKILL\.md\Z")


def _tool(name: str, input: Json, servers: Iterable[str]) -> Tool:
    return Tool(name, input, runs_script=True) if name == "codemode" else prefixed_tool(name, input, servers)


def _wire_id(pi_id: str | None) -> str | None:
    """On the Responses wire Pi adds `|<item id>` to a call's id. An inner call's `/<n>` follows that."""
    call_id, _, item_id = (pi_id or "").partition("|")
    script, slash, number = item_id.rpartition("/")
    return (call_id + slash + number if script and number.isdecimal() else call_id) or None


def _read_hook(hook: Hook) -> HookEvent:
    payload = hook.payload
    event = hook.event(
        hook.event_name("event", "type"),
        _KINDS,
        session_id=payload.text("ctx", "sessionId"),
        call_id=_wire_id(payload.text("event", "toolCallId")),
    )
    if event.kind is EventKind.PROMPT:
        event.text = payload.text("event", "text")
        if typed := _TYPED_SKILL.match(event.text or ""):
            event.skill = typed[1]
        if payload.value("event", "source") == "extension":
            event.kind = EventKind.NOTICE
    elif event.kind is EventKind.REPLY:
        replies = [message for message in payload.items("event", "messages") if member(message, "role") == "assistant"]
        event.text = texts_of(replies[-1].get("content")) if replies else None
    elif event.kind is EventKind.TOOL:
        _add_sighting(hook, event)
    return event


def _add_sighting(hook: Hook, event: HookEvent) -> None:
    fields = hook.payload.value("event")
    server = string_at(fields, "details", "server")
    name = hook.payload.required_text("event", "toolName")
    tool = _tool(name, fields.get("input"), [server] if server else hook.servers)
    if event.name == "tool_call":
        event.sighting = hook.start(event, tool)
    elif event.name == "tool_refused":
        reason = texts_of(fields.get("content")) or ""
        event.sighting = hook.run(event, tool, as_result(reason), Outcome.FAILED)
        dropped = Refusal.INCOMPLETE if _STOPPED.fullmatch(reason) else Refusal.DENIED
        event.sighting.refuse(_REFUSALS.found_in(reason) or dropped)
    else:
        event.sighting = hook.run(event, tool, _result(tool, fields), _outcome(tool, fields))
        # The model invokes a skill by reading its file.
        if name == "read" and (skill_file := _SKILL_FILE.search(string_at(tool.input, "path") or "")):
            event.skill = skill_file[1]
    event.sighting.parent_id = _wire_id(hook.payload.text("event", "parentToolCallId"))


def _outcome(tool: Tool, fields: Json) -> Outcome:
    if fields.get("isError") is not True:
        return Outcome.SUCCEEDED
    last_line = (texts_of(fields.get("content")) or "").rpartition("\n")[2]
    return Outcome.CANCELLED if not tool.server and _STOPPED.fullmatch(last_line) else Outcome.FAILED


def _framing(handed: Handed) -> Refusal | None:
    """A command's output is handed on bare, with a last line of Pi's where it failed."""
    last_line = handed.text.rpartition("\n")[2]
    if handed.failed is False or of_pi(handed.text).frame or _STOPPED.fullmatch(last_line):
        return None
    return _REFUSALS.found_in(handed.text) if handed.failed or handed.tool.name != "bash" else None


def _result(tool: Tool, fields: Json) -> Json:
    structured = fields.get("structuredContent")
    if tool.server and is_mcp_result(structured):
        return as_result(structured)
    shown = as_result(fields.get("content"))
    if "structuredContent" in shown:
        return as_result(without(fields, "type", "toolName", "toolCallId", "parentToolCallId", "input"))
    kept = _beyond(structured, shown["content"])
    if not tool.server and (details := fields.get("details")):
        kept["details"] = details
    return result_of(shown["content"], kept)


def _beyond(structured: Json, blocks: list[Json]) -> dict[str, Json]:
    """What a script would be handed, less the text and media that the blocks already hold."""
    fields = structured if isinstance(structured, dict) else {} if structured is None else {"output": structured}
    text = texts_of(blocks) or ""
    if isinstance(fields.get("output"), str) and fields["output"] in text:
        fields = without(fields, "output")
    if "data" in fields and any(fields["data"] == block.get("data") for block in blocks):
        fields = without(fields, "data", "type")
    return dict(fields)


CLIENT = Client(
    title="Pi",
    product=re.compile(r"pi(/| |$)"),
    read_hook=_read_hook,
    tool=_tool,
    ask=lambda reason: {"decision": "ask", "reason": reason},
    has_prompt=lambda payload: member_at(payload, "ctx", "hasUI") is True,
    framing=_framing,
)
