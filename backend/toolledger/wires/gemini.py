"""Gemini's and Vertex AI's generateContent. Requests may spell a field in camel case or in snake case."""

import re
from collections import Counter, defaultdict
from datetime import datetime

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.wires.dialogue import (
    Declaration,
    MediaTokens,
    Message,
    Reply,
    RequestedCall,
    Result,
    Speaker,
    Usage,
    count,
    has_count,
    joined,
    paragraphs,
)
from toolledger.wires.sse import encode_frame
from toolledger.wires.wire import Assembly, Wire

_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    502: "UNAVAILABLE",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
_CODE_TOOL = "code_execution"
_MODALITIES = {"AUDIO": "audio", "IMAGE": "image", "DOCUMENT": "image", "VIDEO": "video"}
_COUNTS = ("promptTokenCount", "candidatesTokenCount")
_PATH_STEP = re.compile(r"""\[(\d{1,9})\]|\['([^']*)'\]|\["([^"]*)"\]|\.([^.\[]+)""")
_PARTIAL_VALUES = ("stringValue", "numberValue", "boolValue")


def _object(node: Json, *keys: str) -> dict[str, Json] | None:
    return next((value for key in keys if type(value := member(node, key)) is dict), None)


def _parts(content: Json) -> list[Json]:
    """A single part may stand in for a list of one."""
    parts = member(content, "parts")
    return [part for part in (parts if type(parts) is list else [parts]) if type(part) is dict]


def _text(content: Json, *, thought: bool = False) -> str:
    return paragraphs([string(part, "text") for part in _parts(content) if bool(part.get("thought")) == thought])


def _hosted_name(call_or_response: dict[str, Json]) -> str:
    return (string(call_or_response, "toolType", "tool_type") or "").lower()


def _call(part: dict[str, Json]) -> RequestedCall | None:
    if called := _object(part, "functionCall", "function_call"):
        return RequestedCall(string(called, "id"), string(called, "name") or "", called.get("args") or {})
    if code := _object(part, "executableCode", "executable_code"):
        return RequestedCall(
            string(code, "id"), _CODE_TOOL, {key: code[key] for key in code if key != "id"}, by_provider=True
        )
    if hosted := _object(part, "toolCall", "tool_call"):
        return RequestedCall(string(hosted, "id"), _hosted_name(hosted), hosted.get("args") or {}, by_provider=True)
    return None


def _result(part: dict[str, Json]) -> Result | None:
    if ran := _object(part, "codeExecutionResult", "code_execution_result"):
        failed = ran.get("outcome") != "OUTCOME_OK"
        content = {"content": [{"type": "text", "text": string(ran, "output") or ""}], "isError": failed}
        return Result(string(ran, "id"), content, failed, _CODE_TOOL)
    answer = _object(part, "functionResponse", "function_response", "toolResponse", "tool_response")
    if answer is None:
        return None
    response: Json = answer.get("response")
    failed = bool(member(response, "error"))
    media = filter(None, (_object(inner, "inlineData", "inline_data") for inner in _parts(answer)))
    blocks = [{"type": "image"} | inline for inline in media]
    if (text := string(response, "error", "output")) and len(response) == 1:
        content = {"content": [{"type": "text", "text": text}, *blocks], "isError": failed}
    else:
        content = {"content": blocks, "structuredContent": response, "isError": failed}
    return Result(string(answer, "id"), content, failed or None, string(answer, "name") or _hosted_name(answer) or None)


def _read_message(content: Json) -> Message:
    parts = _parts(content)
    return Message(
        Speaker.ASSISTANT if member(content, "role") in ("model", "assistant") else Speaker.USER,
        _text(content),
        _text(content, thought=True),
        tuple(filter(None, map(_call, parts))),
        tuple(filter(None, map(_result, parts))),
    )


def _read_tools(tools: Json) -> list[Declaration]:
    found = []
    for tool in tools if type(tools) is list else [tools]:
        for key, value in tool.items() if type(tool) is dict else ():
            if key in ("functionDeclarations", "function_declarations"):
                found += [Declaration(string(declared, "name") or "", declared) for declared in array(tool, key)]
            else:
                found.append(Declaration(key, {key: value}))
    return found


def _searches(document: Json) -> int:
    """Gemini 2 charges for a prompt that led to searches, and later models for each query."""
    grounds = (member(candidate, "groundingMetadata") for candidate in array(document, "candidates"))
    queries = {query for ground in grounds for query in array(ground, "webSearchQueries") if type(query) is str} - {""}
    return min(len(queries), 1) if (string(document, "modelVersion") or "").startswith("gemini-2") else len(queries)


def _by_modality(usage: dict[str, Json], *keys: str) -> Counter[str]:
    tokens: Counter[str] = Counter()
    for key in keys:
        for detail in array(usage, key):
            if modality := _MODALITIES.get(string(detail, "modality") or ""):
                tokens[modality] += count(detail, "tokenCount")
    return tokens


def _media(usage: dict[str, Json]) -> tuple[MediaTokens, ...]:
    read = _by_modality(usage, "promptTokensDetails", "toolUsePromptTokensDetails")
    cached, written = _by_modality(usage, "cacheTokensDetails"), _by_modality(usage, "candidatesTokensDetails")
    return tuple(
        MediaTokens(modality, max(read[modality] - cached[modality], 0), cached[modality], written[modality])
        for modality in sorted({*read, *cached, *written})
    )


