"""Gemini's answer, chunk by chunk, as the events of one Anthropic message."""

from collections.abc import Iterator

from msgspec import Struct, field

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules import RewrittenTools
from toolledger.wires.translation import signatures
from toolledger.wires.translation.errors import ProviderFailure, failure_of
from toolledger.wires.translation.messages import Request, read

_REFUSALS = frozenset(
    {"SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR"}
    | {"IMAGE_SAFETY", "IMAGE_PROHIBITED_CONTENT", "IMAGE_RECITATION", "ESCALATION", "PUP_LIMITED_DISABLED"}
)


class _FunctionCall(Struct):
    name: str
    args: dict[str, Json] | None = None
    id: str | None = None


class _Part(Struct, rename="camel"):
    text: str | None = None
    thought: bool | None = None
    thought_signature: str | None = None
    function_call: _FunctionCall | None = None
    inline_data: dict[str, Json] | None = None


class _Content(Struct):
    parts: list[_Part] | None = None


class _Candidate(Struct, rename="camel"):
    content: _Content | None = None
    finish_reason: str | None = None
    finish_message: str | None = None


class _Usage(Struct, rename="camel"):
    prompt_token_count: int = 0
    cached_content_token_count: int = 0
    tool_use_prompt_token_count: int = 0
    candidates_token_count: int = 0
    thoughts_token_count: int = 0


class _Feedback(Struct, rename="camel"):
    block_reason: str | None = None


class _Chunk(Struct, rename="camel"):
    candidates: list[_Candidate] = field(default_factory=list)
    usage_metadata: _Usage | None = None
    prompt_feedback: _Feedback | None = None
    error: Json = None


