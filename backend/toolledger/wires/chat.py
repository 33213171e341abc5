"""OpenAI Chat Completions, as OpenAI and the many compatible servers speak it."""

from collections import defaultdict
from datetime import datetime

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, member_at, string
from toolledger.wires import openai
from toolledger.wires.dialogue import Message, Reply, RequestedCall, Result, Speaker, Usage, arguments_of, count, joined
from toolledger.wires.sse import encode_frame
from toolledger.wires.wire import Assembly, Wire

_GROWING_FIELDS = ("content", "refusal", "reasoning_content", "reasoning")
_INPUT_FIELDS = {"function": "arguments", "custom": "input"}


def _says_something(called: Json) -> bool:
    """Some servers send every field that they know, with empty values."""
    return type(called) is dict and any(called.values())


def _kind(entry: Json) -> str:
    return "custom" if _says_something(member(entry, "custom")) else "function"


def _call(entry: Json) -> RequestedCall:
    if _kind(entry) == "custom":
        return RequestedCall(
            string(entry, "id"), string(entry["custom"], "name") or "", entry["custom"].get("input", "")
        )
    function = member(entry, "function")
    arguments, unparsed = arguments_of(member(function, "arguments"))
    return RequestedCall(string(entry, "id"), string(function, "name") or "", arguments, unparsed=unparsed)


def _entries(message: Json) -> list[Json]:
    """A message's tool calls, and the single `function_call` that came before those."""
    listed = array(message, "tool_calls")
    entries = [entry for entry in listed if string(entry, "id") or _says_something(member(entry, _kind(entry)))]
    single = member(message, "function_call")
    return entries or ([{"function": single}] if _says_something(single) else [])


def _hosted_call(executed: Json) -> RequestedCall:
    """One of the tools that Groq runs itself."""
    arguments, unparsed = arguments_of(member(executed, "arguments"))
    return RequestedCall(None, string(executed, "type") or "", arguments, by_provider=True, unparsed=unparsed)


def _thinking_in(content: Json) -> str:
    """Mistral puts reasoning among the content's parts."""
    return "".join([openai.text_of(member(part, "thinking")) for part in content]) if type(content) is list else ""


def _read_message(message: Json) -> Message:
    speaker, content = openai.SPEAKERS.get(string(message, "role") or "", Speaker.USER), member(message, "content")
    if speaker is Speaker.TOOL:
        result = Result(string(message, "tool_call_id"), openai.tool_result(content), name=string(message, "name"))
        return Message(speaker, results=(result,))
    executed = [tool for tool in array(message, "executed_tools") if string(tool, "type")]
    finished = (tool for tool in executed if tool.get("output") is not None)
    return Message(
        speaker,
        openai.text_of(content) or string(message, "refusal") or "",
        string(message, "reasoning_content", "reasoning") or _thinking_in(content),
        (*map(_hosted_call, executed), *map(_call, _entries(message))),
        tuple([Result(None, openai.tool_result(tool["output"]), name=tool["type"]) for tool in finished]),
    )


def _usage(document: Json) -> Usage | None:
    """In a stream, Groq has it in a member of its own. A server that does not count says 0 throughout."""
    usage = member(document, "usage") or member_at(document, "x_groq", "usage")
    if not count(usage, "prompt_tokens") + count(usage, "completion_tokens"):
        return None
    return openai.usage_of(usage, "prompt_tokens", "completion_tokens", string(document, "service_tier"))


def _read_reply(document: Json) -> Reply:
    choices = array(document, "choices")
    said = (message for choice in choices if type(message := member(choice, "message")) is dict)
    return Reply(
        messages=tuple(_read_message(message | {"role": "assistant"}) for message in said),
        id=string(document, "id"),
        model=string(document, "model"),
        stop_reason=string(choices[0], "finish_reason") if choices else None,
        usage=_usage(document),
    )


class _PartialCall:
    def __init__(self, kind: str, at: datetime) -> None:
        self.kind, self.last_at = kind, at
        self.id: str | None = None
        self.name = ""
        self.fragments: list[str] = []

    def entry(self) -> Json:
        called = {"name": self.name, _INPUT_FIELDS[self.kind]: joined(self.fragments)}
        return {"id": self.id, "type": self.kind, self.kind: called}


