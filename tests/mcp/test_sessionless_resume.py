"""Broken streams of a server that gives no session id, so that the tap cannot tell one user's clients apart."""

import asyncio
from contextlib import asynccontextmanager, suppress

import httpx
import pytest
import uvicorn
from mcp.server.mcpserver import Context, MCPServer
from mcp.server.streamable_http import EventMessage, EventStore, StreamableHTTPServerTransport

from tests.mcp.agent import STAMP, answer, call, event, messages_in
from tests.support.processes import eventually, is_listening
from tests.support.provider import RESET


class Events(EventStore):
    def __init__(self):
        self.events, self.resumes = [], asyncio.Queue()

    async def store_event(self, stream_id, message):
        self.events.append((stream_id, message))
        return str(len(self.events))

    async def replay_events_after(self, last_event_id, send_callback):
        wanted = self.events[int(last_event_id) - 1][0]
        for number, (stream_id, message) in enumerate(self.events, 1):
            if number > int(last_event_id) and stream_id == wanted and message:
                await send_callback(EventMessage(message, str(number)))
        asyncio.get_running_loop().call_later(0.1, self.resumes.put_nowait, None)  # once the stream is live again
        return wanted


@asynccontextmanager
async def official_server(port):
    """The SDK's stateless mode drops the event store, so this drives its transport directly."""
    server, events = MCPServer("slow", log_level="CRITICAL"), Events()

    @server.tool()
    async def slow(ctx: Context) -> str:
        for _ in range(2):
            await ctx.close_sse_stream()
            await events.resumes.get()
        return "worth the wait"

    transport = StreamableHTTPServerTransport(None, event_store=events, retry_interval=10)
    config = uvicorn.Config(transport.handle_request, port=port, interface="asgi3", lifespan="off", log_config=None)
    web, core = uvicorn.Server(config), server._lowlevel_server
    async with transport.connect() as streams, asyncio.TaskGroup() as tasks:
        running = tasks.create_task(core.run(*streams, core.create_initialization_options()))
        tasks.create_task(web.serve())
        await asyncio.to_thread(eventually, lambda: is_listening(port))
        yield
        web.should_exit = True
        running.cancel()


def resume(agent, event_id):
    with agent.stream(None, method="GET", last_event_id=event_id) as response:
        return messages_in(response.read().decode())


async def test_the_official_client_and_server_poll_for_one_row_with_the_real_result(agent, ports):
    async with official_server(ports["sessionless"]), agent.client("sessionless", mode="legacy") as client:
        result = await client.call_tool("slow")

    [row] = agent.rows(1)
    assert result.content[0].text == "worth the wait"
    assert (row["execution"]["outcome"], row["execution"]["id"]) == ("SUCCEEDED", result.meta[STAMP])
    assert "worth the wait" in str(row["artifact"]["body"])


@pytest.mark.parametrize(
    "first",
    [
        [b"id: e1\r\ndata:\r\n\r\n"],
        [b"\xef\xbb\xbfid:e1\n\n"],
        [b": hello\rid: e0\rid: e1\r\r"],
        [b'data: {"note": "id: e9"}\nid: e1\n\n'],
        [b"id: e1\ndata:\n\n", b"id: unseen\ndata:\n\n", b'id: cut\ndata: {"jsonrpc', RESET],
    ],
)
def test_a_stream_is_resumed_from_any_event_id_that_it_carried(agent, scripted, first):
    scripted.stream(*first)
    scripted.stream(event(answer("late"), id="e2"))

    with suppress(httpx.TransportError):
        agent.post(call())
    [message] = resume(agent, "e1")

    [row] = agent.rows()
    assert (row["execution"]["outcome"], row["execution"]["id"]) == ("SUCCEEDED", message["result"]["_meta"][STAMP])


def test_clients_with_equal_request_ids_each_get_their_own_row_and_stamp_also_on_replay(agent, scripted):
    for who in ("one", "other"):
        scripted.stream(f"id: {who}-1\ndata:\n\n".encode())
        agent.post(call(who=who))
    stamps = []
    for who in ("other", "one", "other", "one"):
        scripted.stream(event(answer(f"for {who}"), id=f"{who}-2"))
        stamps.append(resume(agent, f"{who}-1")[0]["result"]["_meta"][STAMP])

    rows = {row["input"]["who"]: row for row in agent.rows()}
    assert len(agent.rows()) == 2
    assert stamps == [rows[who]["execution"]["id"] for who in ("other", "one")] * 2
    assert all(f"for {who}" in str(row["artifact"]["body"]) for who, row in rows.items())