class Reply:
    """`read` and `end` raise ProviderFailure where there is no message to give."""

    def __init__(self, request: Request, tools: RewrittenTools, request_id: str, model: str) -> None:
        self._tools = tools
        self._request_id = request_id
        self._model = model
        self._shows_thoughts = request.shows_thoughts
        self._returns_thinking = request.returns_thinking
        self._one_call_only = bool(request.tool_choice and request.tool_choice.disable_parallel_tool_use)
        self.has_started = False
        self._index = -1
        self._open: str | None = None
        self._has_text = False
        self._calls = 0
        self._loose_signature = ""
        self._usage = _Usage()
        self._finish: _Candidate | None = None
        self._blocked_for: str | None = None

    def read(self, data: bytes) -> Iterator[Json]:
        try:
            document = jsondoc.loads(data)
            chunks = read(document if isinstance(document, list) else [document], list[_Chunk], "it")
        except BadInput as error:
            raise ProviderFailure(f"Gemini's answer cannot be read: {error}") from None
        for chunk in chunks:
            yield from self._chunk(chunk)

    def end(self, *, is_whole: bool) -> Iterator[Json]:
        """`is_whole` says that the answer cannot have been cut short, so it needs no reason for its end."""
        if self._finish is None and not self._blocked_for and not (is_whole and self._index >= 0):
            raise ProviderFailure("Gemini's answer ended before it was finished")
        stop = self._stop()
        yield from self._close()
        yield {"type": "message_delta", "delta": {"stop_sequence": None, **stop}, "usage": self._tokens()}
        yield {"type": "message_stop"}

    def _chunk(self, chunk: _Chunk) -> Iterator[Json]:
        if chunk.error:
            raise failure_of(chunk.error)
        # Vertex sends usage without counts on all chunks but the last.
        if chunk.usage_metadata and chunk.usage_metadata != _Usage():
            self._usage = chunk.usage_metadata
        if chunk.prompt_feedback and chunk.prompt_feedback.block_reason:
            self._blocked_for = chunk.prompt_feedback.block_reason
        if not self.has_started:
            self.has_started = True
            message = {"id": f"msg_{self._request_id}", "type": "message", "role": "assistant", "model": self._model}
            empty: Json = {"content": [], "stop_reason": None, "stop_sequence": None, "usage": self._tokens()}
            yield {"type": "message_start", "message": message | empty}
        for candidate in chunk.candidates[:1]:
            for part in (candidate.content and candidate.content.parts) or ():
                yield from self._part(part)
            if candidate.finish_reason and candidate.finish_reason != "FINISH_REASON_UNSPECIFIED":
                self._finish = candidate

    def _part(self, part: _Part) -> Iterator[Json]:
        signature = part.thought_signature or ""
        if part.function_call:
            # Some models sign the thought before the call, and then look for the signature on the call.
            yield from self._call(part.function_call, signature or self._loose_signature)
            self._loose_signature = ""
            return
        if part.thought or not (part.text or part.inline_data):
            self._loose_signature = signature or self._loose_signature
            if part.text and self._shows_thoughts:
                yield from self._write("thinking", part.text)
            return
        if signature and self._returns_thinking and not self._has_text:
            yield from self._sign(signatures.thinking_signature(signatures.TEXT, signature))
        self._has_text = True
        yield from self._write("text", part.text or "[Gemini returned media, which a Messages answer cannot hold.]")

    def _call(self, call: _FunctionCall, signature: str) -> Iterator[Json]:
        if self._one_call_only and self._calls:
            return
        origin = signatures.Origin(call.id or "", signature)
        use_id, carrier = signatures.carry(
            self._request_id, self._calls, origin, returns_thinking=self._returns_thinking
        )
        self._calls += 1
        if carrier:
            yield from self._sign(carrier)
        name, arguments = self._tools.from_model(call.name, call.args or {})
        # A `tool_use` block holds only an object, even for a tool that asked for something else.
        arguments = arguments if isinstance(arguments, dict) else call.args
        yield from self._begin({"type": "tool_use", "id": use_id, "name": name, "input": {}})
        yield self._delta("input_json_delta", partial_json=jsondoc.dumps(arguments).decode())
        yield from self._close()

    def _write(self, kind: str, text: str) -> Iterator[Json]:
        if self._open != kind:
            yield from self._begin({"type": kind, kind: "", **({"signature": ""} if kind == "thinking" else {})})
        if text:
            yield self._delta(f"{kind}_delta", **{kind: text})

    def _sign(self, signature: str) -> Iterator[Json]:
        yield from self._write("thinking", "")
        yield from self._close(signature)

    def _begin(self, block: Json) -> Iterator[Json]:
        yield from self._close()
        self._index += 1
        self._open = block["type"]
        yield {"type": "content_block_start", "index": self._index, "content_block": block}

    def _close(self, signature: str = signatures.THINKING_PREFIX) -> Iterator[Json]:
        if self._open == "thinking":
            yield self._delta("signature_delta", signature=signature)
        if self._open:
            yield {"type": "content_block_stop", "index": self._index}
        self._open = None

    def _delta(self, kind: str, **fields: str) -> Json:
        return {"type": "content_block_delta", "index": self._index, "delta": {"type": kind, **fields}}

    def _stop(self) -> dict[str, Json]:
        finish = self._finish or _Candidate(finish_reason="STOP")
        reason = finish.finish_reason
        why = f"Gemini stopped with {reason}" + (f": {finish.finish_message}" if finish.finish_message else "")
        if self._blocked_for or reason in _REFUSALS:
            why = f"Gemini blocked the prompt: {self._blocked_for}" if self._blocked_for else why
            return {"stop_reason": "refusal", "stop_details": {"type": "refusal", "explanation": why}}
        if self._calls:  # Gemini sends only whole calls, and clients may have run them already.
            return {"stop_reason": "tool_use"}
        if reason in ("MAX_TOKENS", "CONTINUATION"):
            return {"stop_reason": "max_tokens"}
        if reason == "STOP" or (reason == "OTHER" and self._has_text):
            return {"stop_reason": "end_turn"}
        # Such as MALFORMED_FUNCTION_CALL: as an error it is tried again, where an empty turn would end the task.
        raise ProviderFailure(why)

    def _tokens(self) -> dict[str, Json]:
        """Gemini counts cached tokens within the prompt and thoughts beside the output; Anthropic, the reverse."""
        usage = self._usage
        prompt = usage.prompt_token_count + usage.tool_use_prompt_token_count
        return {
            "input_tokens": max(prompt - usage.cached_content_token_count, 0),
            "cache_read_input_tokens": usage.cached_content_token_count,
            "cache_creation_input_tokens": 0,
            "output_tokens": usage.candidates_token_count + usage.thoughts_token_count,
            "output_tokens_details": {"thinking_tokens": usage.thoughts_token_count},
        }


def message_of(events: list[Json]) -> Json:
    """The whole message that a finished run of events describes."""
    start, *middle, last, _ = events
    blocks = [event["content_block"] for event in middle if "content_block" in event]
    pieces: dict[tuple[int, str], list[str]] = {}
    for event in middle:
        for name, piece in event.get("delta", {}).items():
            if name != "type":
                pieces.setdefault((event["index"], name), []).append(piece)
    for (index, name), each in pieces.items():
        text = "".join(each)
        blocks[index] |= {"input": jsondoc.loads(text)} if name == "partial_json" else {name: text}
    return start["message"] | last["delta"] | {"content": blocks, "usage": last["usage"]}
