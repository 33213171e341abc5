"""The model providers and an MCP server, in a process of their own. Requests are not parsed where that can be spared.

`@@` in a reply stands for a serial number. A request may ask for a paced stream with `pace=SECONDS;` in its prompt,
and dictate the reply's calls with `x-bench-calls`.
"""

import asyncio
import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httptools
import uvloop
from msgspec.json import decode, encode

from bench.texts import WORDS, serial, text
from tests.support import streams
from tests.support.processes import eventually, free_port, is_listening

PACED_EVENTS = 100

_SAID = ["@@", *(f" {word}" for word in WORDS[:150])]
_ARGUMENTS = ['{"path": "@@/', *(f"dir{number}/" for number in range(18)), 'a.py"}']
AGENT_TEXT = "".join(_SAID)
AGENT_CALLS = [(f"toolu_@@_{number}", f"tool_{number}", "".join(_ARGUMENTS)) for number in (1, 2)]

_ONE_CALL = ("toolu_@@_1", "tool_0", '{"path": "src/@@.py"}')
_SMALL = encode(streams.anthropic_whole("Reading it.", _ONE_CALL) | {"id": "msg_@@"})
_PACE = re.compile(rb"pace=([\d.]+);")
_IS_STREAM = re.compile(rb'"stream": ?true')
_STREAM_HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
_WIRES = {b"/messages": "anthropic", b"/completions": "chat", b"/responses": "responses", b"Content": "gemini"}
_TOOLS = [{"name": "echo", "description": "Echoes.", "inputSchema": {"type": "object", "properties": {}}}]


def _chunks(frames):
    return [*(b"%x\r\n%b\r\n" % (len(frame.replace(b"@@", b"0" * 16)), frame) for frame in frames), b"0\r\n\r\n"]


def _agent_stream():
    """200 events, with two calls."""
    deltas = ({"type": "text_delta", "text": part} for part in _SAID)
    frames = streams.anthropic_block(0, {"type": "text", "text": ""}, *deltas)
    for index, (call_id, name, _) in enumerate(AGENT_CALLS, 1):
        deltas = ({"type": "input_json_delta", "partial_json": part} for part in _ARGUMENTS)
        frames += streams.anthropic_block(
            index, {"type": "tool_use", "id": call_id, "name": name, "input": {}}, *deltas
        )
    return [frame.replace(b"msg_1", b"msg_@@") for frame in streams.anthropic_around(*frames)]


def _paced_stream(wire):
    frames = streams.STREAMS[wire]("some more words ", _ONE_CALL)
    first = next(number for number, frame in enumerate(frames) if b'"some mor"' in frame)
    return frames[:first] + [frames[first]] * (PACED_EVENTS - len(frames) + 1) + frames[first + 1 :]


_AGENT = _STREAM_HEAD + b"".join(_chunks(_agent_stream()))
_PACED = {wire: _chunks(_paced_stream(wire)) for wire in streams.STREAMS}


def _mcp_result(method, parameters):
    match method:
        case "tools/call":
            size = (parameters.get("arguments") or {}).get("size", 1000)
            return {"content": [{"type": "text", "text": text(size)}], "isError": False}
        case "initialize":
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "mock", "version": "1"}}
            return about | {"protocolVersion": parameters["protocolVersion"]}
        case "tools/list":
            return {"tools": _TOOLS}
    return {} if method == "ping" else None


class _Upstream(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.chunks, self.headers = transport, [], {}
        self.on_body, self.on_header = self.chunks.append, self.headers.__setitem__
        self.parser = httptools.HttpRequestParser(self)

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_url(self, url):
        self.path = url

    def on_message_complete(self):
        body, number = b"".join(self.chunks), serial().encode()
        if self.path.startswith(b"/mcp"):
            self._mcp(body)
        elif pace := _PACE.search(body):
            wire = next(wire for ending, wire in _WIRES.items() if ending in self.path)
            self.transport.write(_STREAM_HEAD)
            self._pace((chunk.replace(b"@@", number) for chunk in _PACED[wire]), float(pace[1]))
        elif calls := self.headers.get(b"x-bench-calls"):
            self._answer(encode(streams.anthropic_whole("On it.", *json.loads(calls))))
        elif _IS_STREAM.search(body):
            self.transport.write(_AGENT.replace(b"@@", number))
        else:
            self._answer(_SMALL.replace(b"@@", number))
        self.chunks.clear()
        self.headers.clear()

    def _pace(self, chunks, seconds):
        if not self.transport.is_closing() and (chunk := next(chunks, None)):
            self.transport.write(chunk)
            asyncio.get_running_loop().call_later(seconds, self._pace, chunks, seconds)

    def _mcp(self, body):
        if not body:
            return self._answer(b"", b"405 Method Not Allowed")
        if "id" not in (message := decode(body)):
            return self._answer(b"", b"202 Accepted")
        result = _mcp_result(message["method"], message.get("params"))
        outcome = {"error": {"code": -32601, "message": "no such method"}} if result is None else {"result": result}
        return self._answer(encode({"jsonrpc": "2.0", "id": message["id"], **outcome}))

    def _answer(self, body, status=b"200 OK"):
        head = b"HTTP/1.1 %b\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n" % (status, len(body))
        self.transport.writelines((head, body))


@contextmanager
def running_mock():
    """Gives its URL."""
    port = free_port()
    with subprocess.Popen([sys.executable, "-m", __name__, str(port)], cwd=Path(__file__).parents[1]) as process:
        try:
            eventually(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


async def _serve(port):
    server = await asyncio.get_running_loop().create_server(_Upstream, "127.0.0.1", port, backlog=2048)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(_serve(int(sys.argv[1])))
