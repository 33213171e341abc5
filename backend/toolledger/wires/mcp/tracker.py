"""Finds the call that a message is about, and says how the message ends it. The caller tells it the time.

A call that is answered on its own request never touches `OpenCalls`.
"""

import re
from collections.abc import Hashable
from typing import NamedTuple

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, as_text, member, string
from toolledger.common.sightings import Basis, Outcome, Refusal
from toolledger.wires.mcp.calls import Completion, ToolRequest, complete, protocol_meta_of
from toolledger.wires.mcp.channel import Channel, PendingRequest
from toolledger.wires.mcp.messages import (
    HEADER_MISMATCH,
    PROTOCOL_META,
    UNSUPPORTED_VERSION,
    error_as_result,
    error_result,
    request_id,
    respelled,
)
from toolledger.wires.mcp.open_calls import (
    RESUME_SECONDS,
    WAIT_SECONDS,
    OpenCalls,
    Pause,
    Wait,
    event_handle,
    request_handle,
    round_handle,
    task_handle,
)

TASK_REQUESTS = ("tasks/get", "tasks/result", "tasks/cancel")
_TASK_NOTIFICATIONS = ("notifications/tasks", "notifications/tasks/status")
_RELATED_TASK = PROTOCOL_META + "related-task"
_NO_SUCH_TOOL = re.compile(r"(?:MCP error -3260[12]: )?(?:Unknown tool: '?([^\s']+)'?|Tool '?([^\s']+)'? not found)")
_STRAY_CANCELLATION_SECONDS = 5
_REPLAY_SECONDS = 300
_LISTENING_SECONDS = 24 * 3600


class ServerReply(NamedTuple):
    """A server's message that may be about a call."""

    message: dict[str, Json]
    request: PendingRequest | None = None


class FinishedCall(NamedTuple):
    completion: Completion
    holder: dict[str, Json] | None = None
    """The object whose `result` is the call's."""


class RejectedCall(NamedTuple):
    call: ToolRequest


def reply_in(message: Json, channel: Channel) -> ServerReply | None:
    """Match a message to the request that it answers, and take that request off the channel's pending list."""
    if type(message) is not dict:
        return None
    if "method" in message:
        return ServerReply(message) if message["method"] in _TASK_NOTIFICATIONS else None
    request = next(filter(None, map(channel.take, _spellings(message))), None)
    return ServerReply(message, request) if request or channel.last_event_id is not None else None


