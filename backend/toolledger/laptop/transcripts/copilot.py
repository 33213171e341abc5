"""Copilot CLI's sessions: `session-state/<session>/events.jsonl`, which holds those of its sub-agents too."""

from collections.abc import Iterator
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string_at
from toolledger.common.sightings import Outcome
from toolledger.laptop.transcripts.copilot_documents import events_of_document
from toolledger.laptop.transcripts.copilot_sessions import Session, is_event
from toolledger.laptop.transcripts.entries import ATTACHMENTS, UNKNOWN_MESSAGES, USERS_COMMANDS, Entry, LeftOut, run_key
from toolledger.laptop.transcripts.history import Environment, History, folder_named, single_document
from toolledger.laptop.transcripts.places import recorded_place
from toolledger.laptop.transcripts.records import Answers, Record, time_of
from toolledger.rules.artifacts.framing import of_copilot
from toolledger.rules.clients.fields import Fields

_TEXTS = {"user.message": "content", "system.notification": "content", "session.compaction_complete": "summaryContent"}
"""What is said in the user's name, each with the member that holds it."""
_PLACES = ("session.resume", "session.context_changed")
_CALLS = ("assistant.message", "tool.execution_start", "tool.execution_complete")
_STOPPED = ("denied", "rejected")


class Copilot:
    def __init__(self, path: Path) -> None:
        self._session = Session(path)
        self._context: Json = None
        self._endings: Answers[Json] = Answers()
        self._started: dict[str, Json] = {}
        self._requested: set[str] = set()
        self._by_user: set[str] = set()
        self._agents: dict[str, str] = {}
        """By the call that started each. Older versions have no id for them but that call's."""

    def recognises(self, record: Fields) -> bool:
        return is_event(record)

    def note(self, number: int, fields: Fields) -> Record | None:
        self._session.note(fields)
        kind, call_id = fields.text("type"), fields.text("data", "toolCallId") or ""
        if kind == "session.start":  # in a fork it is later than the copies that follow it
            self._context = fields.value("data", "context")
        if kind == "subagent.started":
            self._agents[call_id] = fields.text("agentId") or call_id
        if kind == "tool.user_requested" or fields.value("data", "isUserRequested"):
            self._by_user.add(call_id)
        if kind not in (*_TEXTS, *_PLACES, *_CALLS, "skill.invoked"):
            return None
        record = Record(time_of(fields), number, fields)
        for request in fields.items("data", "toolRequests"):
            self._requested.add(_id_of(request))
            self._endings.note_call(_id_of(request), record)
        if kind == "tool.execution_start":
            self._started[call_id] = fields.value("data")
            if _id_of(fields.value("data")) not in self._requested:
                self._endings.note_call(call_id, record)
        elif kind == "tool.execution_complete":
            self._endings.note_answer(_id_of(fields.value("data")), record, fields.value("data"))
        return record

    def read(self, record: Record) -> Iterator[Entry | LeftOut]:
        fields = record.fields
        kind, data = fields.required_text("type"), fields.value("data") or {}
        if kind in _PLACES:
            self._context = (data if kind == "session.context_changed" else data.get("context")) or self._context
        elif kind in _TEXTS:
            yield from self._message(record, kind)
        elif kind == "assistant.message":
            if text := (fields.text("data", "content") or "").strip():
                yield self._entry(record, hook_event_name="agentStop", response=text)
            yield from (self._call(record, request) for request in fields.items("data", "toolRequests"))
        elif kind == "skill.invoked":
            if data.get("trigger") == "user-invoked":  # the model's use of one is a call
                entry = self._entry(record, hook_event_name=kind)
                entry.skill = fields.required_text("data", "name")
                yield entry
        elif (call_id := _id_of(data)) in self._by_user:
            yield from [USERS_COMMANDS] if kind == "tool.execution_complete" else ()
        elif kind == "tool.execution_start" and call_id not in self._requested:
            yield self._call(record, data)
        elif not self._endings.is_asked(call_id):
            raise BadInput("the call that this result answers is not in the file")

    def _message(self, record: Record, kind: str) -> Iterator[Entry | LeftOut]:
        fields = record.fields
        attached = fields.items("data", "attachments")
        yield from (ATTACHMENTS for _ in attached)
        shown = fields.text("data", _TEXTS[kind]) or " ".join("[attachment]" for _ in attached)
        if text := shown or fields.text("data", "transformedContent"):
            entry = self._entry(record, hook_event_name="userPromptSubmitted", prompt=text)
            is_sent = fields.value("data", "source") not in (None, "user") or entry.hook["agent_id"]
            is_automatic = kind != "user.message" or fields.value("data", "isAutopilotContinuation")
            entry.is_notice = bool(is_sent or is_automatic or not shown)
            yield entry
        elif kind == "user.message":
            yield UNKNOWN_MESSAGES

    def _call(self, asked: Record, request: Json) -> Entry:
        call_id = _id_of(request)
        server = string_at(request, "mcpServerName") or string_at(self._started.get(call_id), "mcpServerName")
        tool = {"tool_use_id": call_id, "toolName": request.get("name") or request.get("toolName")}
        tool |= {"toolArgs": request.get("arguments"), "mcpServerName": server}
        entry = self._entry(asked, hook_event_name="preToolUse", **tool)
        entry.key, entry.spawned_agent_id = run_key(call_id, asked.at), self._agents.get(call_id)
        entry.is_unfinished = True
        if endings := self._endings.to(call_id, asked):
            ended, ending = endings[0]
            entry.name, entry.at, entry.asked_at = "tool.execution_complete", ended.at, asked.at
            entry.hook |= _ending(ending)
            entry.is_unfinished, entry.outcome = False, _outcome(ending)
        return entry

    def _entry(self, record: Record, **hook: Json) -> Entry:
        fields, context = record.fields, self._context
        outer_call = fields.text("data", "parentToolCallId") or ""
        hook["session_id"] = self._session.origin_of(record.at)
        hook["agent_id"] = fields.text("agentId") or self._agents.get(outer_call)
        host, repository = string_at(context, "repositoryHost"), string_at(context, "repository")
        url = host and repository and f"https://{host}/{repository}"
        hook |= recorded_place(string_at(context, "cwd"), string_at(context, "branch"), url)
        name, key = fields.required_text("type"), f"{fields.required_text('id')} {record.at}"
        return Entry(client="copilot", name=name, at=record.at, key=key, hook=hook)


