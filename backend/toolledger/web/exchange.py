"""One HTTP request and its answer, over raw ASGI."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, MutableMapping
from contextlib import AbstractContextManager
from typing import Any
from urllib.parse import parse_qsl

from toolledger.common import jsondoc
from toolledger.common.errors import TooLarge, ToolledgerError
from toolledger.common.principal import Principal
from toolledger.web.memory import MemoryBudget, User

MAX_BODY_BYTES = 64 * 1024 * 1024
SILENCE_SECONDS = 60
SLOWEST_BYTES_A_SECOND = 8 * 1024
"""Memory is reserved for a body from its first byte on, so one that stalls or trickles is given up."""
VALUE_BYTES = 100
"""About what a JSON value takes in memory."""

HANG_UP, TRANSPORT = "hang_up", "transport"
"""What the server's protocol puts in a scope's state."""
EXCHANGE = "exchange"
"""Where Litestar's handlers find the exchange in a scope's state."""

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
RawHeaders = Iterable[tuple[bytes, bytes]]


class ClientGone(Exception):
    """The client has hung up."""


class TooSlow(ToolledgerError):
    status = 408


class _UntilHangUp:
    """Cancels the task, and turns that into ClientGone unless someone else has cancelled it too."""

    def __init__(self, hang_up: asyncio.Future[None]) -> None:
        self._hang_up, self._task, self._was_stopped = hang_up, asyncio.current_task(), False

    def __enter__(self) -> None:
        self._hang_up.add_done_callback(self._stop)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        task, self._task = self._task, None
        self._hang_up.remove_done_callback(self._stop)
        if task and self._was_stopped and task.uncancel() == 0 and kind is asyncio.CancelledError:
            raise ClientGone from None

    def _stop(self, _: object) -> None:
        self._was_stopped = self._task is not None and self._task.cancel()


class Exchange:
    __slots__ = (
        "_held",
        "_listening",
        "_memory",
        "_verdict_for",
        "answering",
        "headers",
        "method",
        "path",
        "receive",
        "scope",
        "send",
    )

    def __init__(self, scope: Message, receive: Receive, send: Send, memory: MemoryBudget) -> None:
        self.scope, self.receive, self.send = scope, receive, send
        self._memory, self._held = memory, 0
        self._verdict_for: User | None = None
        self._listening: asyncio.Future[Message] | None = None
        self.method: str = scope["method"]
        self.path: str = scope["path"]
        self.headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        self.answering = False

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.scope["query_string"].decode(errors="replace")))

    def awaits_verdict_for(self, principal: Principal) -> None:
        """Let this request use the user's reserve of memory. Call it before the body is read."""
        self._verdict_for = (principal.workspace, principal.user)

    def hold(self, size: int) -> None:
        """Set how much memory this request takes from now on. Raises Unavailable if the budget is used up."""
        self._memory.resize(self._held, size, self._verdict_for)
        self._held = size

    def hold_more(self, size: int) -> None:
        if size:
            self.hold(self._held + size)

    def close(self) -> None:
        """Give back what the request holds."""
        self.hold(0)
        if self._listening:
            self._listening.cancel()

    async def body(self, limit: int = MAX_BODY_BYTES, *, parsed: bool = True) -> bytes:
        """Reserves memory for the body until the request ends, and for its JSON values too if it will be `parsed`."""
        size, values, chunks = 0, 0, list[bytes]()
        declared, has_more = int(self.headers.get("content-length", 0)), True
        clock = asyncio.get_running_loop().time
        began = clock()
        while max(size, declared) <= limit:
            self.hold(max(size, declared) + VALUE_BYTES * min(values, jsondoc.MAX_VALUES))
            if not has_more:
                return b"".join(chunks)
            message = await self._receive_by(min(clock(), began + size / SLOWEST_BYTES_A_SECOND) + SILENCE_SECONDS)
            chunk, has_more = message["body"], message.get("more_body", False)
            chunks.append(chunk)
            size += len(chunk)
            values += jsondoc.values_at_most(chunk) if parsed else 0
        raise TooLarge(f"the request body is over the limit of {limit / 2**20:g} MiB")

    async def _receive_by(self, deadline: float) -> Message:
        try:
            async with asyncio.timeout_at(deadline):
                message = await self.receive()
        except TimeoutError:
            raise TooSlow("the request body stalled, or came too slowly") from None
        if message["type"] == "http.disconnect":
            raise ClientGone
        return message

    @property
    def hang_up(self) -> asyncio.Future[None]:
        """Done once the client has hung up."""
        future: asyncio.Future[None] = self.scope["state"][HANG_UP]
        return future

    def while_connected(self) -> AbstractContextManager[None]:
        """Stop the block with ClientGone as soon as the client hangs up. Read the body first."""
        if not (self._listening or self.scope["state"][TRANSPORT].is_reading()):
            # The server stops reading after a long body, and so would miss a hang-up. A `receive` makes it read again.
            self._listening = asyncio.ensure_future(self.receive())
        return _UntilHangUp(self.hang_up)

    async def start(self, status: int, headers: RawHeaders) -> None:
        self.answering = True
        await self.send({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, chunk: bytes, *, last: bool = False) -> None:
        await self.send({"type": "http.response.body", "body": chunk, "more_body": not last})

    async def answer(self, status: int, body: bytes, headers: RawHeaders = ()) -> None:
        await self.start(status, [*headers, (b"content-length", b"%d" % len(body))])
        await self.write(body, last=True)

    async def answer_json(self, status: int, value: jsondoc.Json, headers: RawHeaders = ()) -> None:
        await self.answer(status, jsondoc.dumps(value), [*headers, (b"content-type", b"application/json")])

    async def refuse(self, error: ToolledgerError, body: jsondoc.Json = None) -> None:
        """Answer with the error's status, and its message or a body in the caller's own format."""
        await self.answer_json(error.status, body or {"error": str(error)}, error.headers)
