"""Codex's transcripts: `sessions/<date>/rollout-*.jsonl`, one for each thread."""

from collections import Counter
from collections.abc import Iterator

from toolledger.clients import wire_tool
from toolledger.clients.fields import Fields
from toolledger.errors import BadInput
from toolledger.hashing import hash_of
from toolledger.jsondoc import Json
from toolledger.jsonfields import parsed, string_at
from toolledger.sightings import Outcome
from toolledger.transcripts.codex_runs import Call, Ending, ending_in_event, ending_in_output
from toolledger.transcripts.entries import Entry, is_random, run_key, time_of

_UNHOOKED = ("exec", "wait", "write_stdin", "tool_search")
_CLIENT_CONTEXT = ("<environment_context>", "<user_instructions>")


class Codex:
    def __init__(self) -> None:
        self._thread_id = self._session_id = self._root_id = self._turn_id = ""
        self._is_fork = False
        self._own_from = 0
        """The ordinal before which a sub-agent's records are copies of its parent's."""
        self._undated_at: float | None = None
        """The earliest format has no envelopes, and a time on its first line only."""
        self._calls: dict[str, Call] = {}
        self._running: dict[str, tuple[Call, Entry]] = {}
        self._said: Counter[bytes] = Counter()

    def recognises(self, record: Fields) -> bool:
        return isinstance(record.value("payload"), dict) or _is_bare_head(record)

    def read(self, record: Fields) -> Iterator[Entry]:
        if not self._thread_id and _is_bare_head(record):
            self._undated_at = time_of(record)
            self._begin(record)
        elif self._undated_at is not None:
            self._undated_at += 0.001  # keeps their order
            yield from self._bare_message(record, self._undated_at)
            yield from self._item(record, self._undated_at)
        elif (kind := record.value("type")) in ("session_meta", "turn_context", "response_item", "event_msg"):
            if not isinstance(record.value("payload"), dict):
                raise BadInput("payload must be an object")
            yield from self._enveloped(kind, record, Fields(record.value("payload")))

    def finish(self) -> list[Entry]:
        running, self._running = self._running, {}
        return [entry for _, entry in running.values()]

    def _enveloped(self, kind: str, record: Fields, payload: Fields) -> Iterator[Entry]:
        if kind == "session_meta":
            self._begin(payload)
        elif kind == "turn_context" or payload.value("type") == "task_started":
            self._turn_id = payload.text("turn_id") or self._turn_id
        elif not self._is_inherited(record):
            self._thread_id = self._thread_id or payload.text("thread_id") or ""  # where the first line is damaged
            yield from (self._item if kind == "response_item" else self._event)(payload, time_of(record))

    def _begin(self, meta: Fields) -> None:
        """A fork's own head may be followed by a copy of its parent's."""
        self._root_id = meta.required_text("id")
        if not self._thread_id:
            self._thread_id, self._session_id = self._root_id, meta.text("session_id") or ""
            self._is_fork = bool(meta.value("forked_from_id"))
            own_from = meta.value("subagent_history_start_ordinal")
            self._own_from = own_from if type(own_from) is int else 0

    def _is_inherited(self, record: Fields) -> bool:
        """A copy has the time of the copying, so only its original can be placed. Both ids are UUIDv7."""
        ordinal = record.value("ordinal")
        is_older = is_random(self._turn_id) and self._turn_id[14:15] == "7" and self._turn_id < self._thread_id
        return (self._is_fork and is_older) or (type(ordinal) is int and ordinal < self._own_from)

    def _item(self, item: Fields, at: float) -> Iterator[Entry]:
        """Something that the model wrote or was handed."""
        kind, call_id = item.text("type") or "", item.text("call_id") or ""
        if kind in ("function_call", "custom_tool_call", "local_shell_call", "tool_search_call"):
            if call_id:
                self._calls[call_id] = _call(kind, item)
        elif kind.endswith("_output") and (call := self._calls.pop(call_id, None)):
            if kind == "tool_search_output":
                yield self._run(call_id, call, Ending({"tools": item.value("tools")}, Outcome.SUCCEEDED), at)
            elif ending := ending_in_output(item.value("output")):
                entry = self._run(call_id, call, ending, at)
                if ending.is_running:
                    self._running[call_id] = call, entry
                else:
                    yield entry

    def _event(self, event: Fields, at: float) -> Iterator[Entry]:
        """Something that the user was shown."""
        if event.value("type") == "item_completed" and isinstance(event.value("item"), dict):
            event = Fields(event.value("item"))
        match event.value("type"):
            case "user_message" | "UserMessage":
                yield from self._message("user_message", event.text("message") or _text(event), at)
            case "agent_message" | "AgentMessage":
                yield from self._message("agent_message", event.text("message") or _text(event), at)
            case "task_complete" | "turn_aborted":
                self._calls.clear()
                yield from self.finish()
            case _ if ended := ending_in_event(event):
                yield from self._ended(event.text("call_id") or event.required_text("id"), *ended, at)

    def _ended(self, call_id: str, told: Call, ending: Ending | None, at: float) -> Iterator[Entry]:
        asked = self._running.pop(call_id)[0] if call_id in self._running else self._calls.pop(call_id, None)
        if ending and asked:
            yield self._run(call_id, asked, ending, at)
        elif ending and call_id.startswith("exec-"):  # a script's call; any other is the user's own, or already told
            entry = self._run(call_id, told, ending, at)
            scripts = [id for id, call in self._calls.items() if call.name == "exec"]
            entry.parent_id = scripts[0] if len(scripts) == 1 else None
            yield entry

    def _bare_message(self, item: Fields, at: float) -> Iterator[Entry]:
        if item.value("type") == "message" and not (text := _text(item)).startswith(_CLIENT_CONTEXT):
            yield from self._message("user_message" if item.value("role") == "user" else "agent_message", text, at)

    def _message(self, name: str, text: str, at: float) -> Iterator[Entry]:
        # A sub-agent's prompt is the input of the call that started it.
        if not text or (name == "user_message" and self._agent_id):
            return
        said = hash_of(self._turn_id if is_random(self._turn_id) else self._root_id or self._thread_id, name, text)
        self._said[said] += 1
        prompt = {"hook_event_name": "UserPromptSubmit", "prompt": text}
        hook = prompt if name == "user_message" else {"hook_event_name": "Stop", "last_assistant_message": text}
        yield self._entry(name, f"{said.hex()} {self._said[said]}", at, hook)

    def _run(self, call_id: str, call: Call, ending: Ending, at: float) -> Entry:
        hook = {"tool_use_id": call_id, "tool_name": call.name, "tool_input": call.input}
        if ending.outcome is Outcome.FAILED:
            hook |= {"hook_event_name": "PostToolUseFailure", "error": ending.response}
        else:
            hook |= {"hook_event_name": "PostToolUse", "tool_response": ending.response}
        entry = self._entry("tool_output", run_key(call_id, at), at, hook)
        entry.outcome, entry.duration_ms = ending.outcome, ending.duration_ms
        entry.item_id, entry.unhooked = call.item_id, call.name in _UNHOOKED
        return entry

    @property
    def _agent_id(self) -> str | None:
        return self._thread_id if self._session_id not in ("", self._thread_id) else None

    def _entry(self, name: str, key: str, at: float, hook: Json) -> Entry:
        if not self._thread_id:
            raise BadInput("no line before this one names the session")
        place = {"session_id": self._session_id or self._thread_id, "agent_id": self._agent_id}
        return Entry(client="codex", name=name, at=at, key=key, hook=hook | place)


def _is_bare_head(record: Fields) -> bool:
    return bool(record.value("id") and record.value("timestamp") and not record.value("type"))


def _text(message: Fields) -> str:
    return "\n".join(filter(None, (string_at(part, "text") for part in message.items("content"))))


def _call(kind: str, item: Fields) -> Call:
    """With the name and input that the hook gives it."""
    name, arguments = item.text("name") or kind.removesuffix("_call"), item.value("arguments")
    decoded = parsed(arguments)
    input = item.value("input") or item.value("action") or (arguments if decoded is None else decoded)
    tool = wire_tool("codex", name, input, namespace=item.text("namespace"))
    tool = tool.alias or tool
    return Call(f"mcp__{tool.server}__{tool.name}" if tool.server else tool.name, tool.input, item.text("id"))
