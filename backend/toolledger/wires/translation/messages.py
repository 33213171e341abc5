"""The parts of a Messages request that are translated. Other fields are ignored."""

from typing import Literal, TypeAlias, TypeVar

import msgspec
from msgspec import Struct, field

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json

Content: TypeAlias = str | list[dict[str, Json]]
T = TypeVar("T")


class OutputConfig(Struct):
    effort: str | None = None
    format: dict[str, Json] | None = None


class Message(Struct):
    role: Literal["user", "assistant", "system"]
    content: Content = ""
    clear_at: str | None = None
    output_config: OutputConfig | None = None


class Thinking(Struct):
    type: str
    budget_tokens: int | None = None
    display: str | None = None


class ToolChoice(Struct):
    type: Literal["auto", "any", "tool", "none"]
    name: str = ""
    disable_parallel_tool_use: bool = False


class Request(Struct):
    messages: list[Message]
    model: str = ""
    system: Content | None = None
    tools: list[dict[str, Json]] | None = None
    tool_choice: ToolChoice | None = None
    thinking: Thinking | None = None
    max_tokens: int | None = None
    temperature: Json = None
    top_p: Json = None
    top_k: int | None = None
    stop_sequences: list[str] | None = None
    output_config: OutputConfig | None = None
    output_format: dict[str, Json] | None = None
    metadata: dict[str, Json] | None = None
    stream: bool | None = None

    @property
    def thinks(self) -> bool:
        return self.thinking is not None and self.thinking.type not in ("disabled", "between_tools")

    @property
    def shows_thoughts(self) -> bool:
        return self.thinking is not None and self.thinks and self.thinking.display in (None, "summarized")

    @property
    def returns_thinking(self) -> bool:
        """A client that asks for thinking must send the blocks back. Claude Code does so even when it does not ask."""
        user = str((self.metadata or {}).get("user_id"))
        return self.thinks or '"device_id"' in user or "_account_" in user


class Text(Struct):
    text: str


class ToolUse(Struct):
    id: str
    name: str
    input: dict[str, Json] = field(default_factory=dict)


class ToolResult(Struct):
    tool_use_id: str
    content: Content | None = None
    is_error: bool | None = None
    status: str | None = None


class Source(Struct):
    type: str
    media_type: str = "application/octet-stream"
    data: str = ""
    url: str = ""
    content: Content = ""


class Media(Struct):
    source: Source
    title: str | None = None
    context: str | None = None


class SearchResult(Struct):
    source: str
    title: str
    content: Content


def read(value: Json, shape: type[T], what: str) -> T:
    try:
        return msgspec.convert(value, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise BadInput(f"{what} is malformed: {error}") from None


def blocks_of(content: Content | None) -> list[dict[str, Json]]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []
