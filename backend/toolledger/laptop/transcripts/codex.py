"""Codex's transcripts: `sessions/<date>/rollout-*.jsonl`, one for each thread."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, parsed, string_at
from toolledger.common.places import is_within
from toolledger.common.sightings import Outcome, Refusal
from toolledger.laptop.transcripts.codex_runs import (
    CodexCall,
    CodexEnding,
    ending_in_event,
    ending_in_output,
    ending_of,
)
from toolledger.laptop.transcripts.codex_threads import TURN_STARTS, Thread
from toolledger.laptop.transcripts.entries import PROVIDERS_CALLS, USERS_COMMANDS, Entry, LeftOut, is_random, run_key
from toolledger.laptop.transcripts.history import Environment, History, document_at, folder_named, single_document
from toolledger.laptop.transcripts.places import recorded_place
from toolledger.laptop.transcripts.records import Answers, Record, time_of
from toolledger.rules.clients import wire_tool
from toolledger.rules.clients.fields import Fields
from toolledger.wires.prompts import split

_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call")
_PROVIDERS_CALLS = ("web_search_call", "image_generation_call")
_SHOWN = {
    "user_message": "user_message",
    "UserMessage": "user_message",
    "agent_message": "agent_message",
    "AgentMessage": "agent_message",
}
_INNER_CALL_PREFIX = "exec-"


class Codex:
    def __init__(self, _: Path) -> None:
        self._heads: list[Fields] = []
        self._named_thread = ""
        self._undated_from: float | None = None
        """The earliest formats have no envelopes, and a time on their first line only."""
        self._endings: Answers[CodexEnding] = Answers()
        self._shown: set[str] = set()
        self._turn_id, self._may_ask = "", False
        self._cwd: str | None = None
        self._scripts: dict[str, float | None] = {}
        """The turn's `exec` calls, each with the time of its output."""
        self._said: Counter[bytes] = Counter()

    def recognises(self, record: Fields) -> bool:
        return isinstance(record.value("payload"), dict) or _is_bare_head(record)

    def note(self, number: int, fields: Fields) -> Record | None:
        if not self._heads and _is_bare_head(fields):
            self._undated_from = time_of(fields)
            self._note_head(fields)
            return None
        if self._undated_from is not None and fields.value("payload") is None:
            self._undated_from += 0.001  # keeps their order
            record = Record(self._undated_from, number, Fields({"type": "response_item", "payload": fields.value()}))
        elif fields.value("type") in ("session_meta", "turn_context", "response_item", "event_msg", "compacted"):
            if not isinstance(fields.value("payload"), dict):
                raise BadInput("payload must be an object")
            if fields.value("type") == "session_meta":
                self._note_head(_payload(fields))
                return None
            if fields.value("type") == "compacted":  # the rest of it repeats the history
                summary = {"message": fields.value("payload", "message")}
                return Record(time_of(fields), number, Fields(fields.value() | {"payload": summary}))
            record = Record(time_of(fields), number, fields)
        else:
            return None
        self._named_thread = self._named_thread or record.fields.text("payload", "thread_id") or ""
        return record if self._note_payload(record, _payload(record.fields)) else None

    def _note_head(self, head: Fields) -> None:
        head.required_text("id")
        self._heads.append(head)

    def _note_payload(self, record: Record, item: Fields) -> bool:
        kind = item.text("type") or ""
        if kind in _CALLS:
            self._endings.note_call(_id_of(item), record)
        elif kind.endswith("_output"):
            self._endings.note_answer(_id_of(item), record, ending_in_output(item))
        elif ended := ending_in_event(item):
            self._endings.note_answer(_id_of(item), record, ended[1])
        elif kind in _SHOWN and record.fields.value("type") == "event_msg":
            self._shown.add(_SHOWN[kind])
        return not (kind.lower().endswith("reasoning") or kind == "token_count")

    @cached_property
    def _thread(self) -> Thread:
        if self._heads:
            return Thread.of(self._heads)
        if not (id := self._named_thread):  # the head is damaged
            raise BadInput("no line names the session")
        return Thread(id, id, id)

    def read(self, record: Record) -> Iterator[Entry | LeftOut]:
        envelope, item = record.fields.value("type"), _payload(record.fields)
        if envelope == "turn_context" or item.value("type") in TURN_STARTS:
            self._begin_turn(item)
        elif not self._thread.has_copied(self._turn_id, record.fields.value("ordinal")):
            yield from self._own(record, envelope, item)
        elif item.value("type") in _CALLS or (envelope == "event_msg" and item.value("type") in _SHOWN):
            yield LeftOut("copies that a Codex fork or sub-agent holds of its parent's calls and messages")

    def _begin_turn(self, context: Fields) -> None:
        if (turn_id := context.text("turn_id")) and turn_id != self._turn_id:
            self._turn_id, self._scripts = turn_id, {}
        self._cwd = string_at(context.value("cwd")) or self._cwd
        if policy := context.value("approval_policy"):
            self._may_ask = policy != "never"

    def _own(self, record: Record, envelope: str, item: Fields) -> Iterator[Entry | LeftOut]:
        kind = item.text("type") or ""
        if envelope == "compacted":
            yield from self._message("compacted", item.text("message") or "", record.at)
        elif envelope == "event_msg" and kind in _SHOWN:
            yield from self._message(_SHOWN[kind], item.text("message") or _text(item), record.at)
        elif kind == "message" and item.value("role") in ("user", "assistant"):
            # Where the user was shown the messages, those are their copies with the client's context around them.
            name = "user_message" if item.value("role") == "user" else "agent_message"
            if name not in self._shown and (name != "user_message" or split(_text(item)).typed):
                yield from self._message(name, _text(item), record.at)
        elif kind in _CALLS:
            yield self._asked(record, _id_of(item), _call(kind, item))
        elif kind in _PROVIDERS_CALLS:
            yield PROVIDERS_CALLS
        elif ended := ending_in_event(item):
            yield from self._unasked(record, item, *ended)
        elif kind.endswith("_output") and not self._endings.is_asked(_id_of(item)):
            raise BadInput("the call that this output answers is not in the file")

    def _asked(self, record: Record, call_id: str, call: CodexCall) -> Entry:
        endings = self._endings.to(call_id, record)
        if call.name == "exec":
            self._scripts[call_id] = endings[0][0].at if endings else None
        if not endings:
            return self._call(call_id, call, None, record.at)
        at, ending = ending_of([(answer.at, ending) for answer, ending in endings], may_ask=self._may_ask)
        entry = self._call(call_id, call, ending, at)
        entry.asked_at = record.at
        return entry

    def _unasked(
        self, record: Record, event: Fields, call: CodexCall, ending: CodexEnding
    ) -> Iterator[Entry | LeftOut]:
        """An ending whose call the model did not write down by itself."""
        if self._endings.is_asked(call_id := _id_of(event)):
            return
        if event.value("source") in ("user_shell", "userShell"):
            yield USERS_COMMANDS
            return
        entry = self._call(call_id, call, ending, record.at)
        running = [id for id, until in self._scripts.items() if until is None or until >= record.at]
        if call_id.startswith(_INNER_CALL_PREFIX) and len(scripts := running or list(self._scripts)) == 1:
            entry.parent_id = scripts[0]
        yield entry

    def _message(self, name: str, text: str, at: float) -> Iterator[Entry]:
        if not text:
            return
        said = hash_of(self._turn_id if is_random(self._turn_id) else self._thread.root_id, name, text)
        self._said[said] += 1
        reply = {"hook_event_name": "Stop", "last_assistant_message": text}
        hook = reply if name == "agent_message" else {"hook_event_name": "UserPromptSubmit", "prompt": text}
        entry = self._entry(name, f"{said.hex()} {self._said[said]}", at, hook)
        # A sub-agent's prompts are written by a model.
        entry.is_notice = hook is not reply and (name == "compacted" or self._thread.is_agent or not split(text).typed)
        yield entry

    def _call(self, call_id: str, call: CodexCall, ending: CodexEnding | None, at: float) -> Entry:
        hook = {"tool_use_id": call_id, "tool_name": call.name, "tool_input": call.input}
        if ending is None:
            hook |= {"hook_event_name": "PreToolUse"}
        elif ending.outcome is Outcome.FAILED or ending.refusal in (Refusal.BAD_INPUT, Refusal.UNKNOWN_TOOL):
            hook |= {"hook_event_name": "PostToolUseFailure", "error": ending.response}
        else:
            hook |= {"hook_event_name": "PostToolUse", "tool_response": ending.response}
        entry = self._entry("tool_output" if ending else "tool_call", run_key(call_id, at), at, hook)
        entry.item_id, entry.is_unfinished = call.item_id, ending is None or ending.is_doubtful
        if ending:
            entry.outcome, entry.duration_ms, entry.refusal = ending.outcome, ending.duration_ms, ending.refusal
        return entry

    def _entry(self, name: str, key: str, at: float, hook: Json) -> Entry:
        place = {"session_id": self._thread.session_id, "agent_id": self._thread.agent_id} | self._place()
        until = None if self._thread.has_parent else 0
        return Entry(client="codex", name=name, at=at, key=key, hook=hook | place, session_until=until)

    def _place(self) -> Json:
        """The head's repository holds for as long as the thread stays in the folder where it began."""
        thread = self._thread
        cwd = self._cwd or thread.cwd
        git = thread.git if not (cwd and thread.cwd) or is_within(cwd, thread.cwd) else None
        return recorded_place(cwd, member(git, "branch"), member(git, "repository_url"))


