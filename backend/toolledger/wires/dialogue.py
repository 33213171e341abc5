"""What is said in a conversation, in one form for every wire."""

from enum import StrEnum

from msgspec import Struct

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member_at


class Speaker(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"


class RequestedCall(Struct, frozen=True):
    id: str | None
    name: str
    input: Json
    namespace: str | None = None
    item_id: str | None = None
    by_provider: bool = False
    """The provider runs it, and its result comes in a response."""
    unparsed: bool = False
    """The input should have been JSON and is not, so it is the text that came."""
    incomplete: bool = False
    """The provider says that the model did not finish it."""
    parent_id: str | None = None
    """The id of the call whose script made this one."""


class Result(Struct, frozen=True):
    call_id: str | None
    content: Json
    """An MCP CallToolResult."""
    failed: bool | None = None
    """None where the wire has no way to say."""
    name: str | None = None
    refused: bool = False
    """The call needed an approval and did not get it."""


class Message(Struct, frozen=True):
    speaker: Speaker
    text: str = ""
    thinking: str = ""
    calls: tuple[RequestedCall, ...] = ()
    results: tuple[Result, ...] = ()


class MediaTokens(Struct, frozen=True):
    """The share that audio, images or video have in a usage's counts of the same names."""

    modality: str
    input: int = 0
    cache_read: int = 0
    output: int = 0


class Usage(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The first four kinds do not overlap. Reasoning is a part of the output, and long writes of the cache writes."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0
    long_cache_write: int = 0
    media: tuple[MediaTokens, ...] = ()
    web_searches: int = 0
    file_searches: int = 0
    is_partial: bool = False
    """The provider also charges for something that it does not count here."""
    is_us_only: bool = False
    """Anthropic kept the inference in the United States, which costs more."""
    charged_microdollars: int | None = None
    """The cost, where the provider states it."""
    tier: tuple[tuple[str, str], ...] = ()
    """The provider's own words for a way of serving that has its own price."""


class Reply(Struct, frozen=True, kw_only=True):
    """A response, whether it came whole or as a stream."""

    messages: tuple[Message, ...] = ()
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None
    usage_of_others: tuple[tuple[str | None, Usage], ...] = ()
    """What other models spent on it, each at its own price: an advisor, or one that declined."""
    abandoned_calls: tuple[RequestedCall, ...] = ()
    """Those that the model began and the provider left out of the messages."""


class Declaration(Struct, frozen=True):
    """One tool of a request's `tools`."""

    name: str
    value: Json


def arguments_of(text: Json) -> tuple[Json, bool]:
    """A call's input from its JSON text, and whether it stays unparsed."""
    if type(text) is not str:
        return ({} if text is None else text), False
    try:
        return (jsondoc.loads(text) if text.strip() else {}), False
    except BadInput:
        return text, True


def joined(fragments: list[str]) -> str:
    """Fragments as one text. A provider may cut between the two escapes of one character."""
    text = "".join(fragments)
    return text if text.isascii() else text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def paragraphs(texts: list[str | None]) -> str:
    return "\n".join(filter(None, texts))


def count(node: Json, *path: str) -> int:
    """The token count at this path; 0 for anything that is no plausible count."""
    found = member_at(node, *path)
    return int(found) if _is_count(found) else 0


def _is_count(value: Json) -> bool:
    return (type(value) is int or (type(value) is float and value.is_integer())) and 0 <= value < 2**40


def has_count(usage: Json, *keys: str) -> bool:
    """A usage that has none of these counts, or garbles one, says nothing, which is not the same as 0."""
    given = [usage[key] for key in keys if usage.get(key) is not None] if type(usage) is dict else []
    return bool(given) and all(map(_is_count, given))
