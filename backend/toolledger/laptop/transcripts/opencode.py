"""OpenCode's sessions. A sub-agent has a session of its own, as it has for the hooks."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, member_at, string_at, without
from toolledger.laptop.connect import jsonc
from toolledger.laptop.transcripts.entries import ATTACHMENTS, PROVIDERS_CALLS, USERS_COMMANDS, Entry, LeftOut
from toolledger.laptop.transcripts.history import Environment, History, folder_named
from toolledger.laptop.transcripts.opencode_stores import session_in_files, sessions_in_database
from toolledger.laptop.transcripts.places import recorded_place
from toolledger.laptop.transcripts.records import Record, blocks_of
from toolledger.rules.clients.fields import Fields
from toolledger.rules.clients.results import texts_of

_RUN_BY_USER = "The following tool was executed by the user"
_QUOTED_FILES = ("text/plain", "application/x-directory")
"""Their content is in a text part beside them."""
_LATEST_MS = 2**47


class OpenCode:
    def __init__(self, _: Path) -> None:
        self._is_users_command = False

    def recognises(self, record: Fields) -> bool:
        return bool(record.value("sessionID") and record.value("session"))

    def note(self, number: int, fields: Fields) -> Record | None:
        at = _seconds(fields.value("time", "created") or fields.value("metadata", "time", "created"))
        if at is None:
            raise BadInput("time.created is not a time")
        return Record(at, number, fields)

    def read(self, record: Record) -> Iterator[Entry | LeftOut]:
        message, parts = record.fields, record.fields.items("parts")
        if not message.value("time"):
            yield LeftOut("messages in the format of OpenCode's first weeks")
        elif record.at < (_seconds(message.value("session", "time", "created")) or 0):
            yield LeftOut("copies that an OpenCode fork holds of its parent's messages")
        elif message.value("role") == "user":
            self._is_users_command = texts_of(parts) == _RUN_BY_USER
            yield from [USERS_COMMANDS] if self._is_users_command else _prompt(record, parts)
        elif not self._is_users_command:
            yield from (_reply(record, part) for part in blocks_of(parts, "text") if _has_words(part))
            yield from (_call(record, Fields(part)) for part in blocks_of(parts, "tool"))


def _prompt(record: Record, parts: list[Json]) -> Iterator[Entry | LeftOut]:
    attached = [part for part in blocks_of(parts, "file") if part.get("mime") not in _QUOTED_FILES]
    yield from (ATTACHMENTS for _ in attached)
    stand_ins = [part.get("prompt") for part in blocks_of(parts, "subtask")] + ["[image]" for _ in attached]
    texts = list(filter(_has_words, blocks_of(parts, "text"))) or [{"type": "text", "text": text} for text in stand_ins]
    if texts:
        entry = _chat_message(record, record.fields.required_text("id"), record.at, texts)
        entry.is_notice = bool(record.fields.value("session", "parentID")) or all(one.get("synthetic") for one in texts)
        yield entry


def _reply(record: Record, part: Json) -> Entry:
    id, at = Fields(part).required_text("id"), _seconds(member_at(part, "time", "start")) or record.at
    if record.fields.value("summary") is True:
        entry = _chat_message(record, id, at, [part])
        entry.is_notice = True
        return entry
    idle = {"type": "session.idle", "properties": {"sessionID": record.fields.required_text("sessionID")}}
    return _entry(record, "text", id, at, hook_event_name="event", event=idle, reply=part["text"])


def _chat_message(record: Record, id: str, at: float, parts: list[Json]) -> Entry:
    input = {"sessionID": record.fields.required_text("sessionID")}
    return _entry(record, "message", id, at, hook_event_name="chat.message", input=input, output={"parts": parts})


def _call(record: Record, part: Fields) -> Entry | LeftOut:
    if part.value("metadata", "providerExecuted"):
        return PROVIDERS_CALLS
    call_id, status = part.required_text("callID"), part.value("state", "status")
    call = {
        "sessionID": record.fields.required_text("sessionID"),
        "callID": call_id,
        "tool": part.required_text("tool"),
    }
    arguments = part.value("state", "input")
    hook: Json = {"hook_event_name": "tool.execute.before", "input": call, "output": {"args": arguments}}
    if status == "completed":
        output = without(part.value("state"), "status", "input", "time")
        hook = {"hook_event_name": "tool.execute.after", "input": call | {"args": arguments}, "output": output}
    elif status == "error":
        failed = {
            "type": "message.part.updated",
            "properties": {"part": call | {"type": "tool", "state": part.value("state")}},
        }
        hook = {"hook_event_name": "event", "event": failed}
    start, end = (_seconds(part.value("state", "time", name)) for name in ("start", "end"))
    hook |= {"tool_use_id": call_id, "servers": _servers_at(_cwd_of(record.fields))}
    entry = _entry(record, "tool", part.required_text("id"), end or start or record.at, **hook)
    entry.asked_at, entry.is_unfinished = start, status not in ("completed", "error")
    entry.duration_ms = round((end - start) * 1000) if start and end else None
    if call["tool"] == "task":
        entry.spawned_agent_id = string_at(part.value("state", "metadata"), "sessionId")
    return entry


def _entry(record: Record, name: str, key: str, at: float, **hook: Json) -> Entry:
    hook |= {"session_id": record.fields.required_text("sessionID")} | recorded_place(_cwd_of(record.fields), None)
    return Entry(client="opencode", name=name, at=at, key=key, hook=hook, session_until=0)


def _cwd_of(message: Fields) -> str | None:
    return message.text("path", "cwd") or message.text("session", "directory")


def _has_words(part: Json) -> bool:
    return bool((string_at(part, "text") or "").strip())


def _seconds(milliseconds: Json) -> float | None:
    return milliseconds / 1000 if type(milliseconds) in (int, float) and 0 < milliseconds < _LATEST_MS else None


@lru_cache(maxsize=256)
def _servers_at(cwd: str | None) -> list[str]:
    """Nothing in a record marks a tool as an MCP server's, so these are the servers in today's settings."""
    own = folder_named(os.environ, "XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    servers: list[str] = []
    for folder in (own, *((Path(cwd, ".opencode"), Path(cwd), *Path(cwd).parents) if cwd else ())):
        for path in filter(os.path.isfile, (folder / "opencode.json", folder / "opencode.jsonc")):
            with suppress(OSError, ValueError, RecursionError):
                named = member(jsonc.parse(path.read_text("utf-8-sig")), "mcp")
                servers += named if isinstance(named, dict) else ()
    return servers


def _places(home: Path, environment: Environment) -> Iterator[Path]:
    data = folder_named(environment, "XDG_DATA_HOME", home / ".local/share") / "opencode"
    yield data / (environment.get("OPENCODE_DB") or "opencode.db")
    yield from data.glob("opencode*.db")
    for folder in ("storage/session", "project/*/storage/session/info"):
        yield from data.glob(folder)


HISTORY = History(
    _places,
    OpenCode,
    {"opencode*.db": sessions_in_database, "storage/session/*/ses_*.json": session_in_files},
    side_folders=("storage/part", "storage/message", "opencode/snapshot", "opencode/worktree"),
)
