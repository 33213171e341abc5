"""One request's way to Gemini and back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial

from msgspec import Struct

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules import Provider, RewrittenTools, rewrite_tools
from toolledger.wires.translation.contents import Conversation
from toolledger.wires.translation.errors import ProviderFailure, TranslatedResponse
from toolledger.wires.translation.generation import generation_config
from toolledger.wires.translation.messages import Request, read
from toolledger.wires.translation.reply import Reply, message_of
from toolledger.wires.translation.stream import StreamTranslator
from toolledger.wires.translation.tools import tool_fields, tools_to_declare

CACHED_TOOL_LISTS = 64
MAX_CACHED_BYTES = 1024 * 1024

_COUNT = "countTokens"
_STREAM = "streamGenerateContent?alt=sse"


class _Count(Struct, rename="camel"):
    total_tokens: int = 0


@dataclass(frozen=True, slots=True)
class Translation:
    action: str
    """What follows `models/{model}:` in the provider's path."""
    body: Json
    """Shares its tools with other requests, so it must not be changed."""
    prepared_tools: Json
    new_reply: Callable[[], Reply]

    @property
    def streams(self) -> bool:
        return self.action == _STREAM

    def stream(self) -> StreamTranslator:
        return StreamTranslator(self.new_reply())

    def answer(self, body: bytes) -> TranslatedResponse:
        """From the whole body of a 2xx answer."""
        try:
            if self.action == _COUNT:
                count = read(jsondoc.loads(body), _Count, "it")
                return TranslatedResponse(200, jsondoc.dumps({"input_tokens": count.total_tokens}))
            reply = self.new_reply()
            return TranslatedResponse(200, jsondoc.dumps(message_of([*reply.read(body), *reply.end(is_whole=True)])))
        except BadInput as error:
            return ProviderFailure(f"Gemini's answer cannot be read: {error}").answer
        except ProviderFailure as failure:
            return failure.answer


class Translator:
    """Remembers recent lists of tools, as a client offers the same ones on every turn. Safe to share among threads."""

    def __init__(self) -> None:
        self._remembered = lru_cache(CACHED_TOOL_LISTS)(_rewrite_encoded)

    def translate(
        self, body: Json, provider: Provider, *, model: str, request_id: str, count_tokens: bool = False
    ) -> Translation:
        """Raises BadInput for what cannot be said to Gemini. The ids in the answer derive from `request_id`."""
        request = read(body, Request, "the request")
        encoded = jsondoc.dumps(tools_to_declare(request))
        tools = (self._remembered if len(encoded) <= MAX_CACHED_BYTES else _rewrite_encoded)(encoded, provider)
        fields = Conversation(tools, model).fields(request) | tool_fields(request, tools)
        new_reply = partial(Reply, request, tools, request_id, request.model or model)
        if count_tokens:
            return Translation(_COUNT, _count_request(fields, provider, model), fields.get("tools"), new_reply)
        if config := generation_config(request, model):
            fields["generationConfig"] = config
        return Translation(_STREAM if request.stream else "generateContent", fields, fields.get("tools"), new_reply)


def _rewrite_encoded(tools: bytes, provider: Provider) -> RewrittenTools:
    return rewrite_tools(jsondoc.loads(tools), provider)


def _count_request(fields: dict[str, Json], provider: Provider, model: str) -> Json:
    """Vertex takes the system prompt and tools beside the contents; Gemini only within a whole request."""
    if provider == "vertex":
        return {name: value for name, value in fields.items() if name != "toolConfig"}
    return {"generateContentRequest": {"model": f"models/{model}", **fields}}
