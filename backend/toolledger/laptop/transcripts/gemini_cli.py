"""Gemini CLI's sessions: `tmp/<project>/chats/session-*.jsonl`, or one `.json` document in older versions.

A message or a result is taken as it was first written. Later lines mask, shorten or rewind it for the model's sake.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, member_at, string_at, without
from toolledger.common.sightings import Outcome, Refusal, Tool
from toolledger.laptop.transcripts.entries import ATTACHMENTS, UNKNOWN_MESSAGES, Entry, LeftOut, run_key
from toolledger.laptop.transcripts.gemini_cli_chats import CHATS, Chat, is_head
from toolledger.laptop.transcripts.history import Environment, History, document_at, folder_named, single_document
from toolledger.laptop.transcripts.places import recorded_place
from toolledger.laptop.transcripts.records import Record, time_of
from toolledger.rules.clients import framing_of
from toolledger.rules.clients.fields import Fields
from toolledger.rules.clients.results import as_result
from toolledger.wires.prompts import split

_ENDED = ("success", "error", "cancelled")
_ON_SCREEN_ONLY = ("info", "warning", "error")
_CONTEXT = "<session_context>"
_LOCAL_COMMAND = re.compile(r"/[\w:-]+(\s|\Z)")
_WAS_RUNNING = re.compile(r"\[Operation Cancelled\] (?!Reason: )|(<untrusted_context>\n)?Command was cancelled")
_MCP_TITLE = re.compile(r"(?P<tool_name>\S+) \((?P<server_name>.+) MCP Server\)")
_COPYING_SECONDS = 1
_COPIES = LeftOut("copies that Gemini CLI made of earlier messages as it compressed or restored a chat")


class GeminiCli:
    def __init__(self, path: Path) -> None:
        self._chat = Chat(path)
        self._messages: dict[str, Fields] = {}
        self._first_written: dict[int, list[str]] = {}
        """By line."""
        self._calls: defaultdict[str, dict[str, Fields]] = defaultdict(dict)
        """By their message's id, and then their own."""
        self._open_calls: dict[str, str] = {}
        """Each with its message's id."""
        self._copies: set[str] = set()
        self._unanswered: list[tuple[str, float]] = []

    def recognises(self, record: Fields) -> bool:
        return is_head(record)

    def note(self, number: int, fields: Fields) -> Record | None:
        for message in self._chat.messages_in(fields):
            if not isinstance(message, dict):
                raise BadInput("a message must be an object")
            self._note_message(number, Fields(message))
        ids = self._first_written.get(number)
        return Record(time_of(self._messages[ids[0]]), number, fields) if ids else None

    def _note_message(self, number: int, message: Fields) -> None:
        id, at = message.required_text("id"), time_of(message)
        for call in message.items("toolCalls"):
            if not (call_id := string_at(call, "id")):
                raise BadInput("a call has no id")
            # Its ending may be written under a later message.
            if (asked_in := self._open_calls.pop(call_id, None)) or call_id not in self._calls[id]:
                self._calls[asked_in or id][call_id] = Fields(call)
                if call.get("status") not in _ENDED:
                    self._open_calls[call_id] = asked_in or id
        if id in self._messages:
            return
        self._messages[id] = message
        self._first_written.setdefault(number, []).append(id)
        if message.value("type") == "user":
            self._unanswered.append((id, at))
        elif message.value("type") == "gemini":
            if _is_rewritten(message):
                self._copies |= {id} | {asked for asked, when in self._unanswered if at - when < _COPYING_SECONDS}
            self._unanswered.clear()

    def read(self, record: Record) -> Iterator[Entry | LeftOut]:
        for id in self._first_written[record.number]:
            message = self._messages[id]
            kind, parts = message.value("type"), _parts_of(message.value("content"))
            text = "\n".join(filter(None, map(_text_of, parts))).strip()
            if text.startswith(_CONTEXT):
                continue
            if id in self._copies and (kind != "user" or split(text).typed or not text):
                yield from [_COPIES] if text else ()
            elif kind == "user":
                yield from self._prompt(message, text, parts)
            elif kind == "gemini":
                if text:
                    yield self._entry(message, "gemini", hook_event_name="AfterAgent", prompt_response=text)
                yield from (self._call(message, call) for call in self._calls[id].values())
            elif kind not in _ON_SCREEN_ONLY:
                yield UNKNOWN_MESSAGES

    def _prompt(self, message: Fields, text: str, parts: list[Json]) -> Iterator[Entry | LeftOut]:
        if any(member(part, "functionResponse") for part in parts):  # its call has the result too
            return
        attached = [part for part in parts if member(part, "inlineData") or member(part, "fileData")]
        yield from (ATTACHMENTS for _ in attached)
        if text := text or " ".join("[image]" for _ in attached):
            entry = self._entry(message, "user", hook_event_name="BeforeAgent", prompt=text)
            entry.is_notice = self._chat.is_agent or bool(_LOCAL_COMMAND.match(text)) or not split(text).typed
            yield entry
        else:
            yield UNKNOWN_MESSAGES

    def _call(self, message: Fields, call: Fields) -> Entry:
        own_id, name = call.required_text("id"), call.required_text("name")
        # The id on the wire lacks the name that Gemini CLI puts before it.
        tool = {"tool_use_id": own_id.removeprefix(f"{name}__"), "tool_name": name, "tool_input": call.value("args")}
        if served := _MCP_TITLE.fullmatch(call.text("displayName") or ""):
            tool["mcp_context"] = served.groupdict()
        entry = self._entry(message, "toolCall", hook_event_name="BeforeTool", **tool)
        entry.key, entry.spawned_agent_id = run_key(own_id, entry.at), call.text("agentId")
        entry.is_unfinished = call.value("status") not in _ENDED
        if not entry.is_unfinished:
            entry.asked_at, entry.at = entry.at, time_of(call) if call.value("timestamp") else entry.at
            _add_ending(entry, call)
        return entry

    def _entry(self, message: Fields, name: str, **hook: Json) -> Entry:
        chat, at = self._chat, time_of(message)
        hook |= {"session_id": chat.session_id, "agent_id": chat.agent_id} | recorded_place(chat.cwd, None)
        return Entry(client="gemini-cli", name=name, at=at, key=f"{message.value('id')} {at}", hook=hook)


