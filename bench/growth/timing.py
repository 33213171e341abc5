"""What is measured on one store."""

import asyncio
import threading
import time
from dataclasses import dataclass, field

import uvloop

from bench import console
from bench.actors import RARE_TERM, Reader, Results, hook_payload, reporters
from bench.growth.pages import Places, pages
from bench.load import drive, driving
from bench.report import progress
from toolledger.api.graph.paging import DEFAULT_PAGE

INGEST_A_SECOND = 100
"""Beside the pages. It is paced, as at full speed the smallest store would not stay small."""
STEADY_A_SECOND = 500
RESULT_BYTES = 2048
RARE_HITS = 40
WRITER = "ingest"

_SIZES = """SELECT sum(pg_total_relation_size(oid)) FILTER (WHERE relname !~ '^search_')::bigint,
    sum(pg_total_relation_size(oid)) FILTER (WHERE relname ~ '^search_')::bigint
    FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"""


@dataclass
class Timings:
    """A page has its milliseconds, or the text of its error."""

    idle: dict = field(default_factory=dict)
    busy: dict = field(default_factory=dict)
    rows: dict = field(default_factory=dict)
    full: dict = field(default_factory=dict)
    """The idle time of a whole page, where the others are for as few rows as the smallest store has."""


def bytes_on_disk(product):
    """Without the search index, and of that index."""
    return tuple(product.sql(_SIZES)[0])


def time_pages(product, facts, hours, options, smallest):
    for number in range(RARE_HITS):  # as many at every size; a repeated report adds nothing
        payload = hook_payload("rare", "Bash", {"command": "ls"}, f"{RARE_TERM} {number}", call_id=f"rare-{number}")
        product.http.post("/hooks/claude-code", json=payload, headers=product.client("dev-2")).raise_for_status()
    product.settle()
    wanted = [page for page in pages(Places(product, facts, hours)) if options.wants(page[0])]
    timings, headers, writers = Timings(), product.reviewer, reporters(4, Results(RESULT_BYTES))
    writing = product.client(WRITER)

    def cut_to_smallest(name, query):
        is_short = smallest and smallest.rows.get(name) is not None and smallest.rows[name] < DEFAULT_PAGE
        return (
            query.replace("after: $after", f"first: {smallest.rows[name]}, after: $after")
            if is_short and "$first" not in query
            else query
        )

    whole = [(name, console.query(query), variables) for name, query, variables in wanted]
    alike = [(name, cut_to_smallest(name, query), variables) for name, query, variables in whole]

    async def read_all(into, queries=alike):
        for name, query, variables in queries:
            reader = Reader(query, variables)
            run = await driving(product.url, headers, [reader], steps=1)
            if not run.failures:
                run = await driving(product.url, headers, [reader], steps=9, seconds=options.seconds / 20)
            into[name] = run.failures[0] if run.failures else run.ms()
            if not run.failures:
                timings.rows.setdefault(name, _count_rows(reader.data))

    async def read_beside_ingest():
        stop = threading.Event()
        ingest = asyncio.create_task(driving(product.url, writing, writers, every=4 / INGEST_A_SECOND, stop=stop))
        await read_all(timings.busy)
        stop.set()
        (await ingest).checked()

    progress(f"{len(wanted)} pages, idle")
    uvloop.run(read_all(timings.full, [page for page in whole if page not in alike]))
    uvloop.run(read_all(timings.idle))
    progress("the same while ingest runs")
    uvloop.run(read_beside_ingest())
    product.check_holds(WRITER, writers)
    return timings


def _count_rows(data):
    first = next(iter(data.values()))
    return len(first["nodes"]) if isinstance(first, dict) and "nodes" in first else None


class Ingest:
    def __init__(self, product, seconds):
        self._product, self._seconds, self._writers = product, seconds, reporters(32, Results(RESULT_BYTES))
        self.rates, self.catching_up = [], []
        self._drive(seconds=min(1, seconds))
        product.settle()

    def at_full_speed(self):
        """Notes the rate, and the seconds until all is indexed."""
        self.rates.append(self._drive(seconds=self._seconds).rate)
        self.catching_up.append(self._product.settle())

    def at_steady_rate(self):
        """Notes the rate, and how far the index trails at the end."""
        rate = self._drive(seconds=4 * self._seconds, every=len(self._writers) / STEADY_A_SECOND).rate
        self.steady = rate, self._product.backlog()[0] / rate
        self._product.settle()
        self.calls = self._product.check_holds(WRITER, self._writers)

    def _drive(self, **limits):
        return drive(self._product.url, self._product.client(WRITER), self._writers, **limits).checked()


def forget_ingest(product):
    """So that a store is the same for the next measurement."""
    if product.value("SELECT EXISTS (SELECT FROM tool_calls WHERE workspace = 'default' AND user_name = $1)", WRITER):
        began = time.perf_counter()
        product.cli("erase", "--user", WRITER, "--yes", check=True)
        product.settle()
        progress(f"erased what was ingested, in {time.perf_counter() - began:.0f} s")
