"""Anthropic Messages."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.wires.dialogue import (
    Declaration,
    Message,
    Reply,
    RequestedCall,
    Result,
    Speaker,
    Usage,
    arguments_of,
    count,
    has_count,
    joined,
    paragraphs,
)
from toolledger.wires.sse import encode_frame
from toolledger.wires.wire import Assembly, Wire

_SPEAKERS = {"assistant": Speaker.ASSISTANT, "system": Speaker.SYSTEM}
_CALL_TYPES = ("tool_use", "server_tool_use", "mcp_tool_use")
_GROWING_FIELDS = {"text_delta": "text", "thinking_delta": "thinking", "input_json_delta": "partial_json"}
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def _text(content: Json) -> str:
    if type(content) is list:
        return paragraphs([string(block, "text") for block in content])
    return content if type(content) is str else ""


def _call(block: dict[str, Json], unparsed: bool = False) -> RequestedCall:
    server, toolset, name = string(block, "server_name"), string(block, "toolset_name"), string(block, "name") or ""
    return RequestedCall(
        string(block, "id"),
        f"{toolset}.{name}" if toolset else name,
        block.get("input", {}),
        namespace=server and f"mcp__{server}",
        by_provider=block["type"] != "tool_use",
        unparsed=unparsed,
        parent_id=string(block.get("caller"), "tool_id"),
    )


def _abandoned_calls(document: Json) -> Iterator[RequestedCall]:
    for block in array(document, "incomplete_content"):
        if (kind := (string(block, "type") or "").removeprefix("incomplete_")) in _CALL_TYPES:
            begun, unparsed = arguments_of(block.get("partial_json"))
            yield _call(block | {"type": kind, "id": block.get("tool_use_id"), "input": begun}, unparsed)


def _result(block: dict[str, Json]) -> Result:
    content = block.get("content")
    if block["type"] in ("tool_result", "mcp_tool_result"):
        failed = block.get("is_error") is True or block.get("status") == "failed"
        blocks = [{"type": "text", "text": content}] if type(content) is str else content
        return Result(string(block, "tool_use_id"), {"content": blocks, "isError": failed}, failed)
    failed = (string(content, "type") or "").endswith("_error") or bool(member(content, "return_code"))
    return Result(string(block, "tool_use_id"), {"structuredContent": content, "isError": failed}, failed)


def _read_message(message: Json) -> Message:
    thinking, calls, results = [], [], []
    for block in array(message, "content"):
        if kind := string(block, "type"):
            if "thinking" in block:
                thinking.append(string(block, "thinking"))
            if kind in _CALL_TYPES:
                calls.append(_call(block))
            # A result that says `running` only reports progress. The real one follows, with the same id.
            elif kind.endswith("tool_result") and block.get("status") != "running":
                results.append(_result(block))
    speaker = _SPEAKERS.get(string(message, "role") or "", Speaker.USER)
    return Message(speaker, _text(member(message, "content")), paragraphs(thinking), tuple(calls), tuple(results))


def _read_tools(tools: Json) -> list[Declaration]:
    listed = tools if type(tools) is list else []
    return [Declaration(string(tool, "name", "mcp_server_name", "type") or "", tool) for tool in listed]


def usage_of(usage: dict[str, Json]) -> Usage:
    # Compaction is billed, and is left out of the totals.
    parts = [usage, *(step for step in array(usage, "iterations") if member(step, "type") == "compaction")]

    def total(*path: str) -> int:
        return sum([count(part, *path) for part in parts]) if len(parts) > 1 else count(usage, *path)

    return Usage(
        input=total("input_tokens"),
        output=total("output_tokens"),
        cache_read=total("cache_read_input_tokens"),
        cache_write=total("cache_creation_input_tokens"),
        long_cache_write=total("cache_creation", "ephemeral_1h_input_tokens"),
        reasoning=count(usage, "output_tokens_details", "thinking_tokens"),
        web_searches=count(usage, "server_tool_use", "web_search_requests"),
        is_us_only=usage.get("inference_geo") == "us",
        tier=tuple([(key, value) for key in ("speed", "service_tier") if (value := string(usage, key))]),
    )


def usage_of_others(usage: Json) -> Iterator[tuple[str | None, Usage]]:
    """The totals hold only the model that answered."""
    steps = array(usage, "iterations")
    fallback = next((string(step, "model") for step in steps if member(step, "type") == "fallback_message"), None)
    for step in steps:
        kind, model = member(step, "type"), string(step, "model")
        if kind == "advisor_message" or (kind == "message" and fallback and model not in (None, fallback)):
            yield model, usage_of(step | {"inference_geo": usage.get("inference_geo")})


def _read_reply(document: Json) -> Reply:
    usage, content = member(document, "usage"), array(document, "content")
    return Reply(
        messages=(_read_message({"role": "assistant", "content": content}),) if content else (),
        id=string(document, "id"),
        model=string(document, "model"),
        stop_reason=string(document, "stop_reason"),
        usage=usage_of(usage) if has_count(usage, "input_tokens", "output_tokens") else None,
        usage_of_others=tuple(usage_of_others(usage)),
        abandoned_calls=tuple(_abandoned_calls(document)),
    )


class _Block:
    def __init__(self, start: dict[str, Json]) -> None:
        self.fields = start
        self.fragments: dict[str, list[str]] = defaultdict(list)
        self.closed_at: datetime | None = None
        self.unparsed = False

    def amend(self, delta: dict[str, Json]) -> None:
        if delta.get("type") == "citations_delta":
            self.fields["citations"] = array(self.fields, "citations")
            self.fields["citations"].append(delta.get("citation"))
        else:
            self.fields.update({name: value for name, value in delta.items() if name != "type"})

    def settle(self) -> dict[str, Json]:
        while self.fragments:
            name, fragments = self.fragments.popitem()
            if name != "partial_json":
                self.fields[name] = joined([string(self.fields, name) or "", *fragments])
            elif text := joined(fragments):
                self.fields["input"], self.unparsed = arguments_of(text)
        return self.fields


class _Assembly(Assembly):
    def __init__(self) -> None:
        super().__init__()
        self._message: dict[str, Json] = {}
        self._blocks: list[_Block] = []
        self._by_index: dict[int, _Block] = {}

    def take(self, event: dict[str, Json], at: datetime) -> None:
        kind, index = event.get("type"), event.get("index")
        block = self._by_index.get(index) if type(index) is int else None
        if kind == "content_block_delta":
            if block and type(delta := event.get("delta")) is dict:
                if type(kind := delta.get("type")) is str and (name := _GROWING_FIELDS.get(kind)):
                    if type(fragment := delta.get(name)) is str:
                        block.fragments[name].append(fragment)
                else:
                    block.amend(delta)
        elif kind == "content_block_start":
            if type(index) is int and type(start := event.get("content_block")) is dict:
                self._blocks.append(_Block(start))
                self._by_index[index] = self._blocks[-1]
                if start.get("type") == "fallback" and (model := string(start.get("to"), "model")):
                    self._message["model"] = model
        elif kind == "content_block_stop":
            if block and not event.get("incomplete"):
                block.closed_at = at
        elif kind == "message_start":
            self._update(event.get("message"))
            for whole in array(self._message, "content"):
                if type(whole) is dict:
                    self._blocks.append(_Block(whole))
                    self._blocks[-1].closed_at = at
            self._message["content"] = []
        elif kind == "message_delta":
            self._update(event.get("delta"))
            self._update({name: value for name, value in event.items() if name not in ("type", "delta")})
            self.is_whole = self.is_whole or string(self._message, "stop_reason") is not None
        elif kind == "message_stop":
            self.is_whole = self.has_ended = True
        elif kind == "error":
            self._message["error"] = event.get("error") or "the provider reported an error"
            self.has_ended = True

    def _update(self, fields: Json) -> None:
        if type(fields) is not dict:
            return
        before, usage = self._message.get("usage"), fields.get("usage")
        self._message |= fields
        if type(before) is dict:
            # A later usage leaves out, or sets to null, the counts that have not changed.
            changed = {name: value for name, value in usage.items() if value is not None} if type(usage) is dict else {}
            self._message["usage"] = before | changed

    def document(self) -> dict[str, Json]:
        return self._message | {"content": [block.settle() for block in self._blocks]}

    def calls(self) -> list[tuple[RequestedCall, datetime | None]]:
        blocks = (block for block in self._blocks if block.settle().get("type") in _CALL_TYPES)
        return [(_call(block.fields, block.unparsed), block.closed_at) for block in blocks]


def _error_body(status: int, message: str) -> Json:
    kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "api_error")
    return {"type": "error", "error": {"type": kind, "message": message}}


WIRE = Wire(
    name="anthropic",
    messages_key="messages",
    system_keys=("system",),
    read_message=_read_message,
    read_system=_text,
    read_tools=_read_tools,
    read_reply=_read_reply,
    assembly=_Assembly,
    error_body=_error_body,
    error_frame=lambda status, message: encode_frame(jsondoc.dumps(_error_body(status, message)), "error"),
    continues=lambda settings: string(member(settings, "thread"), "previous_message_id"),
    is_held=lambda settings: bool(settings.get("thread")),
)
