"""Pi's sessions: `sessions/<folder>/<time>_<session>.jsonl`. All branches of a session's tree are read."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string_at
from toolledger.common.sightings import Refusal, Tool
from toolledger.laptop.transcripts.entries import ATTACHMENTS, UNKNOWN_MESSAGES, USERS_COMMANDS, Entry, LeftOut, run_key
from toolledger.laptop.transcripts.history import Environment, History, document_at, folder_named
from toolledger.laptop.transcripts.pi_lineage import Lineage, is_pis
from toolledger.laptop.transcripts.places import recorded_place
from toolledger.laptop.transcripts.records import Answers, Record, blocks_of, time_of
from toolledger.rules.clients import framing_of
from toolledger.rules.clients.fields import Fields
from toolledger.rules.clients.results import as_result, texts_of
from toolledger.wires.prompts import split

_NOTICES = {"compaction": "summary", "branch_summary": "summary", "custom_message": "content"}
"""Each with the member that holds its text."""
_EXTENSIONS_ROLES = ("custom", "hookMessage")
_BROKEN_OFF = ("aborted", "error")


class Pi:
    def __init__(self, path: Path) -> None:
        self._lineage = Lineage(path)
        self._results: Answers[Json] = Answers()

    def recognises(self, record: Fields) -> bool:
        return is_pis(record)

    def note(self, number: int, fields: Fields) -> Record | None:
        self._lineage.note(fields)
        if fields.text("type") not in ("message", *_NOTICES):
            return None
        record = Record(time_of(fields), number, fields)
        if fields.value("message", "role") == "toolResult":
            self._results.note_answer(fields.required_text("message", "toolCallId"), record, fields.value("message"))
        for call in blocks_of(fields.value("message", "content"), "toolCall"):
            self._results.note_call(Fields(call).required_text("id"), record)
        return record

    def read(self, record: Record) -> Iterator[Entry | LeftOut]:
        fields = record.fields
        role, content = fields.text("message", "role"), fields.value("message", "content")
        if (kind := fields.required_text("type")) in _NOTICES:
            yield from self._input(record, kind, fields.value(_NOTICES[kind]))
        elif role in ("user", *_EXTENSIONS_ROLES):
            yield from self._input(record, role, content)
        elif role == "assistant":
            if text := (texts_of(content) or "").strip():
                reply = {"messages": [{"role": role, "content": text}]}
                yield self._entry(record, role, text, "agent_end", reply)
            for call in blocks_of(content, "toolCall"):
                yield from self._calls(record, call)
        elif role == "bashExecution":
            yield USERS_COMMANDS
        elif role == "toolResult" and not self._results.is_asked(fields.required_text("message", "toolCallId")):
            raise BadInput("the call that this result answers is not in the file")
        elif role not in ("toolResult", "system"):
            yield UNKNOWN_MESSAGES

    def _input(self, record: Record, name: str, content: Json) -> Iterator[Entry | LeftOut]:
        images = blocks_of(content, "image")
        yield from (ATTACHMENTS for _ in images)
        if text := texts_of(content) or " ".join("[image]" for _ in images):
            text = (split(text).typed or text) if text.startswith("<skill ") else text  # as the hook has it
            entry = self._entry(record, name, text, "input", {"text": text})
            entry.is_notice = name != "user"
            yield entry
        else:
            yield UNKNOWN_MESSAGES

    def _calls(self, asked: Record, call: Json) -> Iterator[Entry | LeftOut]:
        """The call, and those that it made."""
        answer = asked.fields.value("message")
        tool = {"toolCallId": call["id"], "toolName": call.get("name"), "input": call.get("arguments")}
        if results := self._results.to(call["id"], asked):
            answered, result = results[0]
            told = {name: result.get(name) for name in ("content", "details", "isError")}
            has_run = _has_run(tool, result, is_timed="durationMs" in answer)
            entry = self._call(asked, "tool_result" if has_run else "tool_refused", tool | told, answered.at)
            entry.duration_ms = result.get("durationMs")
            yield entry
            yield from self._inner_calls(asked, call["id"], result.get("nestedCalls"), answered.at)
        elif answer.get("stopReason") in _BROKEN_OFF:  # Pi runs no call of such an answer
            entry = self._call(asked, "tool_refused", tool | {"content": answer.get("errorMessage")}, asked.at)
            entry.refusal = Refusal.INCOMPLETE
            yield entry
        else:
            yield self._call(asked, "tool_call", tool, asked.at)

    def _inner_calls(self, asked: Record, outer_id: str, nested: Json, at: float) -> Iterator[Entry | LeftOut]:
        """Pi keeps how each ended, and not its result."""
        for inner in array(nested, "calls"):
            id, status, error = string_at(inner, "id"), member(inner, "status"), member(inner, "error")
            if not id:
                raise BadInput("a nested call has no id")
            tool = {"toolCallId": id, "toolName": inner.get("name"), "input": inner.get("arguments")}
            tool |= {"parentToolCallId": outer_id, "content": error, "isError": status == "error"}
            ending = "tool_result" if _has_run(tool, tool, is_timed=False) else "tool_refused"
            entry = self._call(asked, "tool_call" if status == "unfinished" else ending, tool, at)
            entry.duration_ms = inner.get("durationMs")
            yield entry
        if member(nested, "complete") is False:
            yield LeftOut("scripts' calls or inputs that Pi did not write down")

    def _call(self, asked: Record, event_name: str, event: Json, at: float) -> Entry:
        entry = self._entry(asked, "toolCall", "", event_name, event)
        entry.hook["tool_use_id"], entry.key = event["toolCallId"], run_key(event["toolCallId"], asked.at)
        entry.at, entry.asked_at, entry.is_unfinished = at, asked.at, event_name == "tool_call"
        return entry

    def _entry(self, record: Record, name: str, text: str, event_name: str, event: Json) -> Entry:
        """The first format has no ids, and Pi makes up new ones as it upgrades a file."""
        session_id, cwd = self._lineage.origin_of(record.at)
        hook: Json = {"hook_event_name": event_name, "session_id": session_id, "ctx": {"sessionId": session_id}}
        hook |= {"event": event} | recorded_place(cwd, None)
        key = hash_of(session_id, str(record.at), text).hex()
        return Entry(client="pi", name=name, at=record.at, key=key, hook=hook)


def _has_run(tool: Json, result: Json, *, is_timed: bool) -> bool:
    """Where Pi times its calls, one without a duration was stopped before it began. Elsewhere only wording tells."""
    if result.get("isError") is not True or "durationMs" in result:
        return True
    if is_timed:
        return False
    return not framing_of("pi", Tool(str(tool["toolName"])), as_result(result.get("content")), True)


def _places(home: Path, environment: Environment) -> Iterator[Path]:
    agent = folder_named(environment, "PI_CODING_AGENT_DIR", home / ".pi/agent")
    yield agent / "sessions"
    yield folder_named(environment, "PI_CODING_AGENT_SESSION_DIR", agent / "sessions")
    with suppress(OSError, BadInput):
        if chosen := document_at(agent / "settings.json").text("sessionDir"):
            yield Path(chosen).expanduser()


HISTORY = History(_places, Pi)
