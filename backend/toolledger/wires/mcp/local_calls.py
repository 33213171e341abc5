"""`OpenCalls` in memory, for a recorder that lives and dies with its MCP server."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from toolledger.common import clock
from toolledger.wires.mcp.calls import Completion, Recorder, ToolRequest
from toolledger.wires.mcp.open_calls import KnownCall, Wait

REMEMBERED_ENDINGS = 1000
_TICK_SECONDS = 1


@dataclass(slots=True)
class _Entry:
    known: KnownCall
    handles: set[bytes] = field(default_factory=set)


class LocalCalls:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._entries: dict[str, _Entry] = {}
        self._waits: dict[str, Wait] = {}
        self._ended: dict[str, None] = {}
        self._timekeeper: asyncio.Task[None] | None = None

    async def remember(self, call: ToolRequest, handles: Sequence[bytes], wait: Wait | None = None) -> None:
        self._entries.setdefault(call.id, _Entry(KnownCall(call))).handles.update(handles)
        if wait:
            self._waits[call.id] = wait
            if self._timekeeper is None or self._timekeeper.done():
                self._timekeeper = asyncio.create_task(self._keep_time())

    async def find(self, handle: bytes) -> list[KnownCall]:
        return [entry.known for entry in reversed(self._entries.values()) if handle in entry.handles]

    async def remember_task(self, call: ToolRequest, handles: Sequence[bytes], wait: Wait) -> None:
        await self.remember(call, handles, wait)

    async def find_task(self, handle: bytes) -> list[KnownCall]:
        return await self.find(handle)

    async def claim(self, handle: bytes) -> ToolRequest | None:
        found = await self.find(handle)
        return self.take(found[0].call.id, handle) if found else None

    def take(self, id: str, handle: bytes) -> ToolRequest | None:
        """Claim the call with this id."""
        if not (entry := self._entries.get(id)):
            return None
        entry.handles.discard(handle)
        self._waits.pop(id, None)
        return entry.known.call

    async def settle(self, completion: Completion) -> None:
        id = completion.call.id
        self._waits.pop(id, None)
        if entry := self._entries.get(id):
            entry.known = KnownCall(completion.call, completion.outcome, completion.at)
            self._ended[id] = None
        if len(self._ended) > REMEMBERED_ENDINGS:
            oldest = next(iter(self._ended))
            del self._ended[oldest], self._entries[oldest]
            self._waits.pop(oldest, None)

    async def give_up_all(self) -> None:
        await self.give_up_overdue(float("inf"))

    async def give_up_overdue(self, now: float) -> None:
        overdue = [wait.given_up(self._entries[id].known.call) for id, wait in self._waits.items() if wait.until <= now]
        for completion in overdue:
            await self.settle(completion)
        for completion in overdue:
            await self._recorder.record(completion)

    async def _keep_time(self) -> None:
        while self._waits:
            await asyncio.sleep(_TICK_SECONDS)
            await self.give_up_overdue(clock.timestamp())
