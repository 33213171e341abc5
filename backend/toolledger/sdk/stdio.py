"""`toolledger mcp wrap`: runs a stdio MCP server, and stands between it and our own standard input and output."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, string
from toolledger.common.sightings import Outcome
from toolledger.wires.mcp.channel import Channel
from toolledger.wires.mcp.interceptor import Interceptor
from toolledger.wires.mcp.messages import (
    PARSE_ERROR,
    Packet,
    client_name_in,
    error_response,
    own_request,
    read_leniently,
)
from toolledger.wires.mcp.tracker import ServerReply

_UNREADABLE = "toolledger cannot judge this call, as it is not JSON or is past a limit, so the tool did not run"


async def wrap(command: Sequence[str], interceptor: Interceptor) -> int:
    """Returns the server's exit status, as a shell would give it."""
    environment = {name: value for name, value in os.environ.items() if name != "TOOLLEDGER_TOKEN"}
    pipe = asyncio.subprocess.PIPE
    try:
        child = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, env=environment, limit=sys.maxsize // 4
        )
    except OSError as error:
        raise BadInput(f"cannot run {command[0]}: {error.strerror}") from None
    async with _killed_with_us(child):
        status = await _Wrapper(child, interceptor).run()
    return status if status >= 0 else 128 - status


@asynccontextmanager
async def _killed_with_us(child: asyncio.subprocess.Process) -> AsyncIterator[None]:
    """SIGKILL cannot be passed on. So a shell waits on a pipe, and kills the server if that closes without a word."""
    script = 'trap "" INT TERM HUP; read word || kill -KILL "$0"'
    pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    watcher = await asyncio.create_subprocess_exec(
        "/bin/sh", "-c", script, str(child.pid), stdin=pipe, stdout=nowhere, stderr=nowhere
    )

    async def dismiss() -> None:
        await child.wait()  # after which its id may become another process's
        await watcher.communicate(b"\n")

    dismissal = asyncio.create_task(dismiss())
    yield
    await dismissal


class _Wrapper:
    def __init__(self, child: asyncio.subprocess.Process, interceptor: Interceptor) -> None:
        assert child.stdin
        assert child.stdout
        self._child, self._to_server, self._from_server = child, child.stdin, child.stdout
        self._interceptor, self._channel = interceptor, Channel()
        self._from_client: asyncio.Queue[bytes] = asyncio.Queue()
        self._listings: dict[str | None, asyncio.Future[Json]] = {}
        self._client_left = False
        self._client_name: str | None = None

    async def run(self) -> int:
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._pass_on_signal, number)
        # Standard input may be a file or a terminal, which an event loop cannot always watch.
        threading.Thread(target=self._read_client, args=[loop], daemon=True).start()
        async with asyncio.TaskGroup() as tasks:
            requests = tasks.create_task(self._relay_requests())
            while line := await self._from_server.readline():
                self._relay_answer(line, tasks)
            requests.cancel()
        if self._client_left:
            await self._interceptor.close(self._channel, Outcome.CANCELLED, "The client left before the result came.")
        await self._interceptor.close(self._channel, Outcome.FAILED, "The server ended before it gave a result.")
        await self._interceptor.end_session()
        await self._interceptor.background.close()
        return await self._child.wait()

    def _pass_on_signal(self, number: int) -> None:
        self._client_left = True
        with suppress(ProcessLookupError):
            self._child.send_signal(number)

    def _read_client(self, loop: asyncio.AbstractEventLoop) -> None:
        with suppress(RuntimeError), open(0, "rb", closefd=False) as lines:  # the loop may close first
            with suppress(OSError):
                for line in lines:
                    loop.call_soon_threadsafe(self._from_client.put_nowait, line)
            loop.call_soon_threadsafe(self._from_client.put_nowait, b"")

    async def _relay_requests(self) -> None:
        while line := await self._from_client.get():
            packet = read_leniently(line)
            if (packet.is_cut or not packet.messages) and b"tools/call" in line:
                id = member(packet.messages[0], "id") if packet.messages else None
                _write(jsondoc.dumps(error_response(id, PARSE_ERROR, _UNREADABLE)) + b"\n")
                continue
            self._client_name = client_name_in(packet) or self._client_name
            messages, denials = await self._interceptor.admit(packet, self._channel, self._client_name)
            if denials:
                if owed := [denial for denial in denials if denial["id"] is not None]:
                    _write(packet._replace(messages=owed).encode() + b"\n")
                line = jsondoc.dumps(messages) + b"\n" if messages else b""
            self._to_server.write(line)
        self._client_left = True
        self._to_server.close()

    def _relay_answer(self, line: bytes, tasks: asyncio.TaskGroup) -> None:
        packet = read_leniently(line)
        id = string(packet.messages[0], "id") if packet.messages else None
        if id in self._listings:
            if not (listing := self._listings.pop(id)).done():
                listing.set_result(packet.messages[0].get("result"))
        elif found := self._interceptor.hear(packet, self._channel):
            tasks.create_task(self._relay_result(line, packet, found))
        else:
            _write(line)

    async def _relay_result(self, line: bytes, packet: Packet, found: list[ServerReply]) -> None:
        changed = await self._interceptor.amend(packet, found, self._channel, self._list_tools)
        _write(packet.encode() + b"\n" if changed else line)

    async def _list_tools(self, params: dict[str, Json]) -> Json:
        if self._to_server.is_closing():
            return None
        message = own_request("tools/list", params)
        listing = self._listings[message["id"]] = asyncio.get_running_loop().create_future()
        self._to_server.write(jsondoc.dumps(message) + b"\n")
        return await listing


def _write(line: bytes) -> None:
    """A client that has gone does not stop its calls from being recorded."""
    with suppress(BrokenPipeError), open(1, "wb", closefd=False) as output:
        output.write(line)