def _usage(usage: dict[str, Json], web_searches: int) -> Usage:
    tier = (string(usage, "serviceTier", "trafficType") or "").lower().removeprefix("on_demand_")
    cached, thoughts = count(usage, "cachedContentTokenCount"), count(usage, "thoughtsTokenCount")
    return Usage(
        input=max(count(usage, "promptTokenCount") - cached, 0) + count(usage, "toolUsePromptTokenCount"),
        output=count(usage, "candidatesTokenCount") + thoughts,
        cache_read=cached,
        reasoning=thoughts,
        media=_media(usage),
        web_searches=web_searches,
        tier=(("service_tier", tier),) if tier else (),
    )


def _read_reply(document: Json) -> Reply:
    candidates, usage = array(document, "candidates"), member(document, "usageMetadata")
    stop_reason = string(candidates[0], "finishReason") if candidates else None
    return Reply(
        messages=tuple(_read_message({"role": "model", "parts": _parts(member(one, "content"))}) for one in candidates),
        id=string(document, "responseId"),
        model=string(document, "modelVersion"),
        stop_reason=stop_reason or string(member(document, "promptFeedback"), "blockReason"),
        usage=_usage(usage, _searches(document)) if has_count(usage, *_COUNTS) else None,
    )


def _set_partial(arguments: dict[str, Json], partial: Json) -> None:
    """Vertex can stream a call's arguments as values at JSON paths. A string comes in several pieces."""
    found = _PATH_STEP.findall(string(partial, "jsonPath") or "")[: jsondoc.MAX_DEPTH // 2]
    steps = [int(index) if index else "".join(names) for index, *names in found]
    value = next((partial[key] for key in _PARTIAL_VALUES if member(partial, key) is not None), None)
    node: Json = arguments
    for number, step in enumerate(steps, 1):
        if type(node) is list and type(step) is int and step <= len(node):
            node += [None] * (step == len(node))
        elif type(node) is dict and type(step) is str:
            node.setdefault(step, None)
        else:
            return
        if number < len(steps):
            node[step] = node[step] or ([] if type(steps[number]) is int else {})
            node = node[step]
        elif type(value) is str and type(node[step]) is str:
            node[step] += value
        elif value is not None:
            node[step] = value


class _Candidate:
    def __init__(self) -> None:
        self.fields: dict[str, Json] = {}
        self.parts: list[dict[str, Json]] = []
        self.closed_at: dict[int, datetime] = {}
        self._texts: dict[int, list[str]] = defaultdict(list)
        self._open_call: int | None = None

    def take(self, part: dict[str, Json], at: datetime) -> None:
        last = len(self.parts) - 1
        if type(text := part.get("text")) is str:
            # Joined, so that a secret which two events share is still found.
            if last in self._texts and self.parts[last].get("thought") == part.get("thought"):
                self.parts[last] |= part
            else:
                self.parts.append(part)
            self._texts[len(self.parts) - 1].append(text)
            return
        called = _object(part, "functionCall")
        if called is None or self._open_call is None or called.get("name"):
            self.parts.append(part)
            self._open_call = last + 1
        number, self._open_call = self._open_call, None
        if called is not None:
            whole = self.parts[number]["functionCall"]
            for partial in array(called, "partialArgs"):
                whole["args"] = _object(whole, "args") or {}
                _set_partial(whole["args"], partial)
            called.pop("partialArgs", None)
            if called.pop("willContinue", None):
                self._open_call = number
                return
        self.closed_at[number] = at

    def document(self) -> Json:
        parts = [
            part | {"text": joined(self._texts[number])} if number in self._texts else part
            for number, part in enumerate(self.parts)
        ]
        return self.fields | {"content": {"role": "model", "parts": parts}}


class _Assembly(Assembly):
    def __init__(self) -> None:
        super().__init__()
        self._fields: dict[str, Json] = {}
        self._candidates: dict[int, _Candidate] = defaultdict(_Candidate)
        self._unfinished: set[int] = set()

    def take(self, event: dict[str, Json], at: datetime) -> None:
        counted = self._fields.get("usageMetadata")
        self._fields |= event
        if counted and not has_count(event.get("usageMetadata"), *_COUNTS):
            self._fields["usageMetadata"] = counted
        for candidate in array(event, "candidates"):
            if type(candidate) is dict:
                index = count(candidate, "index")
                building = self._candidates[index]
                building.fields |= {name: value for name, value in candidate.items() if value != {}}
                for part in _parts(candidate.get("content")):
                    building.take(part, at)
                (self._unfinished.discard if building.fields.get("finishReason") else self._unfinished.add)(index)
                self.is_whole = not self._unfinished
        self.is_whole = self.is_whole or string(event.get("promptFeedback"), "blockReason") is not None
        self.has_ended = bool(event.get("error"))

    def document(self) -> dict[str, Json]:
        return self._fields | {"candidates": [one.document() for _, one in sorted(self._candidates.items())]}

    def calls(self) -> list[tuple[RequestedCall, datetime | None]]:
        return [
            (call, candidate.closed_at.get(number))
            for _, candidate in sorted(self._candidates.items())
            for number, part in enumerate(candidate.parts)
            if (call := _call(part))
        ]


def _error_body(status: int, message: str) -> Json:
    name = _STATUSES.get(status, "INVALID_ARGUMENT" if status < 500 else "INTERNAL")
    return {"error": {"code": status, "message": message, "status": name}}


WIRE = Wire(
    name="gemini",
    messages_key="contents",
    system_keys=("systemInstruction", "system_instruction"),
    read_message=_read_message,
    read_system=_text,
    read_tools=_read_tools,
    read_reply=_read_reply,
    assembly=_Assembly,
    error_body=_error_body,
    error_frame=lambda status, message: encode_frame(jsondoc.dumps(_error_body(status, message))),
    holds_last_frame=True,
)