def _is_bare_head(record: Fields) -> bool:
    return bool(record.value("id") and record.value("timestamp") and not record.value("type"))


def _payload(record: Fields) -> Fields:
    payload = record.value("payload")
    is_wrapped = payload.get("type") == "item_completed" and isinstance(payload.get("item"), dict)
    return Fields(payload["item"] if is_wrapped else payload)


def _id_of(item: Fields) -> str:
    return item.text("call_id") or item.required_text("id")


def _text(message: Fields) -> str:
    return "\n".join(filter(None, (string_at(part, "text") for part in message.items("content"))))


def _call(kind: str, item: Fields) -> CodexCall:
    """With the name and input that the hook gives it."""
    name, arguments = item.text("name") or kind.removesuffix("_call"), item.value("arguments")
    decoded = parsed(arguments)
    input = item.value("input") or item.value("action") or (arguments if decoded is None else decoded)
    tool = wire_tool("codex", name, input, namespace=item.text("namespace"))
    tool = tool.alias or tool
    return CodexCall(f"mcp__{tool.server}__{tool.name}" if tool.server else tool.name, tool.input, item.text("id"))


def _records_of_document(path: Path) -> list[Json]:
    """The first Codex kept a session as one document, with the head and items that are now lines."""
    document = document_at(path)
    return [document.value("session"), *document.items("items")]


def _places(home: Path, environment: Environment) -> list[Path]:
    own = folder_named(environment, "CODEX_HOME", home / ".codex")
    return [own / "sessions", own / "archived_sessions"]


HISTORY = History(_places, Codex, {"rollout-*.json": single_document(_records_of_document)})
