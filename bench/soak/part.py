"""A long run of mixed load at a steady pace. Memory and connections should level off."""

import asyncio
import time
from statistics import mean

import psutil
import uvloop

from bench import console, usage
from bench.actors import RARE_TERM, WIRES, McpCaller, Messages, Reader, Results, Small, Stream, agents, reporters
from bench.load import driving
from bench.product import Product, scratch
from bench.report import progress, verdict
from bench.width.cases import KIB, PACE_SECONDS

SAMPLES = 20
ROUND_SECONDS = 30
"""After each round the clients hang up and connect again."""
MAX_RISE = 0.05
GAUGES = ("Server MB", "PostgreSQL MB", "Open files and sockets", "Threads", "Database connections")
SLACK = (0, None, 10, 2, 2)
"""What a gauge may rise by besides. PostgreSQL's memory grows until its buffers are full, and is not judged."""


def _readers():
    lists = [Reader(console.query(name)) for name in ("ToolCalls", "Artifacts", "Requests", "Conversations", "Skills")]
    search = Reader(console.query("ToolCalls"), {"filter": {"search": RARE_TERM}})
    return [*lists, search, Reader(console.query("Overview"), {"timeZone": "UTC"})]


def _mix():
    """By user: the path, the actors, and their requests a second."""
    return {
        "agents": ("", agents(Messages(), 16), 20),
        "paced-streams": ("", [Stream(wire, pace=PACE_SECONDS, turns=3) for wire in WIRES * 4], 8),
        "small-requests": ("", [Small(Messages()) for _ in range(4)], 20),
        "mcp-calls": ("/mcp/mock", [McpCaller() for _ in range(8)], 40),
        "hooks": ("", reporters(8), 60),
        "large-results": ("", reporters(1, Results(1024 * KIB)), 0.1),
        "pages": ("", _readers(), 5),
    }


def _sample(product):
    server, postgres = product.processes()
    process = psutil.Process(product.process.pid)
    others = "SELECT count(*) - 1 FROM pg_stat_activity WHERE backend_type = 'client backend'"
    gauges = usage.memory_mb(server), usage.memory_mb(postgres), process.num_fds(), process.num_threads()
    return [*gauges, product.value(others), product.backlog()[0]]


async def _soak(product, mix, headers, seconds):
    runs, samples, started = {user: [] for user in mix}, [], time.perf_counter()

    async def load(user, path, actors, rate):
        while (left := started + seconds - time.perf_counter()) > 0:
            limits = {"seconds": min(left, ROUND_SECONDS), "every": min(len(actors) / rate, seconds)}
            runs[user].append(await driving(product.url + path, headers[user], actors, **limits))

    async def watch():
        for number in range(SAMPLES):
            await asyncio.sleep(started + seconds * (number + 0.75) / SAMPLES - time.perf_counter())
            samples.append([(time.perf_counter() - started) / 60, *await asyncio.to_thread(_sample, product)])
            progress(f"minute {samples[-1][0]:.1f}: {samples[-1][1]:.0f} MB")

    await asyncio.gather(watch(), *(load(user, *entry) for user, entry in mix.items()))
    return runs, samples


def run(options, report, mock):
    mix, rows = _mix(), []
    with scratch(options) as folder, Product(folder, mock) as product:
        headers = {user: product.client(user) for user in mix} | {"pages": product.reviewer}
        runs, samples = uvloop.run(_soak(product, mix, headers, options.minutes * 60))
        for user, rounds in runs.items():
            with report.surviving(f"checking {user}"):
                answered = [each for each in rounds if each.checked().latencies]
                held, requests = product.check_holds(user, mix[user][1]), sum(len(each.latencies) for each in rounds)
                rows.append([user, requests, held, answered[0].ms(), answered[-1].ms(), max(r.ms(1) for r in answered)])
    report.table(("Load", "Requests", "Calls held", "p50 ms at first", "At last", "Slowest ms"), rows)
    report.table(("Minute", *GAUGES, "Calls not yet indexed"), samples)
    report.table(("Mean", "Second quarter", "Last quarter", "Flat"), [*_trends(samples)])


def _trends(samples):
    quarter = SAMPLES // 4
    for column, (name, slack) in enumerate(zip(GAUGES, SLACK, strict=True), 1):
        early, late = (
            mean(row[column] for row in part) for part in (samples[quarter : 2 * quarter], samples[-quarter:])
        )
        yield name, early, late, None if slack is None else verdict(late <= early * (1 + MAX_RISE) + slack)
