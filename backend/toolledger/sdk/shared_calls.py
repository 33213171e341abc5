"""`OpenCalls` for an MCP server of several processes: a task or a round of input may go on in any of them.

Handles are also kept by toolledger. While that is away, each process still knows its own.
"""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

import msgspec
from cachetools import LRUCache

from toolledger.sdk.courier import Courier
from toolledger.wires.mcp.calls import Recorder, ToolRequest
from toolledger.wires.mcp.local_calls import LocalCalls
from toolledger.wires.mcp.open_calls import KnownCall, Wait
from toolledger.wires.mcp.reports import HANDLES_ROUTE, HandleAction, HandleRequest

_REMEMBERED_HANDLES = 20_000


class SharedCalls(LocalCalls):
    def __init__(self, recorder: Recorder, courier: Courier, server: str) -> None:
        super().__init__(recorder)
        self._courier, self._server = courier, server
        self._shared: LRUCache[tuple[str, bytes], bool] = LRUCache(_REMEMBERED_HANDLES)

    async def remember(self, call: ToolRequest, handles: Sequence[bytes], wait: Wait | None = None) -> None:
        await super().remember(call, handles, wait)
        for handle in handles if wait else ():
            if await self._ask("remember", handle, call.id) is not None:
                self._shared[call.id, handle] = True

    async def find_task(self, handle: bytes) -> list[KnownCall]:
        return await super().find_task(handle) or await self._ask("find", handle) or []

    async def claim(self, handle: bytes) -> ToolRequest | None:
        if shared := await self._ask("claim", handle):
            return self.take(shared[0].call.id, handle) or shared[0].call
        for known in await self.find(handle):
            # A handle that toolledger had, and has no more, was claimed by another process.
            if shared is None or not self._shared.get((known.call.id, handle)):
                return self.take(known.call.id, handle)
        return None

    async def _ask(self, action: HandleAction, handle: bytes, execution_id: str = "") -> list[KnownCall] | None:
        """None if toolledger is away."""
        body = msgspec.json.encode(HandleRequest(action, self._server, handle, execution_id))
        with suppress(msgspec.DecodeError):
            if answer := await asyncio.to_thread(self._courier.ask, HANDLES_ROUTE, body):
                return msgspec.json.decode(answer, type=list[KnownCall])
        return None
