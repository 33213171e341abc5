"""Follows the messages of one MCP session, so that each call ends exactly once. The caller tells it the time.

A call outlives its request when the server asks the client for input and the client calls again, when it becomes a
task that the client polls, and when its stream breaks and the client resumes it. It then waits, for a limited time.
"""

from collections.abc import Hashable, Iterable

from toolledger.jsondoc import Json
from toolledger.jsonfields import array, as_text, member, string
from toolledger.sightings import Outcome
from toolledger.wires.mcp.calls import Call, Ending, read_call
from toolledger.wires.mcp.entries import Channel, Heard, OpenCall, Request, Wait
from toolledger.wires.mcp.messages import HEADER_MISMATCH, UNSUPPORTED_VERSION, error_result, request_id, respelled
from toolledger.wires.mcp.streams import Streams

RESUME_SECONDS = 30
WAIT_SECONDS = 3600
MAX_WAITING = 1000
REMEMBERED_ENDINGS = 256
_STRAY_CANCELLATION_SECONDS = 5
_TASK_REQUESTS = ("tasks/get", "tasks/result", "tasks/cancel")
FOLLOWED_METHODS = ("tools/call", "tools/list", *_TASK_REQUESTS)
_TASK_NOTIFICATIONS = ("notifications/tasks", "notifications/tasks/status")


