"""The whole list of tools of a live MCP server."""

import asyncio
import logging
import os
from contextlib import AsyncExitStack

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from pydantic import ValidationError

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json


async def list_tools(server: str | tuple[str, ...], bearer: str | None, timeout: float) -> list[Json]:
    """`server` is a URL, or a command with its arguments. Raises BadInput with the cause of any failure."""
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # It logs a traceback for each failure that it also raises.
    statuses: list[int] = []

    async def note_status(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            statuses.append(response.status_code)

    try:
        async with asyncio.timeout(timeout), AsyncExitStack() as stack:
            if isinstance(server, str):
                headers = {"Authorization": f"Bearer {bearer.strip()}"} if bearer else {}
                http = httpx2.AsyncClient(headers=headers, timeout=None, event_hooks={"response": [note_status]})
                client = Client(streamable_http_client(server, http_client=await stack.enter_async_context(http)))
            else:
                client = Client(StdioServerParameters(command=server[0], args=list(server[1:]), env=dict(os.environ)))
            return await _all_pages(await stack.enter_async_context(client))
    except TimeoutError:
        raise BadInput(f"the MCP server did not list its tools within {timeout:g} s") from None
    except Exception as error:
        cause = f"it answered HTTP {statuses[-1]}" if statuses and statuses[-1] >= 300 else _cause(error)
        raise BadInput(f"cannot list the MCP server's tools: {cause}") from error


async def _all_pages(client: Client) -> list[Json]:
    tools: list[Json] = []
    cursors: set[str | None] = set()
    cursor = None
    while cursor not in cursors:
        cursors.add(cursor)
        page = await client.list_tools(cursor=cursor)
        tools += [{"name": tool.name, "input_schema": tool.input_schema} for tool in page.tools]
        if not (cursor := page.next_cursor):
            return tools
    raise BadInput("its pages go round in a circle")


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return f"its answer breaks the protocol at {'/'.join(map(str, fault['loc']))}: {fault['msg']}"
    return str(error) or type(error).__name__
