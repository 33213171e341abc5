"""A conversation as Gemini's `systemInstruction` and `contents`."""

import mimetypes
from dataclasses import dataclass
from itertools import groupby, takewhile

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules import RewrittenTools
from toolledger.wires.translation import signatures
from toolledger.wires.translation.generation import SELF_TUNING, version_of
from toolledger.wires.translation.messages import (
    Content,
    Media,
    Message,
    Request,
    SearchResult,
    Text,
    ToolResult,
    ToolUse,
    blocks_of,
    read,
)

_BILLING_LINE = "x-anthropic-billing-header:"
_UNSPOKEN = ("thinking", "redacted_thinking", "tool_addition", "tool_removal", "fallback")
_GO_ON = {"role": "user", "parts": [{"text": "Continue from where you stopped, without repeating anything."}]}


@dataclass(frozen=True, slots=True)
class _EarlierCall:
    position: int
    naming: dict[str, str]
    """The `name`, and Gemini's own `id` if it gave one, which the response repeats."""


class Conversation:
    def __init__(self, tools: RewrittenTools, model: str) -> None:
        self._tools = tools
        self._is_current = version_of(model) >= 3
        self._takes_prefill = version_of(model) < SELF_TUNING
        self._calls: dict[str, _EarlierCall] = {}
        self._unanswered: set[str] = set()

    def fields(self, request: Request) -> dict[str, Json]:
        shown = _still_shown(request.messages)
        opening = list(takewhile(lambda message: message.role != "assistant", shown))
        instructions = [request.system, *(message.content for message in opening if message.role == "system")]
        system = [part for content in instructions for part in self._parts(content)]
        system = [part for part in system if not part.get("text", "").startswith(_BILLING_LINE)]
        turns = [*(message for message in opening if message.role == "user"), *shown[len(opening) :]]
        contents: list[Json] = []
        for is_model, run in groupby(turns, lambda message: message.role == "assistant"):
            messages = list(run)
            groups = [self._model_parts(messages)] if is_model else self._user_parts(messages)
            follows_user = bool(contents) and contents[-1]["role"] == "user"
            if not follows_user and any("functionCall" in part for part in groups[0]):
                contents.append(_GO_ON)  # Gemini refuses a call that nothing prompted
            contents += [{"role": "model" if is_model else "user", "parts": parts} for parts in groups if parts]
        if not contents:
            raise BadInput("messages holds nothing to send: at least one message must have content")
        if contents[-1]["role"] == "model" and not (self._takes_prefill and turns[-1].role == "assistant"):
            contents.append(_GO_ON)
        return {"contents": contents, **({"systemInstruction": {"parts": system}} if system else {})}

    def _model_parts(self, messages: list[Message]) -> list[Json]:
        blocks = [block for message in messages for block in blocks_of(message.content)]
        carried = signatures.signatures_in([block.get("signature") for block in blocks])
        parts, calls = [], 0
        for block in blocks:
            if block.get("type") == "tool_use":
                parts.append(self._call(read(block, ToolUse, "a tool_use block"), carried, calls))
                calls += 1
            else:
                parts += self._block_parts(block)
        if signatures.TEXT in carried and parts and "text" in parts[0]:
            parts[0]["thoughtSignature"] = carried[signatures.TEXT]
        return parts

    def _call(self, use: ToolUse, carried: dict[str, str], position: int) -> Json:
        origin = signatures.origin_of(use.id, carried)
        name, arguments = self._tools.to_model(use.name, use.input)
        naming = {"name": name, **({"id": origin.call_id} if origin.call_id else {})}
        self._calls[use.id] = _EarlierCall(position, naming)
        self._unanswered.add(use.id)
        part: dict[str, Json] = {"functionCall": {**naming, "args": arguments}}
        if origin.signature not in ("", signatures.UNKNOWN_SIGNATURE):
            part["thoughtSignature"] = origin.signature
        elif self._is_current and position == 0:
            part["thoughtSignature"] = signatures.UNKNOWN_SIGNATURE
        return part

    def _user_parts(self, messages: list[Message]) -> list[list[Json]]:
        """The responses, then all else: Gemini refuses a turn that mixes the two."""
        answered: list[tuple[int, Json]] = []
        others: list[Json] = []
        for message in messages:
            if message.role == "system":
                others += [_as_reminder(part) for part in self._parts(message.content)]
                continue
            for block in blocks_of(message.content):
                if block.get("type") == "tool_result":
                    answered += self._responses(read(block, ToolResult, "a tool_result block"), others)
                else:
                    others += self._block_parts(block)
        # Without ids, only their order tells which of two calls to one tool a response answers.
        return [[part for _, part in sorted(answered, key=lambda pair: pair[0])], others]

    def _responses(self, result: ToolResult, others: list[Json]) -> list[tuple[int, Json]]:
        """Gemini takes one response for each call, so the later results of a running call go among the `others`."""
        call = self._calls.get(result.tool_use_id)
        if call is None:
            raise BadInput(f"the tool_result for {result.tool_use_id[:64]!r} follows no tool_use with that id")
        parts = self._parts(result.content)
        failed = result.is_error or result.status == "failed"
        if result.status == "running":
            parts.insert(0, {"text": "The call is still running."})
        if result.tool_use_id not in self._unanswered:
            others += [{"text": f"A later {'error' if failed else 'result'} of {call.naming['name']}:"}, *parts]
            return []
        self._unanswered.remove(result.tool_use_id)
        text = "\n".join(part["text"] for part in parts if "text" in part)
        response: dict[str, Json] = {**call.naming, "response": {"error" if failed else "output": text}}
        if media := [part for part in parts if "text" not in part]:
            if self._is_current and all("inlineData" in part for part in media):
                response["parts"] = media
            else:
                others += [{"text": f"Attached to the result of {call.naming['name']}:"}, *media]
        return [(call.position, {"functionResponse": response})]

    def _parts(self, content: Content | None) -> list[Json]:
        return [part for block in blocks_of(content) for part in self._block_parts(block)]

    def _block_parts(self, block: dict[str, Json]) -> list[Json]:
        match kind := block.get("type"):
            case "text":
                return _text(read(block, Text, "a text block").text)
            case "image" | "document":
                media = read(block, Media, f"a block of the type {kind}")
                return [*_text(media.title), *_text(media.context), *self._media_parts(media, str(kind))]
            case "search_result":
                found = read(block, SearchResult, "a search_result block")
                return [*_text(f"{found.title} ({found.source})"), *self._parts(found.content)]
            case "tool_reference":
                return _text(f"The tool {self._tools.name_for(str(block.get('tool_name')))} can now be called.")
            case _:
                return [] if kind in _UNSPOKEN else _text(jsondoc.dumps(_readable(block)).decode())

    def _media_parts(self, media: Media, kind: str) -> list[Json]:
        source = media.source
        match source.type:
            case "base64" if source.media_type == "image/gif":
                # It stays in the history, so a refusal would fail every later turn too.
                return _text("[A GIF image was left out here, as Gemini cannot read that format.]")
            case "base64":
                return [{"inlineData": {"mimeType": source.media_type, "data": source.data}}]
            case "url":
                guessed = mimetypes.guess_type(source.url.partition("?")[0])[0]
                media_type = guessed or ("image/jpeg" if kind == "image" else "application/pdf")
                return [{"fileData": {"mimeType": media_type, "fileUri": source.url}}]
            case "text":
                return _text(source.data)
            case "content":
                return self._parts(source.content)
        raise BadInput(f"Gemini cannot read the {kind} whose source is {source.type[:64]!r}: send it as base64")


def _still_shown(messages: list[Message]) -> list[Message]:
    """Clients go on sending a system message after the turn that it was meant for."""
    last = max((place for place, message in enumerate(messages) if message.role == "user"), default=0)
    return [*(message for message in messages[:last] if message.clear_at != "next_user_message"), *messages[last:]]


def _text(text: str | None) -> list[Json]:
    """Vertex refuses an empty text part."""
    return [{"text": text}] if text else []


def _as_reminder(part: Json) -> Json:
    """Gemini has no system role within a conversation."""
    return {"text": f"<system-reminder>\n{part['text']}\n</system-reminder>"} if "text" in part else part


def _readable(value: Json) -> Json:
    """A block that Gemini has no part for, without what only Anthropic can read."""
    if isinstance(value, dict):
        kept = (key for key in value if key not in ("cache_control", "signature") and not key.startswith("encrypted_"))
        return {key: _readable(value[key]) for key in kept}
    return [_readable(item) for item in value] if isinstance(value, list) else value
