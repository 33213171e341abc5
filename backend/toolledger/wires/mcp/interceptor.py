"""Stands between a client and its tools: has each call judged before it runs, and recorded before it is answered."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from typing import NamedTuple, Protocol

from toolledger.jsondoc import Json
from toolledger.jsonfields import member, string
from toolledger.recent import Recent
from toolledger.sightings import EXECUTION_STAMP, Outcome
from toolledger.wires.mcp.book import REMEMBERED_ENDINGS, Book
from toolledger.wires.mcp.calls import Call, Ending
from toolledger.wires.mcp.entries import Channel, Heard
from toolledger.wires.mcp.messages import Packet, error_result, in_revision_of, response, stamped

REMEMBERED_STAMPS = 50_000
LISTING_SECONDS = 5
_MAX_STAMP_LENGTH = 200

ListTools = Callable[[dict[str, Json]], Awaitable[Json]]
"""Sends the server a `tools/list` request of our own with these params, and gives its result or None."""


class Recorder(Protocol):
    async def judge(self, call: Call) -> None:
        """Fill in the call's decision and budget."""

    async def record(self, ending: Ending) -> Json:
        """Return what the client gets in the place of the result, or None. It never fails."""


class SeenStamps:
    """A stamp from a recorder behind us names this execution only the first time: a cache may repeat it."""

    def __init__(self) -> None:
        self._seen: Recent[str, bool] = Recent(2 * REMEMBERED_STAMPS)

    def is_fresh(self, stamp: str) -> bool:
        if len(stamp) > _MAX_STAMP_LENGTH or self._seen.get(stamp):
            return False
        self._seen.put(stamp, True)
        return True


class Admitted(NamedTuple):
    messages: list[Json]
    """What may go on to the server."""
    denials: list[Json]
    """Our answers to the rest."""


class _Amendment(NamedTuple):
    stamp: str
    replacement: Json


