"""The in-process vantage point: middleware for a server of the official Python MCP SDK."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json
from toolledger.common.sightings import Outcome, Vantage
from toolledger.sdk.courier import Courier
from toolledger.sdk.reporter import Budgets, Reporter
from toolledger.sdk.shared_calls import SharedCalls
from toolledger.wires.mcp.channel import Channel
from toolledger.wires.mcp.interceptor import FOLLOWED_METHODS, Interceptor
from toolledger.wires.mcp.messages import INTERNAL_ERROR, Packet, error_response, request, response

if TYPE_CHECKING:
    from mcp.server import MCPServer, Server
    from mcp.server.context import CallNext, HandlerResult, ServerRequestContext


def record(
    server: "MCPServer[Any] | Server[Any]",
    *,
    name: str | None = None,
    url: str | None = None,
    token: str | None = None,
    max_result_bytes: Budgets = None,
) -> None:
    """Have toolledger judge and record each of the server's tool calls.

    `name` is what clients call the server in their settings; by default the server's own name. `url` and `token`
    default to TOOLLEDGER_URL and TOOLLEDGER_TOKEN, and then to what `toolledger connect` saved.
    """
    courier = Courier.from_environment(url, token)
    reporter = Reporter(courier, Vantage.IN_PROCESS, max_result_bytes)
    name = name or server.name
    calls = SharedCalls(reporter, courier, name)
    interceptor = Interceptor(server=name, recorder=reporter, open_calls=calls, one_client=False)
    server.middleware.append(partial(intercept, interceptor))


async def intercept(
    interceptor: Interceptor, ctx: "ServerRequestContext[Any, Any]", call_next: "CallNext"
) -> "HandlerResult":
    if ctx.method not in FOLLOWED_METHODS:
        return await call_next(ctx)

    async def list_tools(params: dict[str, Json]) -> Json:
        try:
            return _as_json(await call_next(replace(ctx, method="tools/list", params=params)))
        except Exception:  # the pointer then takes the form that needs no schema
            return None

    async def pass_back(message: dict[str, Json]) -> None:
        await interceptor.pass_back(message, channel, len(jsondoc.dumps(message)), list_tools)

    channel, client = Channel(getattr(ctx.request, "headers", {})), ctx.session.client_params
    asked = Packet([request(ctx.request_id, ctx.method, dict(ctx.params or {}))])
    denials = (await interceptor.admit(asked, channel, client.client_info.name if client else None)).denials
    if ctx.request_id is None:
        return None if denials else await call_next(ctx)
    if denials:
        return _result_of(denials[0])
    try:
        answer = response(ctx.request_id, _as_json(await call_next(ctx)))
    except asyncio.CancelledError:
        await interceptor.close(channel, Outcome.CANCELLED, "The client cancelled the call.")
        raise
    except Exception as error:
        await pass_back(error_response(ctx.request_id, getattr(error, "code", INTERNAL_ERROR), str(error)))
        raise
    await pass_back(answer)
    return _result_of(answer)


def _result_of(answer: dict[str, Json]) -> dict[str, Json]:
    from mcp import MCPError  # the server has loaded it, and `import toolledger.sdk` need not

    if "error" in answer:
        raise MCPError(**answer["error"])
    return _as_json(answer["result"])


def _as_json(result: "HandlerResult") -> dict[str, Json]:
    """Other middleware may answer with a model."""
    if result is None or isinstance(result, dict):
        return result or {}
    return result.model_dump(by_alias=True, mode="json", exclude_none=True)