class _Choice:
    def __init__(self) -> None:
        self.texts: dict[str, list[str]] = defaultdict(list)
        self.partial_calls: list[_PartialCall] = []
        self.executed: dict[int, tuple[dict[str, Json], datetime]] = {}
        self.finish_reason: str | None = None
        self._by_index: dict[int, _PartialCall] = {}
        self._by_id: dict[tuple[int, str], _PartialCall] = {}

    def take(self, delta: dict[str, Json], at: datetime) -> None:
        for name in _GROWING_FIELDS:
            if type(fragment := delta.get(name)) is str:
                self.texts[name].append(fragment)
        if type(parts := delta.get("content")) is list:
            self.texts["content"].append(openai.text_of(parts))
            self.texts["reasoning"].append(_thinking_in(parts))
        for tool in array(delta, "executed_tools"):
            if string(tool, "type"):
                begun, began_at = self.executed.get(count(tool, "index"), ({}, at))
                self.executed[count(tool, "index")] = begun | tool, began_at
        if "tool_calls" in delta or "function_call" in delta:
            for entry in _entries(delta):
                self._extend(entry, at)

    def _extend(self, entry: dict[str, Json], at: datetime) -> None:
        kind = _kind(entry)
        index, call_id, name = count(entry, "index"), string(entry, "id"), string(entry.get(kind), "name")
        fragment = member(entry.get(kind), _INPUT_FIELDS[kind])
        fragment = fragment if type(fragment) is str or fragment is None else jsondoc.dumps(fragment).decode()
        partial_call = self._by_index.get(index)
        # Some servers put every call at index 0, and tell them apart by id or not at all.
        if partial_call and call_id and partial_call.id not in (None, call_id):
            partial_call = self._by_id.get((index, call_id))
        elif partial_call and name and partial_call.name and not call_id and self._starts_anew(partial_call, fragment):
            partial_call = None
        if partial_call is None:
            partial_call = _PartialCall(kind, at)
            self.partial_calls.append(partial_call)
        self._by_index[index] = partial_call
        if call_id:
            partial_call.id, self._by_id[index, call_id] = call_id, partial_call
        if name and name != partial_call.name:
            partial_call.name += name
        if fragment:
            partial_call.fragments.append(fragment)
        partial_call.last_at = at

    @staticmethod
    def _starts_anew(partial_call: _PartialCall, fragment: str | None) -> bool:
        ends_an_object = bool(partial_call.fragments) and partial_call.fragments[-1].endswith("}")
        return ends_an_object and (fragment or "{").startswith("{") and not _call(partial_call.entry()).unparsed

    def document(self, index: int) -> Json:
        message: dict[str, Json] = {name: joined(fragments) for name, fragments in self.texts.items()}
        if self.executed:
            message["executed_tools"] = [tool for tool, _ in self.executed.values()]
        if self.partial_calls:
            message["tool_calls"] = [partial_call.entry() for partial_call in self.partial_calls]
        return {"index": index, "message": {"role": "assistant"} | message, "finish_reason": self.finish_reason}


class _Assembly(Assembly):
    def __init__(self) -> None:
        super().__init__()
        self._fields: dict[str, Json] = {}
        self._choices: dict[int, _Choice] = defaultdict(_Choice)
        self._unfinished: set[int] = set()

    def take(self, event: dict[str, Json], at: datetime) -> None:
        for choice in array(event, "choices"):
            index = count(choice, "index")
            building = self._choices[index]
            if type(delta := member(choice, "delta")) is dict:
                building.take(delta, at)
            building.finish_reason = string(choice, "finish_reason") or building.finish_reason
            (self._unfinished.discard if building.finish_reason else self._unfinished.add)(index)
            self.is_whole = not self._unfinished
            if usage := member(choice, "usage"):  # where Moonshot puts it
                self._fields["usage"] = usage
        for name, value in event.items():
            if value:
                self._fields[name] = value
        self.has_ended = "error" in self._fields

    def document(self) -> dict[str, Json]:
        return self._fields | {"choices": [choice.document(index) for index, choice in sorted(self._choices.items())]}

    def calls(self) -> list[tuple[RequestedCall, datetime | None]]:
        calls: list[tuple[RequestedCall, datetime | None]] = []
        for _, choice in sorted(self._choices.items()):
            calls += [(_hosted_call(tool), at) for tool, at in choice.executed.values()]
            for partial_call in choice.partial_calls:
                # No event closes a call: its arguments are whole when they parse, or when the model has moved on.
                call = _call(partial_call.entry())
                parses = partial_call.kind == "function" and bool(partial_call.fragments) and not call.unparsed
                calls.append((call, partial_call.last_at if parses or choice.finish_reason or self.is_whole else None))
        return calls


WIRE = Wire(
    name="chat",
    messages_key="messages",
    read_message=_read_message,
    read_system=openai.text_of,
    read_tools=openai.read_tools,
    read_reply=_read_reply,
    assembly=_Assembly,
    error_body=openai.error_body,
    error_frame=lambda status, message: encode_frame(jsondoc.dumps(openai.error_body(status, message))),
)