class Interceptor:
    def __init__(self, book: Book, recorder: Recorder, seen_stamps: SeenStamps | None = None) -> None:
        """Without `seen_stamps` it is the nearest to the tools, and every stamp is its own."""
        self.book, self._recorder, self._seen_stamps = book, recorder, seen_stamps
        self._amendments: dict[str, asyncio.Task[_Amendment]] = {}
        self._recording: set[asyncio.Task[_Amendment]] = set()
        self._timekeeper: asyncio.Task[None] | None = None
        self.resumed: set[Channel] = set()

    async def admit(self, packet: Packet, channel: Channel) -> Admitted:
        """Take what a client sent. If this raises, none of it may be passed on."""
        if "last-event-id" in channel.headers:
            self.book.resume(channel, time.time())
        admitted, allowed = Admitted([], []), []
        for message in packet.messages:
            event = self.book.sent(message, channel, packet.size, time.time())
            if isinstance(event, Ending):
                await self._record_all([event])
            elif event:
                await self._recorder.judge(event)
                if event.is_denied:
                    admitted.denials.append(response(message["id"], await self._deny(event)))
                    continue
                allowed.append((event, message))
            admitted.messages.append(message)
        for call, message in allowed:
            self.book.start(call, message, channel, time.time())
        return admitted

    def hear(self, packet: Packet, channel: Channel) -> list[Heard]:
        """Take what a server sent. If this finds anything, `amend` must be done before the packet is passed on."""
        now = time.time()
        found = [heard for message in packet.messages if (heard := self.book.received(message, channel, now))]
        for heard in found:
            if heard.ending:
                heard.ending.size = packet.size
        self._keep_time()
        return found

    async def amend(self, packet: Packet, found: list[Heard], list_tools: ListTools | None = None) -> bool:
        """Record the endings, and put each result's stamp or pointer in its message. True if a message has changed."""
        pending = [(heard, self._amendment(heard, list_tools)) for heard in found]
        changed = False
        for heard, task in pending:
            amendment = await asyncio.shield(task) if task else None
            if heard.holder and amendment and (packet.is_exact or amendment.replacement):
                heard.holder["result"] = stamped(amendment.replacement or heard.holder["result"], amendment.stamp)
                changed = True
        return changed

    async def pass_back(self, answer: Json, channel: Channel, size: int, list_tools: ListTools | None = None) -> None:
        """Hear and amend one answer of a server in this process."""
        packet = Packet([answer], size=size)
        await self.amend(packet, self.hear(packet, channel), list_tools)

    async def close(self, channel: Channel, outcome: Outcome | None, reason: str = "") -> None:
        await self._record_all(self.book.closed(channel, outcome, reason, time.time()))
        self._keep_time()

    async def finish(self) -> None:
        """The session is over: end the calls that wait, and see every record written."""
        await self._record_all(self.book.overdue(float("inf")))
        await asyncio.gather(*self._recording)

    async def _deny(self, call: Call) -> Json:
        reason = call.decision and call.decision.reason
        result = error_result(f"toolledger denied this call, so the tool did not run. {reason}")
        await self._record_all([Ending(call=call, execution_id=call.id, outcome=Outcome.UNKNOWN, at=time.time())])
        return stamped(in_revision_of(call.protocol_meta, result), call.id)

    def _amendment(self, heard: Heard, list_tools: ListTools | None) -> asyncio.Task[_Amendment] | None:
        if not heard.ending:
            return self._amendments.get(heard.call_id)
        task = self._begin_recording(heard.ending, list_tools)
        if heard.may_repeat:
            self._amendments[heard.call_id] = task
            if len(self._amendments) > REMEMBERED_ENDINGS:
                del self._amendments[next(iter(self._amendments))]
        return task

    async def _record_all(self, endings: Iterable[Ending]) -> None:
        for task in [self._begin_recording(ending) for ending in endings]:
            await asyncio.shield(task)

    def _begin_recording(self, ending: Ending, list_tools: ListTools | None = None) -> asyncio.Task[_Amendment]:
        """In a task of its own, so that it is finished even if the client hangs up."""
        task = asyncio.create_task(self._record(ending, list_tools))
        self._recording.add(task)
        task.add_done_callback(self._recording.discard)
        return task

    async def _record(self, ending: Ending, list_tools: ListTools | None) -> _Amendment:
        stamp = string(member(ending.result, "_meta"), EXECUTION_STAMP)
        if stamp and self._seen_stamps and self._seen_stamps.is_fresh(stamp):
            ending.execution_id = stamp
        may_overflow = ending.size > ending.call.budget and member(ending.result, "structuredContent") is not None
        if may_overflow and ending.output_schema is None and list_tools:
            ending.output_schema = await self._output_schema(ending.call, list_tools)
        return _Amendment(ending.execution_id, await self._recorder.record(ending))

    async def _output_schema(self, call: Call, list_tools: ListTools) -> Json:
        """A pointer must fit the schema, and the client may have listed the tools long ago, or not yet."""
        params: dict[str, Json] = {"_meta": call.protocol_meta} if call.protocol_meta else {}
        try:
            async with asyncio.timeout(LISTING_SECONDS):
                while call.tool not in self.book.schemas:
                    self.book.learn_schemas(listing := await list_tools(params))
                    if not (cursor := string(listing, "nextCursor")):
                        break
                    params = params | {"cursor": cursor}
        except TimeoutError:
            return None
        return self.book.schemas.get(call.tool)

    def _keep_time(self) -> None:
        if self.book.waiting and (self._timekeeper is None or self._timekeeper.done()):
            self._timekeeper = asyncio.create_task(self._end_overdue_calls())

    async def _end_overdue_calls(self) -> None:
        while self.book.waiting:
            await asyncio.sleep(1)
            self.book.keep_waiting(self.resumed, time.time())
            await self._record_all(self.book.overdue(time.time()))
