"""`/mcp/toolledger`: our own MCP server, with which an agent reads oversized results and looks through the ledger."""

import asyncio
from functools import partial
from importlib import import_module

from litestar import post
from litestar.types import ASGIApp

from toolledger.api.graph.context import Context
from toolledger.config.mcp import OWN_SERVER
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedServices, Request, read_body
from toolledger.web.services import Services

PATH = f"/mcp/{OWN_SERVER}"
MAX_REQUEST_BYTES = 64 * 1024


def feature(_: Services) -> Feature:
    return Feature(handlers=[mcp_server])


@post(PATH)
async def mcp_server(request: Request, services: InjectedServices) -> ASGIApp:
    """The server has no streams or sessions, so it takes neither GET nor DELETE."""
    principal = services.auth.identify(request.headers)
    body = await read_body(request, MAX_REQUEST_BYTES)
    # The SDK is slow to load, so neither the server's start nor its other requests wait for that.
    server = await asyncio.to_thread(import_module, f"{__name__}.server")
    return partial(server.serve, Context(services, principal), body)