def _id_of(call: Json) -> str:
    if id := string_at(call, "toolCallId"):
        return id
    raise BadInput("toolCallId is missing")


def _ending(ending: Json) -> Json:
    result, error = ending.get("result"), ending.get("error")
    text = string_at(error, "message") or string_at(error) or string_at(result, "content") or string_at(result) or ""
    status = "success" if ending.get("success") is not False else member(error, "code")
    if status not in ("success", *_STOPPED):
        return {"hook_event_name": "postToolUseFailure", "error": text}
    told = {"resultType": status, "textResultForLlm": text, "structuredContent": member(result, "structuredContent")}
    return {"hook_event_name": "postToolUse", "toolResult": told}


def _outcome(ending: Json) -> Outcome | None:
    """Where the record says more than the hook would."""
    if type(exit_code := member(ending.get("shellExecution"), "exitCode")) is int:
        return Outcome.FAILED if exit_code else Outcome.SUCCEEDED
    is_told = "success" in ending or of_copilot(string_at(ending, "result", "content") or "").frame
    return None if is_told else Outcome.UNKNOWN


def _places(home: Path, environment: Environment) -> Iterator[Path]:
    """Older versions follow XDG_STATE_HOME."""
    own = folder_named(environment, "COPILOT_HOME", home / ".copilot")
    for folder in (own, folder_named(environment, "XDG_STATE_HOME", own.parent) / own.name):
        yield folder / "session-state"
        yield from folder.glob("history-session-state")


HISTORY = History(
    _places,
    Copilot,
    {"history-session-state/session_*.json": single_document(events_of_document)},
    side_folders=("session-state/*/*",),
)
