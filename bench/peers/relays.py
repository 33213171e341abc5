"""The gateway and the MCP tap, beside the peers that relay the same traffic."""

from collections.abc import Callable
from dataclasses import dataclass, field

from bench.actors import TURNS, Chat, McpCaller, Messages, Small, agents
from bench.load import drive
from bench.peers import running
from bench.report import progress
from bench.usage import cpu_of

AT_ONCE = 32
THINKING_SECONDS = 0.2
DIRECT = "the mock, directly"
HEADER = ("Row", "Through", "Requests", "A second", "p50 ms", "p99 ms", "Added p50 ms", "CPU ms", "PostgreSQL CPU ms")


@dataclass
class Row:
    name: str
    actors: Callable
    is_latency: bool = False
    limits: dict = field(default_factory=dict)


GATEWAY_ROWS = [
    Row("agent-rate", lambda wire: agents(wire, AT_ONCE)),
    Row("agent-latency", lambda wire: agents(wire, 1), is_latency=True, limits={"pause": THINKING_SECONDS}),
    Row("small-rate", lambda wire: [Small(wire) for _ in range(AT_ONCE)]),
    Row("small-latency", lambda wire: [Small(wire)], is_latency=True),
]
MCP_ROWS = [
    Row("mcp-rate", lambda tool: [McpCaller(tool) for _ in range(AT_ONCE)]),
    Row("mcp-latency", lambda tool: [McpCaller(tool)], is_latency=True),
]


class Relays:
    def __init__(self, rig, rows):
        self.rig, self.rows, self.lines, self.direct = rig, [row for row in rows if rig.options.wants(row.name)], [], {}

    def measure_direct(self, url, form):
        for row in self.rows:
            run = drive(url, {}, row.actors(form), **self._limits(row, min(self.rig.options.seconds, 2))).checked()
            self.direct[row.name] = run.ms()
            self.lines.append([row.name, DIRECT, len(run.latencies), run.rate, run.ms(), run.ms(0.99), *[None] * 3])

    def measure_product(self, path, form):
        with self.rig.product() as product:
            for row in self.rows:
                with self.rig.report.surviving(row.name):
                    actors = self._measure(row, product, product.url + path, product.client(row.name), form)
                    self.rig.held += product.check_holds(row.name, actors)

    def measure_peer(self, peer, path, form, name=None):
        for row in self.rows:
            progress(f"{row.name}: {name or peer.name}")
            self._measure(row, peer, peer.url + path, peer.headers, form, name)

    def print(self):
        order = [row.name for row in self.rows]
        self.rig.report.table(HEADER, sorted(self.lines, key=lambda line: order.index(line[0])))

    def _limits(self, row, seconds):
        if "pause" in row.limits:  # the same requests for all: at the usual length, one whole conversation
            return row.limits | {"steps": max(2, round(TURNS * self.rig.options.seconds / 10))}
        return {"seconds": seconds}

    def _measure(self, row, contender, url, headers, form, name=None):
        name, seconds, headers = name or contender.name, self.rig.options.seconds, headers | _VERSION
        warming = row.actors(form)
        drive(url, headers, warming, seconds=min(seconds, 1.5)).checked()
        contender.settle()
        actors = row.actors(form) if row.is_latency else warming
        with cpu_of(contender) as cpu:
            run = drive(url, headers, actors, **self._limits(row, seconds)).checked()
        count, added = len(run.latencies), run.ms() - self.direct[row.name] if row.is_latency else None
        self.rig.figures[row.name][name] = added if row.is_latency else run.rate
        times = run.ms(), run.ms(0.99), added, *(1000 * spent / count or None for spent in cpu)
        self.lines.append([row.name, name, count, run.rate, *times])
        return {*warming, *actors}


_VERSION = {"anthropic-version": "2023-06-01"}


def compare_gateways(rig):
    relays = Relays(rig, GATEWAY_ROWS)
    if not relays.rows:
        return

    def both_routes(peer):
        relays.measure_peer(peer, "/anthropic", Messages(), "LiteLLM, passthrough")
        relays.measure_peer(peer, "", Messages())

    relays.measure_direct(rig.mock, Messages())
    relays.measure_product("", Messages())
    rig.with_peer("Portkey", running.portkey, lambda peer: relays.measure_peer(peer, "", Messages()))
    chat = Chat("tensorzero::model_name::mock")
    rig.with_peer("TensorZero", running.tensorzero, lambda peer: relays.measure_peer(peer, "", chat))
    rig.with_peer("LiteLLM", running.litellm, both_routes)
    relays.print()


def compare_mcp(rig):
    relays = Relays(rig, MCP_ROWS)
    if not relays.rows:
        return

    def measure(peer):
        relays.measure_peer(peer, "/mcp/", "mock-echo")

    relays.measure_direct(f"{rig.mock}/mcp", "echo")
    relays.measure_product("/mcp/mock", "echo")
    rig.with_peer("ContextForge", running.contextforge, measure, needs_postgres=True)
    relays.print()
