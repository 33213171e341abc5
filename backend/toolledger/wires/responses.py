"""OpenAI Responses. Its messages are items, which a stream sends in pieces."""

from datetime import datetime

from msgspec.structs import replace

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, member_at, string
from toolledger.wires import openai
from toolledger.wires.dialogue import Reply, RequestedCall, Usage, count, has_count, joined
from toolledger.wires.responses_items import call_in, read_item, with_call_ids
from toolledger.wires.sse import encode_frame
from toolledger.wires.wire import Assembly, Wire

_GROWING_FIELDS = {
    "response.output_text.delta": "content",
    "response.refusal.delta": "content",
    "response.reasoning_text.delta": "content",
    "response.reasoning_summary_text.delta": "summary",
    "response.function_call_arguments.delta": "arguments",
    "response.mcp_call_arguments.delta": "arguments",
    "response.custom_tool_call_input.delta": "input",
    "response.code_interpreter_call_code.delta": "code",
}
_CLOSING_FIELDS = {
    "response.function_call_arguments.done": "arguments",
    "response.custom_tool_call_input.done": "input",
}
_FREE_WEB_ACTIONS = ("open_page", "find_in_page")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def _usage(document: Json, items: list[Json]) -> Usage | None:
    usage = openai.usage_of(
        member(document, "usage"), "input_tokens", "output_tokens", string(document, "service_tier")
    )
    if usage is None:
        return None
    kinds = [member(item, "type") for item in items]
    actions = (item.get("action") for item in items if member(item, "type") == "web_search_call")
    searches = sum(member(action, "type") not in _FREE_WEB_ACTIONS for action in actions)
    counted = member_at(document, "tool_usage", "web_search")
    return replace(
        usage,
        web_searches=count(counted, "num_requests") if has_count(counted, "num_requests") else searches,
        file_searches=kinds.count("file_search_call"),
        is_partial="image_generation_call" in kinds,  # another model draws the image
    )


def _read_reply(document: Json) -> Reply:
    # A compaction answers with the history to go on from, and none of that is new.
    items = [] if member(document, "object") == "response.compaction" else array(document, "output")
    return Reply(
        messages=tuple(map(read_item, with_call_ids(items))),
        id=string(document, "id"),
        model=string(document, "model"),
        stop_reason=string(member(document, "incomplete_details"), "reason") or string(document, "status"),
        usage=_usage(document, items),
    )


class _Item:
    def __init__(self, fields: dict[str, Json]) -> None:
        self.fields = fields
        self.fragments: dict[str, list[str]] = {}
        self.closed_at: datetime | None = None

    def close(self, fields: dict[str, Json], at: datetime) -> None:
        self.fields, self.fragments, self.closed_at = self.document() | fields, {}, self.closed_at or at

    def is_start_of(self, done: dict[str, Json]) -> bool:
        """Some servers give all items one id, and OpenAI changes a tool search's call id on the way."""
        is_open = self.closed_at is None and (item_id := string(done, "id")) and self.fields.get("id") == item_id
        keys = ("type",) if is_open else ("type", "call_id")
        return all(self.fields.get(key) in (None, done.get(key)) for key in keys)

    def document(self) -> dict[str, Json]:
        texts: dict[str, Json] = {name: joined(fragments) for name, fragments in self.fragments.items()}
        for name, part_type in (("content", "output_text"), ("summary", "summary_text")):
            if name in texts:
                texts[name] = [{"type": part_type, "text": texts[name]}]
        return self.fields | texts


class _Assembly(Assembly):
    def __init__(self) -> None:
        super().__init__()
        self._response: dict[str, Json] = {}
        self._items: list[_Item] = []
        self._by_index: dict[int, _Item] = {}
        self._by_id: dict[str, _Item] = {}

    def take(self, event: dict[str, Json], at: datetime) -> None:
        kind, index = string(event, "type") or "", count(event, "output_index")
        if name := _GROWING_FIELDS.get(kind):
            if (item := self._find(string(event, "item_id"), index)) and type(delta := event.get("delta")) is str:
                item.fragments.setdefault(name, []).append(delta)
        elif name := _CLOSING_FIELDS.get(kind):
            if item := self._find(string(event, "item_id"), index):
                item.close({name: event[name]} if name in event else {}, at)
        elif type(fields := event.get("item")) is dict:
            if kind == "response.output_item.added":
                self._add(fields, index)
            elif kind == "response.output_item.done":
                self._close(fields, index, at)
        elif type(response := event.get("response")) is dict:
            self._response |= response
            if kind in _LAST_EVENTS:
                self._end(array(response, "output"), at)
        elif kind == "error" or event.get("error"):
            self._response["error"] = event.get("error") or event
            self.has_ended = True

    def _find(self, item_id: str | None, index: int) -> _Item | None:
        at_index = self._by_index.get(index)
        if at_index and at_index.fields.get("id") == item_id:
            return at_index
        return self._by_id.get(item_id or "") or at_index

    def _add(self, fields: dict[str, Json], index: int) -> _Item:
        item = self._by_index[index] = _Item(fields)
        self._items.append(item)
        if item_id := string(fields, "id"):
            self._by_id[item_id] = item
        return item

    def _close(self, fields: dict[str, Json], index: int, at: datetime) -> None:
        item = self._find(string(fields, "id"), index)
        (item if item and item.is_start_of(fields) else self._add(fields, index)).close(fields, at)

    def _end(self, output: list[Json], at: datetime) -> None:
        self.is_whole = self.has_ended = True
        # The last event may repeat the items, leave them out, or be the only one to hold them.
        if len(output) >= len(self._items):
            closed = {string(item.fields, "call_id", "id"): item.closed_at for item in self._items}
            self._items = [_Item(fields) for fields in output if type(fields) is dict]
            for item in self._items:
                item.closed_at = closed.get(string(item.fields, "call_id", "id")) or at

    def document(self) -> dict[str, Json]:
        return self._response | {"output": [item.document() for item in self._items]}

    def calls(self) -> list[tuple[RequestedCall, datetime | None]]:
        return [(call, item.closed_at) for item in self._items if (call := call_in(item.document()))]


def _error_frame(status: int, message: str) -> bytes:
    # OpenAI's SDKs raise on `error`; others read the event's own `code` and `message`.
    body = openai.error_body(status, message)
    return encode_frame(jsondoc.dumps(body["error"] | {"type": "error"} | body), "error")


WIRE = Wire(
    name="responses",
    messages_key="input",
    system_keys=("instructions",),
    read_message=read_item,
    read_system=openai.text_of,
    read_tools=openai.read_tools,
    read_reply=_read_reply,
    assembly=_Assembly,
    error_body=openai.error_body,
    error_frame=_error_frame,
    echoed_keys=frozenset({"tools", "instructions"}),
    continues=lambda settings: string(settings, "previous_response_id"),
    is_held=lambda settings: settings.get("store") is not False or settings.get("background") is True,
)
