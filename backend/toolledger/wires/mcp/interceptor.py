"""Stands between a client and its tools. It records each call before it runs, and each result before it goes on."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from cachetools import LRUCache

from toolledger.common import clock
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.common.sightings import EXECUTION_STAMP, Basis, Hints, Outcome, Refusal
from toolledger.wires.mcp.background import Background
from toolledger.wires.mcp.calls import Completion, Recorder, ToolRequest, complete, hints_in, read_request
from toolledger.wires.mcp.channel import Channel, PendingRequest
from toolledger.wires.mcp.messages import (
    INVALID_REQUEST,
    Packet,
    error_response,
    error_result,
    in_revision_of,
    request_id,
    response,
    stamped,
)
from toolledger.wires.mcp.open_calls import OpenCalls, Pause, request_handle
from toolledger.wires.mcp.tracker import TASK_REQUESTS, CallTracker, FinishedCall, RejectedCall, ServerReply, reply_in

FOLLOWED_METHODS = ("tools/call", "tools/list", *TASK_REQUESTS)
REMEMBERED_STAMPS = 50_000
LISTING_SECONDS = 5
_MAX_STAMP_LENGTH = 200

ListTools = Callable[[dict[str, Json]], Awaitable[Json]]
"""Sends the server a `tools/list` request of our own with these params, and gives its result or None."""


class SeenStamps:
    """A stamp from a recorder behind us names this execution only the first time: a cache may repeat it."""

    def __init__(self) -> None:
        self._seen: LRUCache[str, bool] = LRUCache(REMEMBERED_STAMPS)

    def is_fresh(self, stamp: str) -> bool:
        if len(stamp) > _MAX_STAMP_LENGTH or self._seen.get(stamp):
            return False
        self._seen[stamp] = True
        return True


class Admitted(NamedTuple):
    messages: list[Json]
    """What may go on to the server."""
    denials: list[Json]
    """Our answers to the rest."""


@dataclass(eq=False, slots=True, kw_only=True)
class Interceptor:
    server: str
    recorder: Recorder
    open_calls: OpenCalls
    one_client: bool
    """False where clients cannot be told apart, as there is no session."""
    seen_stamps: SeenStamps | None = None
    """None if no other recorder can stand between this one and the tools."""
    client: str | None = None
    """The session's client, where its requests do not name it."""
    schemas: dict[str, Json] = field(default_factory=dict)
    hints: dict[str, Hints | None] = field(default_factory=dict)
    background: Background = field(default_factory=Background)
    _tracker: CallTracker = field(init=False)

    def __post_init__(self) -> None:
        self._tracker = CallTracker(self.open_calls, one_client=self.one_client)

    async def admit(self, packet: Packet, channel: Channel, client_name: str | None = None) -> Admitted:
        """Take what a client sent. If this raises, none of it may be passed on."""
        if (event_id := channel.last_event_id) is not None:
            await self.background.finish(partial(self._tracker.resume, channel, event_id, clock.timestamp()))
        admitted, expected = Admitted([], []), []
        for message in packet.messages:
            method, params, id = member(message, "method"), member(message, "params"), request_id(message)
            request = PendingRequest(id, method, params)
            if method == "notifications/cancelled":
                await self.background.finish(partial(self._cancel, params, channel, clock.timestamp()))
            elif method == "tools/call":
                call = await self._start(request, channel, client_name, packet.size)
                if call.is_denied:
                    admitted.denials.append(_denial(message, call))
                    continue
            if method in FOLLOWED_METHODS and "id" in message:
                expected.append(request)
            admitted.messages.append(message)
        for request in expected:
            channel.expect(request)
        return admitted

    def hear(self, packet: Packet, channel: Channel) -> list[ServerReply]:
        """Take what a server sent. If this finds anything, `amend` must be done before the packet is passed on."""
        replies = []
        for reply in filter(None, (reply_in(message, channel) for message in packet.messages)):
            if reply.request and reply.request.method == "tools/list":
                self._learn_schemas(listing := reply.message.get("result"))
                self.recorder.note_tools(self.server, listing)
            else:
                replies.append(reply)
        return replies

    async def amend(
        self, packet: Packet, replies: list[ServerReply], channel: Channel, list_tools: ListTools | None = None
    ) -> bool:
        """Record the replies, and put each result's stamp or pointer in its message. True if a message has changed."""
        follow, changed = partial(self._follow, packet, channel, list_tools, clock.timestamp()), False
        for amending in [self.background.finish(partial(follow, reply), packet.size) for reply in replies]:
            changed = await amending or changed
        return changed

    async def pass_back(self, answer: Json, channel: Channel, size: int, list_tools: ListTools | None = None) -> None:
        """Record and amend one answer of a server that runs in this process."""
        packet = Packet([answer], size=size)
        await self.amend(packet, self.hear(packet, channel), channel, list_tools)

    async def saw_event(self, channel: Channel, event_id: bytes) -> None:
        """Call it before the event is passed on, as the client may resume from it at any node."""
        channel.is_resumable = True
        channel.new_event_ids.append(event_id)
        if self._tracker.needs_events_at_once(channel):
            await self.background.finish(partial(self._tracker.save_events, channel, channel.running))

    async def turn_away(self, channel: Channel) -> None:
        """The server did not take this channel's requests, and the client will send them again."""

        async def turn_away() -> None:
            for request, call in running:
                await self._record(await self._tracker.turned_away(request, call, clock.timestamp()))

        running, channel.pending = channel.running, {}
        await self.background.finish(turn_away)

    async def close(self, channel: Channel, outcome: Outcome, reason: str, *, was_accepted: bool = True) -> None:
        """No more replies come on this channel. Its calls end with this outcome, unless it can be resumed."""

        async def close() -> None:
            if channel.is_resumable or channel.resumed_calls:
                pause = Pause.HANG_UP if outcome is Outcome.CANCELLED else Pause.BROKEN_STREAM
                await self._tracker.await_resumption(channel, running, pause, now)
                return
            for request, call in running:
                if not request.is_cancelled:
                    refusal = None if was_accepted or request.is_later_round else Refusal.NOT_ACCEPTED
                    ending = complete(call, outcome, Basis.SILENCE, error_result(reason), now, refusal)
                    await self._record(FinishedCall(ending))

        running, channel.pending, now = channel.running, {}, clock.timestamp()
        if running or channel.resumed_calls:
            await self.background.finish(close)

    async def end_session(self) -> None:
        await self.background.finish(self.open_calls.give_up_all)

    async def _start(self, request: PendingRequest, channel: Channel, name: str | None, size: int) -> ToolRequest:
        if call := await self._tracker.continued_by(request.params, request.id):
            request.is_later_round, call.size = True, size
        else:
            call = read_request(self.server, request.params, channel.headers, name, size)
            call.client, call.began = call.client or self.client, clock.timestamp()
            call.hints = self.hints.get(call.tool)
            await self.recorder.start(call, None if request.id is None else request_handle(request.id))
            call.began = clock.timestamp()
        request.call = call
        return call

    async def _cancel(self, params: Json, channel: Channel, now: float) -> None:
        await self._record(await self._tracker.cancel(request_id(params, "requestId"), channel, now))

    async def _follow(
        self, packet: Packet, channel: Channel, list_tools: ListTools | None, now: float, reply: ServerReply
    ) -> bool:
        finished = await self._tracker.follow(reply, channel, now)
        if isinstance(finished, FinishedCall):
            finished.completion.size = packet.size
        if not (isinstance(finished, FinishedCall) and finished.holder):
            await self._record(finished)
            return False
        completion, holder = finished.completion, finished.holder
        completion.execution_id = completion.call.stamp = self._stamp_of(completion)
        completion.output_schema = await self._output_schema(completion, list_tools)
        replacement = await self._record(finished)
        if packet.is_exact or replacement:
            holder["result"] = stamped(replacement or holder["result"], completion.execution_id)
        return packet.is_exact or bool(replacement)

    async def _record(self, finished: FinishedCall | RejectedCall | None) -> Json:
        if isinstance(finished, FinishedCall):
            await self.open_calls.settle(finished.completion)
            return await self.recorder.record(finished.completion)
        if finished:
            await self.recorder.withdraw(finished.call)
        return None

    def _stamp_of(self, completion: Completion) -> str:
        if completion.call.stamp:
            return completion.call.stamp
        stamp = string(member(completion.result, "_meta"), EXECUTION_STAMP)
        return stamp if stamp and self.seen_stamps and self.seen_stamps.is_fresh(stamp) else completion.call.id

    async def _output_schema(self, completion: Completion, list_tools: ListTools | None) -> Json:
        """A pointer must fit the schema, and the client may have listed the tools long ago, elsewhere or not yet."""
        call = completion.call
        if list_tools and completion.size > call.budget and member(completion.result, "structuredContent") is not None:
            params: dict[str, Json] = {"_meta": call.protocol_meta} if call.protocol_meta else {}
            try:
                async with asyncio.timeout(LISTING_SECONDS):
                    while call.tool not in self.schemas:
                        self._learn_schemas(listing := await list_tools(params))
                        if not (cursor := string(listing, "nextCursor")):
                            break
                        params = params | {"cursor": cursor}
            except TimeoutError:
                return None
        return self.schemas.get(call.tool)

    def _learn_schemas(self, listing: Json) -> None:
        for tool in array(listing, "tools"):
            name, annotations = string(tool, "name") or "", member(tool, "annotations")
            self.schemas[name] = member(tool, "outputSchema") or {}
            self.hints[name] = hints_in(annotations)


def _denial(message: dict[str, Json], call: ToolRequest) -> dict[str, Json]:
    # A client that asks for a task takes only a task or an error.
    if "id" not in message or member(message.get("params"), "task") is not None:
        return error_response(message.get("id"), INVALID_REQUEST, call.denial)
    return response(message["id"], stamped(in_revision_of(call.protocol_meta, error_result(call.denial)), call.id))
