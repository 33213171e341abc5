"""The items of OpenAI Responses. One whose type ends in `_call` is a tool call, and in `_output` a result."""

from collections import deque
from collections.abc import Iterator

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string, string_at
from toolledger.wires import openai
from toolledger.wires.dialogue import Message, RequestedCall, Result, Speaker, arguments_of

_RESULT_FIELDS = ("output", "outputs", "result", "results", "tools", "error")
_BOOKKEEPING = frozenset({"type", "id", "call_id", "status", "execution", "caller", "created_by", *_RESULT_FIELDS})
_APPROVAL_REQUEST = "mcp_approval_request"
_ANSWERED_BY_CLIENT = ("function_call", "custom_tool_call", "local_shell_call", _APPROVAL_REQUEST)
_ALWAYS_HOSTED = ("program", "program_output", "clock_call", "clock_call_output")


def _is_hosted(item: dict[str, Json]) -> bool:
    """The provider runs the call, and puts its result in an item of its own."""
    in_container = (string_at(item, "environment", "type") or "").startswith("container")
    return item.get("execution") == "server" or item["type"] in _ALWAYS_HOSTED or in_container


def _holds_its_result(item: dict[str, Json]) -> bool:
    """The provider runs the call, and no other item answers it. Its status is that of the run."""
    is_answered = string(item, "call_id") or "execution" in item or item["type"] in _ANSWERED_BY_CLIENT
    return item["type"].endswith("_call") and not is_answered


def call_in(item: Json) -> RequestedCall | None:
    """The model asks for a call that needs approval once: the item that runs it later is only its result."""
    kind = string(item, "type") or ""
    if not (kind.endswith("_call") or kind in ("program", _APPROVAL_REQUEST)) or string(item, "approval_request_id"):
        return None
    if "arguments" in item:
        value, unparsed = arguments_of(item["arguments"])
    elif kind == "custom_tool_call":
        value, unparsed = item.get("input", ""), False
    else:
        value, unparsed = {name: field for name, field in item.items() if name not in _BOOKKEEPING}, False
    server = string(item, "server_label")
    return RequestedCall(
        string(item, "call_id", "id"),
        string(item, "name") or kind.removesuffix("_call"),
        value,
        namespace=f"mcp__{server}" if server else string(item, "namespace"),
        item_id=string(item, "id") if string(item, "call_id") else None,
        by_provider=_is_hosted(item) or _holds_its_result(item),
        unparsed=unparsed,
        incomplete=item.get("status") == "incomplete",
        parent_id=string(item.get("caller"), "caller_id"),
    )


def _failed(item: dict[str, Json]) -> bool | None:
    """On most outputs, `completed` says only that the item is whole."""
    status = item.get("status")
    outcomes = [outcome for command in array(item, "output") if (outcome := member(command, "outcome"))]
    if status == "failed" or item.get("error"):
        return True
    if outcomes:
        return any(member(outcome, "type") == "timeout" or member(outcome, "exit_code") for outcome in outcomes)
    tells_success = _holds_its_result(item) or item["type"] in ("apply_patch_call_output", "tool_search_output")
    return False if tells_success and status == "completed" else None


def _content(item: dict[str, Json]) -> dict[str, Json] | None:
    name = "error" if item.get("error") else next((name for name in _RESULT_FIELDS if item.get(name) is not None), None)
    if name == "tools":
        return {"structuredContent": {name: item[name]}}
    if name == "result" and item["type"] == "image_generation_call":
        return {"content": [{"type": "image", "data": item[name]}]}
    return openai.tool_result(item[name]) if name else None


def _results(item: dict[str, Json]) -> tuple[Result, ...]:
    content, failed = _content(item), _failed(item)
    if content is None and failed is None:
        return ()
    call_id = string(item, "approval_request_id", "call_id", "id")
    content = content or openai.tool_result({"status": item.get("status")})
    return (Result(call_id, content | {"isError": bool(failed)}, failed),)


def _refusals(answer: dict[str, Json]) -> tuple[Result, ...]:
    if answer.get("approve") is not False:
        return ()
    reason = openai.tool_result(string(answer, "reason") or {"approve": False})
    return (Result(string(answer, "approval_request_id"), reason, refused=True),)


def read_item(item: Json) -> Message:
    kind = string(item, "type") or "message"
    if type(item) is str:
        return Message(Speaker.USER, item)
    if (call := call_in(item)) or kind.endswith("_call"):
        return Message(Speaker.ASSISTANT, calls=(call,) if call else (), results=_results(item))
    if kind.endswith("_output"):
        return Message(Speaker.ASSISTANT if _is_hosted(item) else Speaker.TOOL, results=_results(item))
    if kind == "mcp_approval_response":
        return Message(Speaker.TOOL, results=_refusals(item))
    if kind == "reasoning":
        return Message(Speaker.ASSISTANT, thinking=openai.text_of(array(item, "content", "summary")))
    speaker = openai.SPEAKERS.get(string(item, "role") or "", Speaker.USER if kind == "message" else Speaker.SYSTEM)
    return Message(speaker, openai.text_of(member(item, "content")))


def with_call_ids(items: list[Json]) -> Iterator[Json]:
    """A tool search that OpenAI runs has no call id, so its output answers the oldest one that is open."""
    searches: deque[str | None] = deque()
    for item in items:
        kind = None if string(item, "call_id") else member(item, "type")
        if kind == "tool_search_call":
            searches.append(string(item, "id"))
        yield item | {"call_id": searches.popleft()} if kind == "tool_search_output" and searches else item
