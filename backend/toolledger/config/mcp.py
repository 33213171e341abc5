"""The MCP servers behind the tap, and how large a result a model may be handed."""

from typing import Annotated

from msgspec import Meta

from toolledger.common.settings import Section
from toolledger.wires.mcp.calls import DEFAULT_MAX_RESULT_BYTES

OWN_SERVER = "toolledger"

Budget = Annotated[int, Meta(gt=0)]


class McpTool(Section):
    max_result_bytes: Budget | None = None


class McpServer(Section):
    url: Annotated[str, Meta(pattern=r"^https?://[^/?#\s]+\S*$")] | None = None
    """Without one, the section only sets budgets: for a wrapped server, one with the SDK, or our own."""
    bearer_token_env: str | None = None
    """The environment variable whose value is sent as `Authorization: Bearer`."""
    headers_env: dict[Annotated[str, Meta(pattern=r"^[A-Za-z0-9_-]+$")], str] = {}  # noqa: RUF012
    """Other headers to send, each with the environment variable that holds its value."""
    max_result_bytes: Budget | None = None
    tools: dict[str, McpTool] = {}  # noqa: RUF012


class McpSettings(Section):
    max_result_bytes: Budget = DEFAULT_MAX_RESULT_BYTES
    servers: dict[str, McpServer] = {}  # noqa: RUF012

    def __post_init__(self) -> None:
        if OWN_SERVER in self.servers and self.servers[OWN_SERVER].url:
            raise ValueError(f"`{OWN_SERVER}` is the name of toolledger's own server, so it takes no `url`")

    def budget(self, server: str, tool: str) -> int:
        if not (section := self.servers.get(server)):
            return self.max_result_bytes
        return section.tools.get(tool, McpTool()).max_result_bytes or section.max_result_bytes or self.max_result_bytes
