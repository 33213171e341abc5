"""What is sent to the server about model requests: counts, and no text of the conversation."""

from typing import Annotated

from msgspec import Meta, Struct, to_builtins

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.rules.clients.versions import Version
from toolledger.wires.dialogue import Usage

USAGE_ROUTE = "/usage"
MAX_REPORT_REQUESTS = 500
MAX_TOKENS = 100_000_000
"""Of one kind in one request. No model's context comes near it."""
_MOST_MODELS = 16
_LONGEST_TIER = 64

Milliseconds = Annotated[int, Meta(ge=0, lt=2**47)]
"""Since 1970."""
Name = Annotated[str, Meta(min_length=1, max_length=1000)]


class RequestUsage(Struct, kw_only=True, omit_defaults=True):
    id: Name
    """The same in every file that holds the request."""
    is_response_id: bool = False
    """The provider gave that id to its response."""
    at: Milliseconds
    provider: Name | None = None
    model: Name | None = None
    usage: Usage | None = None
    """None where the model answered and the client noted no counts."""
    usage_of_others: Annotated[tuple[tuple[Name | None, Usage], ...], Meta(max_length=_MOST_MODELS)] = ()
    stated_microdollars: Annotated[int, Meta(ge=0, lt=10**12)] | None = None
    """The cost by the client's own price list."""

    def __post_init__(self) -> None:
        for usage in filter(None, (self.usage, *(usage for _, usage in self.usage_of_others))):
            counts = usage.input, usage.output, usage.cache_read, usage.cache_write, usage.long_cache_write
            if not all(0 <= count <= MAX_TOKENS for count in (*counts, usage.reasoning, usage.web_searches)):
                raise ValueError(f"a count of tokens must be from 0 to {MAX_TOKENS:,}")
            if usage.media or usage.file_searches or usage.charged_microdollars is not None:
                raise ValueError("a client's record has no media, file searches or charge")
            if sum(len(name) + len(way) + 1 for name, way in usage.tier) > _LONGEST_TIER:
                raise ValueError("the service tier's name is too long")

    @property
    def tokens(self) -> int:
        usage = self.usage
        return usage.input + usage.output + usage.cache_read + usage.cache_write if usage else 0


class UsageReport(Struct, kw_only=True, omit_defaults=True):
    """Some requests of one session. The body of `POST /usage` has one of these a line."""

    client: Name
    client_version: Version | None = None
    session_id: Name
    session_until: Milliseconds = 0
    """When its file ends. Of two sessions that hold a request, the first to end has it."""
    place: dict[str, Json] = {}
    """The members in which a hook's payload says where the session is."""
    requests: Annotated[list[RequestUsage], Meta(max_length=MAX_REPORT_REQUESTS)]

    def encoded(self) -> bytes:
        return jsondoc.dumps(to_builtins(self))
