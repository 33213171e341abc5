"""Ingest, pages, search, start and idle memory, beside Phoenix. Both begin empty and get the same results."""

import math
import time
from contextlib import contextmanager

from bench import console, usage
from bench.actors import RARE_TERM, Reader, Results, reporters
from bench.load import WrongAnswer, drive
from bench.peers import running
from bench.peers.relays import AT_ONCE
from bench.peers.spans import Exporter
from bench.report import progress
from bench.usage import cpu_of
from tests.support.postgres import sql
from tests.support.processes import eventually

READS = {
    "page-first": ({}, None),
    "page-by-tool": ({"tool": "Bash"}, "name == 'Bash'"),
    "page-failed": ({"failedOnly": True}, "status_code == 'ERROR'"),
    "search": ({"search": RARE_TERM}, f"'{RARE_TERM}' in output.value"),
}
_SPANS = """query($project: ID!, $condition: String) { node(id: $project) { ... on Project {
    spans(first: 50, sort: {col: startTime, dir: desc}, filterCondition: $condition) {
        edges { node { id name spanKind statusCode startTime latencyMs context { spanId traceId }
                       input { truncatedValue } output { truncatedValue } } }
        pageInfo { hasNextPage endCursor } } } } }"""


class Stores:
    def __init__(self, rig):
        self.rig, self.calls, self.seconds = rig, rig.options.calls, rig.options.seconds
        self.reads = [row for row in READS if rig.options.wants(row)]
        self.fills, self.starts = bool(self.reads) or rig.options.wants("ingest"), rig.options.wants("start")
        self.ingests, self.pages, self.idle = [], [], []

    def measure_batches(self):
        with self.rig.product() as product:
            results = Results()
            exporters = [Exporter("/otlp/v1/traces", results, self.calls) for _ in range(2)]
            self._ingest("ingest", product, exporters, math.ceil(self.calls / Exporter.BATCH))

    def _ingest(self, row, product, actors, steps):
        headers = product.client()
        with cpu_of(product) as cpu:
            run = drive(product.url, headers, actors, steps=steps).checked()
            self.rig.held += product.check_holds("dev-1", actors)
            searchable = run.seconds + product.settle()
        self._note_ingest([row], product, run, run.seconds, searchable, cpu)

    def measure_product(self):
        with self.rig.product() as product:
            if self.starts:
                product.stop()
                began = time.perf_counter()
                product.start()
                self._note_start(product, time.perf_counter() - began, counts_postgres=True)
            if not self.fills:
                return
            self._ingest("ingest-hooks", product, reporters(AT_ONCE), self.calls)
            product.sql("ANALYZE")
            for row in self.reads:
                reader = Reader(console.query("ToolCalls"), {"filter": READS[row][0]})
                self._read(row, product, product.reviewer, reader, lambda data: data["toolCalls"]["nodes"])

    @contextmanager
    def start_phoenix(self, folder, _, postgres):
        self._database = postgres.url
        if self.starts:
            with running.phoenix(folder, postgres):
                progress("Phoenix has made its tables, and starts again")
        with running.phoenix(folder, postgres) as peer:
            yield peer

    def measure_phoenix(self, peer):
        if self.starts:
            self._note_start(peer, peer.start_seconds, counts_postgres=False)
        if not self.fills:
            return

        def committed():
            return sql(self._database, "SELECT count(*) FROM spans")[0][0]

        progress(f"Phoenix ingests {self.calls:,} spans")
        results, began = Results(), time.perf_counter()
        with cpu_of(peer) as cpu:
            exporters = [Exporter("/v1/traces", results, self.calls, committed) for _ in range(2)]
            run = drive(peer.url, {}, exporters, steps=math.ceil(self.calls / Exporter.BATCH)).checked()
            eventually(lambda: committed() == self.calls or time.sleep(0.2), 300)
            seconds = time.perf_counter() - began
        self._note_ingest(["ingest", "ingest-hooks"], peer, run, seconds, seconds, cpu)
        sql(self._database, "ANALYZE")
        projects = Reader("{ projects { edges { node { id } } } }")
        drive(peer.url, {}, [projects], steps=1).checked()
        project = projects.data["projects"]["edges"][0]["node"]["id"]
        for row in self.reads:
            reader = Reader(_SPANS, {"project": project, "condition": READS[row][1]})
            self._read(row, peer, {}, reader, lambda data: data["node"]["spans"]["edges"])

    def print(self):
        cpu, table = ("CPU ms", "PostgreSQL CPU ms"), self.rig.report.table
        table(("Row", "Into", "Results", "Queryable a second", "Searchable a second", "Ack p50 ms", *cpu), self.ingests)
        pages = sorted(self.pages, key=lambda line: self.reads.index(line[0]))
        table((f"At {self.calls:,} results", "Of", "Rows", "Runs", "p50 ms", "Slowest ms", *cpu), pages)
        table(("Idle", "Warm start s", "Server MB", "PostgreSQL MB"), self.idle)

    def _note_start(self, contender, seconds, *, counts_postgres):
        time.sleep(self.seconds / 2)
        server, postgres = map(usage.memory_mb, contender.processes())
        self.rig.figures["start"][contender.name] = seconds
        self.rig.figures["start-memory"][contender.name] = server + postgres * counts_postgres
        self.idle.append([contender.name, seconds, server, postgres])

    def _note_ingest(self, rows, contender, run, seconds, searchable, cpu):
        for row in rows:
            self.rig.figures[row][contender.name] = rate = self.calls / seconds
        if "ingest" in rows:
            self.rig.figures["ingest-searchable"][contender.name] = self.calls / searchable
        cpu = (1000 * spent / self.calls for spent in cpu)
        self.ingests.append([rows[0], contender.name, self.calls, rate, self.calls / searchable, run.ms(), *cpu])

    def _read(self, row, contender, headers, reader, rows_in):
        drive(contender.url, headers, [reader], steps=10, seconds=1).checked()
        with cpu_of(contender) as cpu:
            run = drive(contender.url, headers, [reader], steps=200, seconds=self.seconds / 2).checked()
        rows, count = len(rows_in(reader.data)), len(run.latencies)
        if row == "search" and rows != min(50, math.ceil(self.calls / 1000)):
            raise WrongAnswer(f"the search found {rows} rows")
        self.rig.figures[row][contender.name] = run.ms()
        self.pages.append([row, contender.name, rows, count, run.ms(), run.ms(1), *(1000 * s / count for s in cpu)])


def compare_stores(rig):
    stores = Stores(rig)
    if stores.fills or stores.starts:
        with rig.report.surviving("ingest, pages and start"):
            stores.measure_product()
            if rig.options.wants("ingest"):
                stores.measure_batches()
        rig.with_peer("Phoenix", stores.start_phoenix, stores.measure_phoenix, needs_postgres=True)
        stores.print()