def _add_ending(entry: Entry, call: Fields) -> None:
    parts, status = _parts_of(call.value("result")), call.value("status")
    answers = [part["functionResponse"] for part in parts if member(part, "functionResponse")]
    # After a masking, each call of a turn has the results of all.
    answer = next((one for one in answers if member(one, "id") == call.value("id")), answers[0] if answers else None)
    response, shown = member(answer, "response"), call.value("resultDisplay")
    error = string_at(response, "error") or (None if status == "success" else string_at(shown))
    text = string_at(response, "output") or error or ""
    beside = [part for part in parts if not member(part, "functionResponse")] if len(answers) < 2 else []
    media = [*array(answer, "parts"), *beside, *array(response, "content")]
    told = {"llmContent": [*filter(None, [text]), *media] if media else text, "returnDisplay": shown or ""}
    failure = {} if status == "success" else {"error": {"message": error}}
    entry.hook |= {"hook_event_name": "AfterTool", "tool_response": told | failure}
    if status == "success":
        return
    reason = framing_of("gemini-cli", Tool(entry.hook["tool_name"]), as_result(error), True)
    entry.refusal = reason if isinstance(reason, Refusal) else None
    if status == "cancelled" and not entry.refusal:
        entry.outcome = Outcome.CANCELLED
        entry.is_unfinished = not (member_at(response, "output") or _WAS_RUNNING.match(error or ""))


def _is_rewritten(answer: Fields) -> bool:
    """An answer that came from a model is first written as text, with the model's name."""
    is_bare = not (answer.value("model") or answer.value("tokens") or answer.value("toolCalls"))
    return is_bare and isinstance(answer.value("content"), list)


def _parts_of(content: Json) -> list[Json]:
    return content if isinstance(content, list) else [] if content is None else [content]


def _text_of(part: Json) -> str | None:
    return None if member(part, "thought") else string_at(part) or string_at(part, "text")


def _records_of_document(path: Path) -> list[Json]:
    document = document_at(path)
    return [without(document.value(), "messages"), *document.items("messages")]


def _places(home: Path, environment: Environment) -> Iterator[Path]:
    return folder_named(environment, "GEMINI_CLI_HOME", home).glob(f".gemini/tmp/*/{CHATS}")


HISTORY = History(_places, GeminiCli, {f"{CHATS}/session-*.json": single_document(_records_of_document)})
