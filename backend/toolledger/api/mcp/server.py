"""The official SDK's server around our tools: streamable HTTP without sessions, in every revision that it speaks."""

import logging
from importlib.metadata import version
from typing import Any

from mcp import MCPError, types
from mcp.server import CacheHint, Server
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from toolledger.api.graph.context import Context
from toolledger.api.mcp import tools
from toolledger.common.errors import ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.common.sightings import Vantage
from toolledger.config.mcp import OWN_SERVER
from toolledger.sdk.middleware import intercept
from toolledger.web.exchange import Message, Receive, Send
from toolledger.wires.mcp.interceptor import Interceptor
from toolledger.wires.mcp.local_calls import LocalCalls

_VERSION = version("toolledger")
_INSTRUCTIONS = (
    "When a tool's result says `truncated: true` and gives a toolledger://tool-artifacts/ URI, read the whole of it "
    "with tool_artifact_read. Do not call the tool again."
)
_LISTING = types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools.listing()])
_CACHING = CacheHint(ttl_ms=300_000)
_JSON_ONLY = {b"accept": b"application/json", b"content-type": b"application/json"}

log = logging.getLogger(__name__)
logging.getLogger("mcp").setLevel(logging.CRITICAL)  # it quotes bad requests, which have not been scanned


async def serve(context: Context, body: bytes, scope: Message, receive: Receive, send: Send) -> None:
    """Run the SDK's ASGI app on a request whose body has been read. Each has a server of its own, for its user."""
    handlers, unread = _Handlers(context), [body]

    async def replay_body() -> Message:
        return {"type": "http.request", "body": unread.pop()} if unread else await receive()

    async def send_unless_refused(message: Message) -> None:
        if not handlers.refusal:
            await send(message)

    server = Server(
        OWN_SERVER,
        version=_VERSION,
        instructions=_INSTRUCTIONS,
        cache_hints={"tools/list": _CACHING, "server/discover": _CACHING},
        on_list_tools=handlers.list_tools,
        on_call_tool=handlers.call_tool,
    )
    server.middleware.append(handlers.record)
    # Every body is JSON in both directions, so a plain `curl` need not say so.
    headers = [*(pair for pair in scope["headers"] if pair[0] not in _JSON_ONLY), *_JSON_ONLY.items()]
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request({**scope, "headers": headers}, replay_body, send_unless_refused)
    if handlers.refusal:
        raise handlers.refusal


class _Handlers:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._unrecorded: dict[str, Json] | None = None
        self.refusal: ToolledgerError | None = None
        """Why the call could not be recorded. It has an HTTP status of its own, which the SDK would not send."""

    async def list_tools(self, *_: object) -> types.ListToolsResult:
        return _LISTING.model_copy()

    async def call_tool(self, _: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        if not (tool := tools.TOOLS.get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool; use one of {', '.join(tools.TOOLS)}")
        try:
            result, self._unrecorded = await tools.run(tool, self._context, params.arguments)
        except Exception:
            log.exception("A tool of our own MCP server failed")
            raise MCPError(types.INTERNAL_ERROR, "an internal error; the server's log has the details") from None
        return types.CallToolResult.model_validate(result)

    async def record(self, ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
        recorder = self._context.services.mcp_recorder(self._context.viewer, Vantage.IN_PROCESS)
        schemas: dict[str, Json] = {name: {} for name in tools.TOOLS}
        interceptor = Interceptor(
            server=OWN_SERVER, recorder=recorder, open_calls=LocalCalls(recorder), one_client=True, schemas=schemas
        )
        try:
            result = await intercept(interceptor, ctx, call_next)
        except ToolledgerError as error:
            self.refusal = error if ctx.request_id is not None else None
            raise
        return result | self._unrecorded if self._unrecorded and isinstance(result, dict) else result