class Book:
    def __init__(self, server: str, schemas: dict[str, Json], *, one_client: bool) -> None:
        """Without a session, several clients share a book, and may use the same request ids at the same time."""
        self.server, self.schemas, self._one_client = server, schemas, one_client
        self._client_name: str | None = None
        self._requests: dict[Hashable, list[Request]] = {}
        self._tasks: dict[str | None, OpenCall] = {}
        self._ended: dict[tuple[Hashable, Hashable], tuple[str, float]] = {}
        self._streams = Streams()
        self.waiting: dict[OpenCall, Wait] = {}

    def sent(self, message: Json, channel: Channel, size: int, now: float) -> Call | Ending | None:
        """Take a client's message. Returns the call that it begins, which `start` must follow, or that it ends."""
        method, params, id = member(message, "method"), member(message, "params"), request_id(message)
        if method == "notifications/cancelled":
            return self._cancel(request_id(params, "requestId"), now)
        if method == "initialize" and self._one_client:
            self._client_name = string(member(params, "clientInfo"), "name")
        elif id is None:
            return None
        elif method == "tools/call":
            if not (continued := self._continued_by(params)):
                return read_call(self.server, params, channel.headers, channel.client_name or self._client_name, size)
            self._await(Request(id, method, channel, continued))
        elif method in FOLLOWED_METHODS:
            self._await(Request(id, method, channel, task_id=string(params, "taskId")))
        return None

    def start(self, call: Call, message: Json, channel: Channel, now: float) -> None:
        self._await(Request(request_id(message), "tools/call", channel, OpenCall(call, now)))

    def received(self, message: Json, channel: Channel, now: float) -> Heard | None:
        """Take a server's message."""
        if type(message) is not dict:
            return None
        if "method" in message:
            params = message.get("params")
            is_news = message["method"] in _TASK_NOTIFICATIONS
            return self._task_state(string(params, "taskId"), params, now) if is_news else None
        id, result = request_id(message), message.get("result")
        is_tool_result = member(result, "content") is not None
        request = self._answered(id, channel)
        if request is None and is_tool_result:
            request = self._answered(respelled(id), channel)
        if request is None:
            is_replay = "last-event-id" in channel.headers and is_tool_result
            return self._repeat((channel.stream or "request", id), message) if is_replay else None
        if request.open:
            return self._call_answer(request, request.open, message, now)
        if request.method == "tools/list":
            self.learn_schemas(result)
        elif request.method == "tasks/result":
            return self._task_answer(request.task_id, message, now)
        elif type(result) is dict:
            state = {"status": "cancelled"} if request.method == "tasks/cancel" else result
            return self._task_state(request.task_id, state, now)
        return None

    def saw_event(self, channel: Channel, event_id: bytes) -> None:
        channel.is_resumable = True
        if not self._one_client:
            self._streams.saw_event(channel, event_id)

    def learn_schemas(self, listing: Json) -> None:
        for tool in array(listing, "tools"):
            self.schemas[string(tool, "name") or ""] = member(tool, "outputSchema") or {}

    def closed(self, channel: Channel, outcome: Outcome | None, reason: str, now: float) -> list[Ending]:
        """No more answers come on this channel. Without an outcome, the server turned its requests away unrun."""
        self._streams.closed(channel)
        endings = []
        for request in list(channel.awaited):
            open = request.open
            if open and outcome and channel.is_resumable:
                self.waiting[open] = Wait(now + _time_to_resume(channel), now, outcome, reason, request)
                continue
            self._forget(request)
            if open and outcome:
                endings.append(self._end(open, outcome, error_result(reason), now))
            elif open:
                self._await_input(open, now)
        return endings

    def resume(self, channel: Channel, now: float) -> None:
        """Take a channel that a client opens with `Last-Event-ID`."""
        if not self._one_client:
            waiting = (wait.request.channel.stream for wait in self.waiting.values() if wait.request)
            channel.stream = self._streams.resumed_by(channel, waiting)
        self.keep_waiting([channel], now)

    def keep_waiting(self, resumed: Iterable[Channel], now: float) -> None:
        """Clients are listening on these channels, so the calls whose results may come there go on waiting."""
        streams = {channel.stream for channel in resumed}
        for open, wait in self.waiting.items():
            if wait.request and wait.request.channel.stream in streams:
                self.waiting[open] = wait._replace(until=now + _time_to_resume(wait.request.channel))

    def overdue(self, now: float) -> list[Ending]:
        surplus = len(self.waiting) - MAX_WAITING
        due = [item for place, item in enumerate(self.waiting.items()) if place < surplus or item[1].until <= now]
        return [self._end(open, wait.outcome, error_result(wait.reason), wait.since) for open, wait in due]

    def _await(self, request: Request) -> None:
        self._requests.setdefault(request.id, []).append(request)
        request.channel.awaited.add(request)

    def _await_input(self, open: OpenCall, now: float) -> None:
        """If the server has asked for any. The call has then begun, even if its next round is turned away."""
        if open.asked:
            reason = "The server asked for input, and the client never gave it."
            self.waiting[open] = Wait(now + WAIT_SECONDS, now, Outcome.CANCELLED, reason)

    def _forget(self, request: Request) -> None:
        if request in request.channel.awaited:
            request.channel.awaited.remove(request)
            self._requests[request.id].remove(request)
            if not self._requests[request.id]:
                del self._requests[request.id]

    def _answered(self, id: Hashable, channel: Channel) -> Request | None:
        namesakes = self._requests.get(id, [])
        request = next((request for request in namesakes if request.channel is channel), None)
        if not request and "last-event-id" in channel.headers:
            resumable = (request for request in namesakes if request.channel.is_resumable)
            request = next((request for request in resumable if request.channel.stream is channel.stream), None)
        if request:
            self._forget(request)
        return request

    def _continued_by(self, params: Json) -> OpenCall | None:
        state = member(params, "requestState")
        if state is None and member(params, "inputResponses") is None:
            return None
        again = (member(params, "name"), member(params, "arguments"), state)
        for open in self.waiting:
            if open.asked and (open.call.tool, open.call.arguments, open.asked.get("requestState")) == again:
                del self.waiting[open]
                return open
        return None

    def _cancel(self, id: Hashable, now: float) -> Ending | None:
        running = [(request, request.open) for request in self._requests.get(id, []) if request.open]
        for _, open in running:
            open.maybe_cancelled = True
        # OpenCode cancels calls that have just ended, and that id may be another client's by now.
        _, ended_at = self._ended.get(("request", id), ("", 0.0))
        if len(running) != 1 or (not self._one_client and now - ended_at < _STRAY_CANCELLATION_SECONDS):
            return None
        self._forget(running[0][0])
        return self._end(running[0][1], Outcome.CANCELLED, error_result("The client cancelled the call."), now)

    def _call_answer(self, request: Request, open: OpenCall, message: dict[str, Json], now: float) -> Heard | None:
        result = message.get("result")
        kind = member(result, "resultType")
        if member(message.get("error"), "code") in (HEADER_MISMATCH, UNSUPPORTED_VERSION):
            self._await_input(open, now)  # the client mends the request's envelope and sends it again
            return None
        if kind == "input_required":
            open.asked = result
            self._await_input(open, now)
            return None
        task = result if kind == "task" else None if member(result, "content") else member(result, "task")
        if task_id := string(task, "taskId"):
            reason = "The call became a task, and the client never fetched its result."
            open.task_id, self._tasks[task_id] = task_id, open
            self.waiting[open] = Wait(now + WAIT_SECONDS, now, Outcome.UNKNOWN, reason)
            return None
        self._remember(("request", request.id), open, now)
        if request.channel.stream:
            self._remember((request.channel.stream, request.id), open, now)
        return self._answer(open, message, now, may_repeat=request.channel.is_resumable)

    def _task_state(self, task_id: str | None, state: Json, now: float) -> Heard | None:
        status = member(state, "status")
        if status in ("completed", "failed") and ("result" in state or "error" in state):
            return self._task_answer(task_id, state, now)
        if not (open := self._tasks.get(task_id)):
            return None
        reason = string(state, "statusMessage") or f"The task's status is {as_text(status, 40)}."
        if status == "cancelled":
            return Heard(open.call.id, self._end(open, Outcome.CANCELLED, error_result(reason), now))
        if status == "failed":
            self.waiting[open] = Wait(now + RESUME_SECONDS, now, Outcome.FAILED, reason)
        else:
            self.waiting[open] = self.waiting[open]._replace(until=now + WAIT_SECONDS, since=now)
        return None

    def _task_answer(self, task_id: str | None, holder: dict[str, Json], now: float) -> Heard | None:
        if not (open := self._tasks.get(task_id)):
            return self._repeat(("task", task_id), holder)
        self._remember(("task", task_id), open, now)
        return self._answer(open, holder, now, may_repeat=True)

    def _answer(self, open: OpenCall, holder: dict[str, Json], now: float, *, may_repeat: bool) -> Heard:
        if (error := holder.get("error")) is not None or "result" not in holder:
            return Heard(open.call.id, self._end(open, Outcome.FAILED, _error_as_result(error), now))
        failed = member(holder["result"], "isError") is True
        ending = self._end(open, Outcome.FAILED if failed else Outcome.SUCCEEDED, holder["result"], now)
        ending.is_answer, ending.output_schema = True, self.schemas.get(open.call.tool)
        return Heard(open.call.id, ending, holder, may_repeat)

    def _remember(self, key: tuple[Hashable, Hashable], open: OpenCall, now: float) -> None:
        self._ended.pop(key, None)
        self._ended[key] = (open.call.id, now)
        if len(self._ended) > REMEMBERED_ENDINGS:
            del self._ended[next(iter(self._ended))]

    def _repeat(self, key: tuple[Hashable, Hashable], holder: dict[str, Json]) -> Heard | None:
        return Heard(self._ended[key][0], None, holder) if key in self._ended and "result" in holder else None

    def _end(self, open: OpenCall, outcome: Outcome, result: Json, at: float) -> Ending:
        if (wait := self.waiting.pop(open, None)) and wait.request:
            self._forget(wait.request)
        if self._tasks.get(open.task_id) is open:
            del self._tasks[open.task_id]
        return Ending(
            call=open.call,
            execution_id=open.call.id,
            outcome=Outcome.CANCELLED if open.maybe_cancelled and outcome is not Outcome.SUCCEEDED else outcome,
            at=at,
            duration_ms=None if outcome is Outcome.UNKNOWN else round(max(at - open.began, 0) * 1000, 3),
            result=result,
        )


def _time_to_resume(channel: Channel) -> float:
    return min(RESUME_SECONDS + channel.retry_seconds, WAIT_SECONDS)


def _error_as_result(error: Json) -> dict[str, Json]:
    text = f"MCP error {as_text(member(error, 'code'), 40)}: {string(error, 'message') or 'no message'}"
    data = member(error, "data")
    return error_result(text) | ({"data": data} if data else {})
