"""The workloads. An actor's `step` makes one request and checks the answer; `calls` is what the ledger then owes it."""

import json
import random
import re

from msgspec.json import decode, encode

from bench.load import WrongAnswer
from bench.mock import AGENT_CALLS, AGENT_TEXT
from bench.texts import serial, text
from tests.support import streams

TURNS = 33
"""Requests in an agent's conversation. They grow from 33 KB by 4 KB each, and average 99 KB."""
TOOLS = ("Read", "Bash", "Edit", "Grep", "Glob", "Write", "WebFetch", "Task", "mcp__db__query", "mcp__gh__search")
WIRES = (*streams.STREAMS, "translation")
RARE_TERM = "zyzzyvaneedle"
MCP_HEADERS = {"accept": "application/json, text/event-stream", "mcp-protocol-version": "2025-06-18"}

_SERIAL = re.compile(rb"toolu_([0-9a-f]{16})_1")
_PATH_SERIAL = re.compile(rb"src/([0-9a-f]{16})")
_CALL_ID = re.compile(rb'"(toolu_[^"]+)"')


def expect(answer, *parts):
    if not all(part in answer for part in parts):
        raise WrongAnswer(f"not the mock's answer: {answer[:200]} ... {answer[-200:]}")


def _tool(number, size):
    fields = {name: {"type": "string", "description": text(size // 10)} for name in ("path", "mode", "pattern")}
    return f"tool_{number}", text(size), {"type": "object", "properties": fields, "required": ["path"]}


class Messages:
    """How a conversation is written on Anthropic's wire."""

    path, last_word = "/v1/messages", b"message_stop"

    def __init__(self, model=streams.CLAUDE):
        self.model = model

    def opening(self, tools, system, prompt, **more):
        """A request up to the end of its first message."""
        fields = {"model": self.model, "max_tokens": 4096, **more, **self.offer(tools, system)}
        fields["messages"] = [*fields.pop("messages", ()), {"role": "user", "content": prompt}]
        return encode(fields).removesuffix(b"]}")

    def turn(self):
        """The model's reply and the results, with `@@` for the reply's serial number and `%b` for each result."""
        return b"," + encode(self._turn())[1:-1]

    def offer(self, tools, system):
        tools = [{"name": name, "description": about, "input_schema": schema} for name, about, schema in tools]
        return {"tools": tools} | ({"system": system} if system else {})

    def _turn(self):
        results = [{"type": "tool_result", "tool_use_id": call[0], "content": "%b"} for call in AGENT_CALLS]
        said = streams.anthropic_whole(AGENT_TEXT, *AGENT_CALLS)["content"]
        return [{"role": "assistant", "content": said}, {"role": "user", "content": results}]


class Chat(Messages):
    """The same on OpenAI's wire."""

    path, last_word = "/chat/completions", b"[DONE]"

    def offer(self, tools, system):
        functions = ({"name": name, "description": about, "parameters": schema} for name, about, schema in tools)
        tools = [{"type": "function", "function": function} for function in functions]
        return {"tools": tools, "messages": [{"role": "system", "content": system}] if system else []}

    def _turn(self):
        results = ({"role": "tool", "tool_call_id": call[0], "content": "%b"} for call in AGENT_CALLS)
        return [streams.chat_whole(AGENT_TEXT, *AGENT_CALLS)["choices"][0]["message"], *results]


_SMALL_TOOLS, _AGENT_TOOLS, _SYSTEM = [_tool(0, 40)], [_tool(number, 740) for number in range(25)], text(4000)


class Small:
    """A request of about 450 B that is not streamed, with one call in its reply."""

    def __init__(self, wire):
        self.calls, self._path = 0, wire.path
        self._body = wire.opening(_SMALL_TOOLS, None, "Read src/%b.py") + b"]}"

    async def step(self, connection):
        expect(await connection.post(self._path, self._body % serial().encode()), b"toolu_", b"tool_0")
        self.calls += 1


class Agent:
    """Each request repeats the conversation, with the last reply and two new results. Then a new session begins."""

    def __init__(self, wire, *, start_at=0, turns=TURNS):
        self.calls, self._wire, self._turn, self._turns = 0, wire, wire.turn(), turns
        self._begin(start_at)

    def _begin(self, turns):
        self._headers = {"x-claude-code-session-id": serial()}
        self._parts = [self._wire.opening(_AGENT_TOOLS, _SYSTEM, text(400), stream=True)]
        for _ in range(turns):
            self._answer(serial().encode())

    def _answer(self, number):
        self._parts.append(self._turn.replace(b"@@", number) % (text(1350).encode(), text(1350).encode()))

    async def step(self, connection):
        answer = await connection.post(self._wire.path, b"".join([*self._parts, b"]}"]), self._headers)
        expect(answer, self._wire.last_word, b"toolu_", b"tool_1", b"tool_2")
        self.calls += len(AGENT_CALLS)
        if len(self._parts) == self._turns:
            self._begin(0)
        else:
            self._answer(_SERIAL.search(answer)[1])


def agents(wire, count):
    """Spread over the length of a conversation, so that the mean size is the same at every moment."""
    return [Agent(wire, start_at=number * TURNS // count) for number in range(count)]


def _streamed_request(wire, answered, prompt):
    """The path and the body, as a dictionary, of a conversation that begins with `prompt`."""
    is_routed = wire == "translation"
    path, body = streams.request_to("anthropic" if is_routed else wire, *answered, stream=True)
    [opening, *_] = body.get("messages") or body.get("input") or body["contents"]
    opening.update({"parts": [{"text": prompt}]} if wire == "gemini" else {"content": prompt})
    return path, body | ({"model": streams.GEMINI} if is_routed else {})


def _agent_offer(wire):
    """An agent's tools and system prompt, as the wire writes them."""
    functions = [{"name": name, "description": about, "parameters": schema} for name, about, schema in _AGENT_TOOLS]
    match wire:
        case "chat":
            return {"tools": [{"type": "function", "function": function} for function in functions]}
        case "responses":
            return {"tools": [{"type": "function", **function} for function in functions], "instructions": _SYSTEM}
        case "gemini":
            return {"tools": [{"functionDeclarations": functions}], "systemInstruction": {"parts": [{"text": _SYSTEM}]}}
    return Messages().offer(_AGENT_TOOLS, _SYSTEM)


class PacedAgent:
    """An agent on any wire, whose replies have an event every `pace` seconds and one call.

    Each request repeats the conversation, with the last call and its result. After `TURNS` a new session begins.
    """

    def __init__(self, wire, pace, *, start_at=0):
        self.calls, self._wire, self._pace, self._offer = 0, wire, pace, _agent_offer(wire)
        self._begin()
        for _ in range(start_at):
            self._answer(f"toolu_{serial()}_1", serial())

    def _begin(self):
        self._headers, self._answered = {"x-claude-code-session-id": serial()}, []
        self._prompt = f"{text(400)} pace={self._pace};"

    def _answer(self, call_id, number):
        self._answered.append(((call_id, "tool_0", f'{{"path": "src/{number}.py"}}'), text(4000)))

    async def step(self, connection):
        path, body = _streamed_request(self._wire, self._answered, self._prompt)
        answer = await connection.post(path, encode(body | self._offer), self._headers)
        expect(answer, b"tool_0", b"toolu_")
        self.calls += 1
        if len(self._answered) + 1 == TURNS:
            self._begin()
        else:
            number = _PATH_SERIAL.search(answer) or _SERIAL.search(answer)
            self._answer(_CALL_ID.search(answer)[1].decode(), number[1].decode())


class Stream:
    """A request on any wire, with `turns` of unseen history. Its reply has one call, and an event every `pace`."""

    def __init__(self, wire, *, pace, turns=0):
        self.calls, self._wire, self._turns, self._pace = 0, wire, turns, pace

    async def step(self, connection):
        answered = (((f"toolu_{serial()}", "tool_0", '{"path": "a.py"}'), text(2700)) for _ in range(self._turns))
        path, body = _streamed_request(self._wire, answered, f"{serial()} pace={self._pace};")
        expect(await connection.post(path, encode(body)), b"tool_0")
        self.calls += 1


class McpCaller:
    def __init__(self, tool="echo", **arguments):
        self.calls, self._tool, self._arguments, self._headers = 0, tool, arguments, None

    async def step(self, connection):
        self._headers = self._headers or await self._initialize(connection)
        parameters = {"name": self._tool, "arguments": {"text": serial(), **self._arguments}}
        message = {"jsonrpc": "2.0", "id": serial(), "method": "tools/call", "params": parameters}
        answer = await connection.post("", encode(message), self._headers)
        expect(answer, b'"result"', b'"text"')
        if b'"isError":true' in answer:
            raise WrongAnswer(answer[:300])
        self.calls += 1

    async def _initialize(self, connection):
        about = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        message = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": about}
        await connection.post("", encode(message), MCP_HEADERS)
        session = connection.header("mcp-session-id")
        headers = MCP_HEADERS | ({"mcp-session-id": session} if session else {})
        await connection.post("", b'{"jsonrpc":"2.0","method":"notifications/initialized"}', headers)
        return headers


class Results:
    """Finished calls: 400 B in and 1,600 B out, ten tools, 256 sessions, 5% errors, and a rare term in 0.1%."""

    def __init__(self, size=1600):
        self.count, self._size, self._rng, self._prefix = 0, size, random.Random(0), serial()

    def next(self):
        self.count += 1
        output = text(self._size) + (f" {RARE_TERM}" if self.count % 1000 == 1 else "")
        session = f"{self._prefix}-{self._rng.randrange(256)}"
        return session, self._rng.choice(TOOLS), {"command": text(400)}, output, self._rng.random() < 0.05


def hook_payload(session, tool, given, output, failed=False, call_id=None):
    payload = {"session_id": session, "tool_name": tool, "tool_input": given}
    payload["tool_use_id"] = call_id or f"toolu_{serial()}"
    if failed:
        return payload | {"hook_event_name": "PostToolUseFailure", "error": output}
    response = output if tool.startswith("mcp__") else {"stdout": output}
    return payload | {"hook_event_name": "PostToolUse", "tool_response": response}


class Reporter:
    """A client's hook, with one result in each request."""

    def __init__(self, results):
        self.calls, self._results = 0, results

    async def step(self, connection):
        await connection.post("/hooks/claude-code", encode(hook_payload(*self._results.next())))
        self.calls += 1


def reporters(count, results=None):
    results = results or Results()
    return [Reporter(results) for _ in range(count)]


class Reader:
    """Asks one GraphQL query again and again."""

    calls = 0

    def __init__(self, query, variables=None):
        self._body = json.dumps({"query": query, "variables": variables or {}}).encode()

    async def step(self, connection):
        answer = decode(await connection.post("/graphql", self._body))
        if answer.get("errors"):
            raise WrongAnswer(answer["errors"][0]["message"])
        self.data = answer["data"]
