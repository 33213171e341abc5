"""The cases. Each is given a `Bench` and a size, prepares, and returns the work to be timed."""

import asyncio
import json
import random
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from bench.actors import MCP_HEADERS, WIRES, Agent, McpCaller, Messages, Stream, hook_payload, reporters
from bench.load import WrongAnswer, drive
from bench.product import Product
from bench.texts import serial, text
from tests.mcp import agent as mcp
from tests.scanning.credentials import SELF_EVIDENT, Maker
from tests.support.machine import Machine
from toolledger.wires.mcp.calls import DEFAULT_MAX_RESULT_BYTES

PACE_SECONDS = 0.02
KIB, MIB = 2**10, 2**20


@dataclass
class Case:
    name: str
    unit: str
    usual: int
    prepare: Callable


@dataclass
class Bench:
    """One user of a server, who is owed every call that was acknowledged."""

    product: Product
    user: str
    calls: int = 0

    def __post_init__(self):
        self.headers, self.token = self.product.client(self.user), self.product.token(self.user)
        self.home = self.product.data_dir.parent / self.user
        self.home.mkdir()

    def driving(self, actors, path="", **limits):
        def work():
            drive(self.product.url + path, self.headers, actors, **limits).checked()
            self.calls += sum(actor.calls for actor in actors)

        return work

    def posting(self, payloads):
        bodies = [json.dumps(payload).encode() for payload in payloads]

        def work():
            for body in bodies:
                self.product.http.post("/hooks/claude-code", content=body, headers=self.headers).raise_for_status()
                self.calls += 1

        return work

    def command(self, *arguments):
        ran = self.product.cli(*arguments, env={"HOME": self.home})
        if ran.returncode:
            raise WrongAnswer(ran.stderr[-300:])
        return ran.stdout


def paced_streams(wire, bench, count):
    return bench.driving([Stream(wire, pace=PACE_SECONDS) for _ in range(count)], steps=count)


def unseen_history(wire, bench, turns):
    return bench.driving([Stream(wire, pace=0, turns=turns)], steps=3)


def conversation(bench, turns):
    return bench.driving([Agent(Messages(), turns=turns)], steps=turns)


def shared_token(bench, count):
    return bench.driving([Agent(Messages()) for _ in range(count)] + reporters(count), steps=10 * count)


def _result(output):
    return hook_payload("session", "Bash", {"command": serial()}, output)


def hook_results(count, bench, size):
    return bench.posting(_result(text(size)) for _ in range(count))


def tap_results(count, bench, size):
    return bench.driving([McpCaller(size=size)], "/mcp/mock", steps=count)


def dense_secrets(bench, count):
    maker, makes = Maker(random.Random(serial())), list(SELF_EVIDENT.values())
    return bench.posting([_result("\n".join(f"key {makes[n % len(makes)](maker)}" for n in range(count)))])


def stdio_calls(how, bench, count):
    """With the start of the server and its client."""

    async def call_all():
        async with mcp.Agent(bench.product, "default", bench.user).local(how, bench.home) as client:
            for _ in range(count):
                await client.call_tool("echo", {"text": text(1000)})
        bench.calls += count if how != "unrecorded" else 0

    return lambda: asyncio.run(call_all())


def hook_command(bench, size):
    machine = Machine(bench.home)
    machine.connect("claude-code", bench.product, bench.token)

    def work():
        for _ in range(10):
            machine.hook("claude-code", _result(text(size)))
            bench.calls += 1

    return work


def paged_read(bench, size):
    message = mcp.call(size=max(size, 2 * DEFAULT_MAX_RESULT_BYTES))
    pointer = bench.product.http.post("/mcp/mock", json=message, headers=bench.headers | MCP_HEADERS).text
    bench.calls += 1

    def work():
        access = "--url", bench.product.url, "--token", bench.token
        if len(bench.command("artifact", "read", "--all", mcp.uri_in(pointer), *access)) < size:
            raise WrongAnswer("the result is not whole")

    return work


def preview(bench, count):
    rows = [{"id": number, "note": text(40)} for number in range(count)]
    table = json.dumps({"x-artifact-type": "table", "columns": ["id", "note"], "items": rows})
    bench.posting([hook_payload("session", "mcp__db__query", {}, table)])()
    [artifact] = bench.product.graphql("{ artifacts(first: 1) { nodes { previewUrl } } }")["artifacts"]["nodes"]
    headers, path = bench.product.reviewer, re.sub(r"^https?://[^/]+", "", artifact["previewUrl"])
    return lambda: bench.product.http.get(path, headers=headers).raise_for_status()


def imported(bench, count):
    session, file = serial(), bench.home / f"{serial()}.jsonl"
    with file.open("w") as lines:
        for _ in range(count):
            use = {"type": "tool_use", "id": f"toolu_{serial()}", "name": "Bash", "input": {"command": text(100)}}
            result = {"type": "tool_result", "tool_use_id": use["id"], "content": text(2000)}
            for role, block in (("assistant", use), ("user", result)):
                entry = {
                    "type": role,
                    "uuid": serial(),
                    "sessionId": session,
                    "timestamp": datetime.now(UTC).isoformat(),
                }
                print(json.dumps(entry | {"message": {"role": role, "content": [block]}}), file=lines)

    def work():
        bench.command("import", file, "--all", "--url", bench.product.url, "--token", bench.token)
        bench.calls += count

    return work


CASES = [
    *(Case(f"streams: {wire}", "open at once", 50, partial(paced_streams, wire)) for wire in WIRES),
    *(Case(f"history: {wire}, 3 requests", "unseen turns", 20, partial(unseen_history, wire)) for wire in WIRES),
    Case("conversation, turn by turn", "turns", 20, conversation),
    Case("shared token, 10 requests an agent", "agents", 30, shared_token),
    Case("results: 200 by hook", "B", 100, partial(hook_results, 200)),
    Case("results: 50 by hook", "B", 10 * KIB, partial(hook_results, 50)),
    Case("results: 2 by hook", "B", 600 * KIB, partial(hook_results, 2)),
    Case("results: 200 by tap", "B", 100, partial(tap_results, 200)),
    Case("results: 50 by tap", "B", 4 * KIB, partial(tap_results, 50)),
    Case("results: 1 by tap", "B", 6 * MIB, partial(tap_results, 1)),
    Case("secrets in one result", "secrets", 2000, dense_secrets),
    *(Case(f"stdio: {how}", "calls", 200, partial(stdio_calls, how)) for how in ("unrecorded", "sdk", "wrap")),
    Case("hook command, 10 runs", "B", 2 * KIB, hook_command),
    Case("paged read", "B", 3 * MIB, paged_read),
    Case("preview of a table", "rows", 2000, preview),
    Case("import", "calls", 1000, imported),
]
