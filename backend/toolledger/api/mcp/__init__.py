"""`/mcp/toolledger`: our own MCP server, with which an agent reads oversized results and looks through the ledger."""

import asyncio
from functools import partial
from importlib import import_module

from toolledger.api.graph.context import Context
from toolledger.config.mcp import OWN_SERVER
from toolledger.errors import WrongMethod
from toolledger.web.exchange import Exchange
from toolledger.web.feature import Feature
from toolledger.web.services import Services

PATH = f"/mcp/{OWN_SERVER}"
MAX_REQUEST_BYTES = 64 * 1024


def feature(services: Services) -> Feature:
    return Feature(raw_handlers={PATH: partial(_handle, services)})


async def _handle(services: Services, exchange: Exchange) -> None:
    principal = services.auth.identify(exchange.headers)
    if exchange.method != "POST":
        raise WrongMethod("this server has no streams or sessions")
    body = await exchange.body(MAX_REQUEST_BYTES)
    # The SDK is slow to load, so neither the server's start nor its other requests wait for that.
    server = await asyncio.to_thread(import_module, f"{__name__}.server")
    await server.answer(Context(services, principal), exchange, body)
