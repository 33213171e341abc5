"""Stands in for every provider and MCP server on loopback. Its answers take time only on the clock."""

import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from toolledger.common import clock
from toolledger.common.jsondoc import Json
from toolledger.laptop.demo.business import TOOLS

_KEY_VARIABLE = "TOOLLEDGER_DEMO_KEY"  # so that no real key is read


class Stage:
    def __init__(self, url: str) -> None:
        self.url = url
        self._answer: Json = None
        self._seconds = 0.0

    def settings(self) -> Json:
        """The config of a node that leads here."""
        provider = {"base_url": self.url, "api_key_env": _KEY_VARIABLE}
        return {
            "providers": dict.fromkeys(("anthropic", "openai", "gemini", "vertex"), provider),
            "routes": [{"model": "gemini-*", "provider": "gemini"}],
            "mcp": {"servers": {name: {"url": self.url} for name in TOOLS}},
            "governance": {"tool_blocklist": {"mode": "deny", "tools": ["drop_*"], "inputs": ["^rm -rf /"]}},
        }

    def answer_next(self, answer: Json, *, after_seconds: float) -> None:
        self._answer, self._seconds = answer, after_seconds

    async def handle(self, request: web.BaseRequest) -> web.Response:
        await request.content.read()
        clock.advance(self._seconds)
        return web.json_response(self._answer)


@asynccontextmanager
async def open_stage() -> AsyncIterator[Stage]:
    os.environ[_KEY_VARIABLE] = "none"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        stage = Stage(f"http://127.0.0.1:{listener.getsockname()[1]}")
        runner = web.ServerRunner(web.Server(stage.handle, access_log=None))
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield stage
        finally:
            await runner.cleanup()