class CallTracker:
    def __init__(self, open_calls: OpenCalls, *, one_client: bool) -> None:
        """Without a session, several clients may use the same request ids at the same time."""
        self._open, self._one_client = open_calls, one_client

    async def continued_by(self, params: Json, id: Hashable) -> ToolRequest | None:
        """The call of which this `tools/call` is a later round."""
        state = member(params, "requestState")
        if state is None and member(params, "inputResponses") is None:
            return None
        if call := await self._open.claim(round_handle(params, state)):
            call.arguments, call.is_restored = member(params, "arguments"), False
            call.protocol_meta = protocol_meta_of(params)
            await self._open.remember(call, [request_handle(id)])
        return call

    async def cancel(self, id: Hashable, channel: Channel, now: float) -> FinishedCall | None:
        """A server may ignore a cancellation, so the call's result is still looked for."""
        request = channel.pending.get(id, [None])[0]
        if request and request.call:
            request.is_cancelled = True
            return _cancelled(request.call, "The client cancelled the call.", now)
        found = await self._open.find(request_handle(id))
        found = found[:1] if self._one_client else found
        running = [known.call for known in found if known.ended_at is None]
        # OpenCode cancels calls that have just ended, and that id may be another client's by now.
        if len(running) != 1 or any(now - (known.ended_at or 0) < _STRAY_CANCELLATION_SECONDS for known in found):
            return None
        return _cancelled(running[0], "The client cancelled the call.", now)

    async def follow(self, reply: ServerReply, channel: Channel, now: float) -> FinishedCall | RejectedCall | None:
        message, request = reply
        result = message.get("result")
        if request and request.call:
            return await self._call_reply(request, request.call, message, now)
        if request:
            return await self._task_reply(request.method, request.params, message, now)
        if "method" in message:
            return await self._task_reply("tasks/get", message.get("params"), {"result": message.get("params")}, now)
        if call := await self._call_resumed(message, channel):
            return await self._call_reply(PendingRequest(None, "tools/call", None), call, message, now)
        if string(result, "taskId"):
            return await self._task_reply("tasks/get", result, message, now)
        if member(result, "content") is not None:
            return await self._task_reply("tasks/result", member(member(result, "_meta"), _RELATED_TASK), message, now)
        return None

    async def turned_away(self, request: PendingRequest, call: ToolRequest, now: float) -> RejectedCall | None:
        """The client will send the request again. After a round of input the call has begun all the same."""
        if not request.is_later_round:
            return RejectedCall(call)
        await self._await_input(call, request.params, member(request.params, "requestState"), now)
        return None

    async def resume(self, channel: Channel, last_event_id: str, now: float) -> None:
        """The calls of a resumed stream wait for as long as their client listens."""
        found = await self._open.find(event_handle(last_event_id.encode("latin-1")))
        # A server need only keep event ids unique for each client, and may start again when it is restarted.
        found = [known for known in found if now - (known.ended_at or now) < _REPLAY_SECONDS] or found
        channel.resumed_calls = [known.call for known in found]
        for known in found:
            if known.ended_at is None:
                await self._open.remember(known.call, [], Wait(Pause.BROKEN_STREAM, now, now + _LISTENING_SECONDS))

    def needs_events_at_once(self, channel: Channel) -> bool:
        """In a session, a request's id is enough to find its call."""
        return not self._one_client and bool(channel.pending or channel.resumed_calls)

    async def save_events(
        self, channel: Channel, running: list[tuple[PendingRequest, ToolRequest]], wait: Wait | None = None
    ) -> None:
        events = [event_handle(id) for id in channel.new_event_ids]
        for request, call in running:
            await self._open.remember(call, [*events, request_handle(request.id, call.id)], wait)
        for call in channel.resumed_calls:
            await self._open.remember(call, events, wait)
        channel.new_event_ids.clear()

    async def await_resumption(
        self, channel: Channel, running: list[tuple[PendingRequest, ToolRequest]], pause: Pause, now: float
    ) -> None:
        until = now + min(RESUME_SECONDS + channel.retry_seconds, WAIT_SECONDS)
        await self.save_events(channel, running, Wait(pause, now, until))

    async def _call_resumed(self, message: dict[str, Json], channel: Channel) -> ToolRequest | None:
        for id in _spellings(message):
            if self._one_client:
                found = (await self._open.find(request_handle(id)))[:1]
            else:
                handles = [request_handle(id, call.id) for call in channel.resumed_calls]
                found = [known for handle in handles for known in await self._open.find(handle)]
            if len(found) == 1:
                channel.resumed_calls = [call for call in channel.resumed_calls if call.id != found[0].call.id]
                return found[0].call
        return None

    async def _call_reply(
        self, request: PendingRequest, call: ToolRequest, message: dict[str, Json], now: float
    ) -> FinishedCall | RejectedCall | None:
        result = message.get("result")
        kind = member(result, "resultType")
        if member(message.get("error"), "code") in (HEADER_MISMATCH, UNSUPPORTED_VERSION):
            return await self.turned_away(request, call, now)
        if kind == "input_required":
            await self._await_input(call, request.params, member(result, "requestState"), now)
            return None
        task = result if kind == "task" else None if member(result, "content") else member(result, "task")
        if task_id := string(task, "taskId"):
            await self._open.remember_task(call, [task_handle(task_id)], Wait(Pause.TASK, now, now + WAIT_SECONDS))
            return _task_ending(call, task, now)
        return _answered(call, message, Basis.ERROR, now)

    async def _await_input(self, call: ToolRequest, params: Json, state: Json, now: float) -> None:
        await self._open.remember(call, [round_handle(params, state)], Wait(Pause.INPUT, now, now + WAIT_SECONDS))

    async def _task_reply(self, method: str, params: Json, message: dict[str, Json], now: float) -> FinishedCall | None:
        result, task_id = message.get("result"), string(params, "taskId")
        if not task_id or (method != "tasks/result" and type(result) is not dict):
            return None
        if not (found := await self._open.find_task(task_handle(task_id))):
            return None
        known = found[0]
        known.call.protocol_meta = known.call.protocol_meta or protocol_meta_of(params)
        if method == "tasks/result":
            # Once a task has failed the error is the call's. Before, it may be about this request alone.
            basis = Basis.RESULT if known.outcome is Outcome.FAILED else Basis.ERROR
            return _answered(known.call, message, basis, now)
        if finished := _task_ending(known.call, result, now):
            return finished
        if method == "tasks/cancel" and member(result, "status") != "completed":
            return _cancelled(known.call, "The client asked to cancel the task.", now)
        if known.ended_at is None:
            await self._open.remember(known.call, [], Wait(Pause.TASK, now, now + WAIT_SECONDS))
        return None


def _task_ending(call: ToolRequest, state: Json, now: float) -> FinishedCall | None:
    status = member(state, "status")
    if status in ("completed", "failed") and ("result" in state or "error" in state):
        return _answered(call, state, Basis.RESULT, now)
    if status not in ("cancelled", "failed"):
        return None
    reason = string(state, "statusMessage") or f"The task's status is {as_text(status, 40)}."
    return FinishedCall(complete(call, Outcome(status), Basis.STATUS, error_result(reason), now))


def _cancelled(call: ToolRequest, reason: str, now: float) -> FinishedCall:
    return FinishedCall(complete(call, Outcome.CANCELLED, Basis.CANCELLATION, error_result(reason), now))


def _spellings(message: dict[str, Json]) -> list[Hashable]:
    id = request_id(message)
    return [id, respelled(id)] if member(message.get("result"), "content") is not None else [id]


def _answered(call: ToolRequest, holder: dict[str, Json], basis_of_error: Basis, now: float) -> FinishedCall:
    if (error := holder.get("error")) is not None or "result" not in holder:
        refusal = _refusal_in(string(error, "message"), call)
        return FinishedCall(complete(call, Outcome.FAILED, basis_of_error, error_as_result(error), now, refusal))
    result = holder["result"]
    if member(result, "isError") is True:
        refusal = _refusal_in(string(next(iter(array(result, "content")), None), "text"), call)
        completion = complete(call, Outcome.FAILED, Basis.RESULT, result, now, refusal)
    else:
        completion = complete(call, Outcome.SUCCEEDED, Basis.RESULT, result, now)
    completion.is_answer = True
    return FinishedCall(completion, holder)


def _refusal_in(error: str | None, call: ToolRequest) -> Refusal | None:
    """Error codes prove nothing, as a tool may raise them itself. So it goes by the official SDKs' own words."""
    words = _NO_SUCH_TOOL.fullmatch(error or "")
    return Refusal.UNKNOWN_TOOL if words and call.tool in words.groups() else None
