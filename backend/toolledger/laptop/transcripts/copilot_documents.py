"""The first Copilot CLI kept a session as one document. This gives it as the events that later versions write."""

from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, member_at, string_at
from toolledger.laptop.transcripts.copilot_sessions import SESSIONS
from toolledger.laptop.transcripts.entries import LeftOut
from toolledger.laptop.transcripts.history import document_at
from toolledger.laptop.transcripts.records import time_of
from toolledger.rules.clients.fields import Fields
from toolledger.rules.clients.results import texts_of

_MESSAGES = {"user": "user.message", "copilot": "assistant.message"}
_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()

_Event = tuple[str, Json, Json]
"""Its type, its time if that is known, and its data."""


def events_of_document(path: Path) -> Iterator[Json | LeftOut]:
    document = document_at(path)
    id, began = document.required_text("sessionId"), time_of(Fields({"timestamp": document.value("startTime")}))
    later = path.absolute().parent.with_name(SESSIONS)
    if (later / f"{id}.jsonl").exists() or (later / id / "events.jsonl").exists():
        yield LeftOut("Copilot's old files of sessions that it has since moved to its newer format")
        return
    chat, timeline = document.items("chatMessages"), document.items("timeline")
    # A run without a terminal has no timeline.
    events = list(_of_timeline(timeline, chat)) or list(_of_chat(chat))
    for number, (kind, at, data) in enumerate([("session.start", None, {"sessionId": id}), *events]):
        in_order = datetime.fromtimestamp(min(began, _LATEST) + number / 1000, UTC).isoformat()
        yield {"type": kind, "id": f"{id} {number}", "timestamp": at or in_order, "data": data}


def _of_timeline(timeline: list[Json], chat: list[Json]) -> Iterator[_Event]:
    """It has what the user saw. The chat has what the model was told."""
    told = {string_at(message, "tool_call_id"): texts_of(member(message, "content")) for message in chat}
    for item in timeline:
        kind, at, call_id = string_at(item, "type") or "", member(item, "timestamp"), string_at(item, "callId")
        if kind in _MESSAGES:
            yield _MESSAGES[kind], at, {"content": item.get("text"), "attachments": item.get("imageAttachments")}
        elif kind in ("tool_call_requested", "tool_call_completed"):
            call = {"toolCallId": call_id}
            yield "tool.execution_start", at, call | {"name": item.get("name"), "arguments": item.get("arguments")}
            if status := string_at(item, "result", "type"):
                result = {"content": told.get(call_id) or member_at(item, "result", "log")}
                ending = {"success": status == "success", "result": result, "error": {"code": status}}
                yield "tool.execution_complete", at, call | ending


def _of_chat(chat: list[Json]) -> Iterator[_Event]:
    for message in chat:
        role, said = member(message, "role"), {"content": texts_of(member(message, "content"))}
        if role == "user":
            yield "user.message", None, said
        elif role == "tool":
            yield "tool.execution_complete", None, {"toolCallId": message.get("tool_call_id"), "result": said}
        elif role == "assistant":
            yield "assistant.message", None, said | {"toolRequests": list(map(_request, array(message, "tool_calls")))}


def _request(call: Json) -> Json:
    function = {name: member_at(call, "function", name) for name in ("name", "arguments")}
    return function | {"toolCallId": member(call, "id")}
