"""What one user's large result or slow query does to other users' streams."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from bench.actors import Agent, Messages, Reader, reporters
from bench.load import drive
from bench.mock import running_mock
from bench.product import Product, scratch
from bench.width import cases
from bench.width.cases import MIB, Bench

STREAMS_A_SECOND = 20
_WIDE_PAGE = "toolCalls(first: 500) { nodes { input artifact { body } sightings { kind vantage } } }"


def _slow_queries(pages, bench, count):
    query = f"{{ {' '.join(f'page{number}: {_WIDE_PAGE}' for number in range(pages))} }}"
    bench.driving(reporters(8), steps=count)()
    bench.product.settle()
    headers = bench.product.reviewer
    return lambda: drive(bench.product.url, headers, [Reader(query)], steps=5).checked()


DISTURBANCES = {
    "3 results of 6 MiB by hook": (lambda bench, size: cases.hook_results(3, bench, size), 6 * MIB),
    "a result of 60 MiB by tap": (lambda bench, size: cases.tap_results(1, bench, size), 60 * MIB),
    "a result with 20,000 secrets": (cases.dense_secrets, 20_000),
    "5 queries for 500 calls with bodies": (partial(_slow_queries, 1), 500),
    "5 queries near the cost limit": (partial(_slow_queries, 7), 500),
}


def measure(options, report, mock):
    rows = []
    # The streams' provider is a second process, which making a large result does not hold up.
    with running_mock() as provider, scratch(options) as folder, Product(folder, mock, provider=provider) as product:
        url, headers, bench = product.url, product.client("dev-2"), Bench(product, "dev-1")

        def streams(**limits):
            actors = [Agent(Messages()) for _ in range(4)]
            return drive(url, headers, actors, every=len(actors) / STREAMS_A_SECOND, **limits).checked()

        def note(name, run):
            rows.append([name, run.seconds, len(run.latencies), run.ms(), run.ms(0.99), run.ms(1)])

        streams(steps=8)
        note("nothing", streams(seconds=options.seconds / 2))
        for name, (prepare, size) in DISTURBANCES.items():
            with report.surviving(f"streams beside {name}"), ThreadPoolExecutor(1) as thread:
                work, stop = prepare(bench, max(1, int(size * options.scale))), threading.Event()
                streaming = thread.submit(streams, stop=stop)
                try:
                    work()
                finally:
                    stop.set()
                note(name, streaming.result())
                product.settle()
    report.table(("Others' agent-sized streams beside", "For s", "Streams", "p50 ms", "p99 ms", "Slowest ms"), rows)
