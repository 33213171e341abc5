"""What a call costs in disk, WAL and CPU, on a new store. Nothing is vacuumed or compacted for the measurement."""

import time
from collections import Counter

from bench import usage
from bench.product import Product, scratch
from bench.report import verdict
from bench.space import live
from bench.space.history import write_history
from tests.support.upstreams import Responder

HISTORY_CALLS = 20_000
SHOWN_BYTES = 10
"""Tables and indexes that take less a call are only counted in the total."""

_SIZES = """SELECT relname::text, '', pg_table_size(relid) FROM pg_stat_user_tables
    UNION ALL SELECT relname::text, indexrelname::text, pg_table_size(indexrelid) FROM pg_stat_user_indexes"""
_WAL = "SELECT pg_current_wal_lsn() - '0/0'"
_QUIET_WAL_BYTES = 16_384


def _imported(product, options):
    history = options.transcripts or product.data_dir.with_name("history")
    if not options.transcripts:
        write_history(history, HISTORY_CALLS)
    yield
    product.cli("import", history, check=True)


def _live(sessions, everywhere):
    def play(product, options):
        live.play(product, range(live.USERS), everywhere)
        yield
        live.play(product, range(live.USERS, live.USERS + sessions), everywhere)

    return play


# A workload yields once it has warmed up. The number is its target, in bytes a call.
WORKLOADS = {
    "imported": (_imported, 4_000),
    "hooks": (_live(200, False), None),
    "everywhere": (_live(100, True), 7_000),
}


def run(options, report, mock):
    upstream = f"http://127.0.0.1:{Responder(live.respond).server_port}"
    rows = []
    for name, (workload, target) in WORKLOADS.items():
        if not options.wants(name):
            continue
        with report.surviving(name), scratch(options) as folder, Product(folder, upstream) as product:
            steps = workload(product, options)
            next(steps)
            before = _totals(product)
            next(steps, None)
            spent = _totals(product)
            spent.subtract(before)
            calls, wal, node, postgres = (spent.pop(key) for key in ("calls", "wal", "node", "postgres"))
            disk = spent.total() / calls
            goal = target and f"{target:,}: {verdict(disk <= target)}"
            rows.append((name, calls, disk, goal, wal / calls, 1000 * node / calls, 1000 * postgres / calls))
            report.table((f"{name}: table", "Index", "Bytes a call"), list(_parts(spent, calls)))
    report.table(
        ("Workload", "Calls", "Bytes a call", "Target", "WAL a call", "Node CPU ms", "PostgreSQL CPU ms"), rows
    )


def _totals(product):
    product.settle()
    wal, earlier = int(product.value(_WAL)), 0
    while wal - earlier > _QUIET_WAL_BYTES:  # until every follower has caught up
        time.sleep(3)
        wal, earlier = int(product.value(_WAL)), wal
    node, postgres = map(usage.cpu_seconds, product.processes())
    sizes = {(table, index): size for table, index, size in product.sql(_SIZES)}
    calls = product.value("SELECT count(*) FROM tool_calls")
    return Counter(sizes | {"calls": calls, "wal": wal, "node": node, "postgres": postgres})


def _parts(sizes, calls):
    """The largest table first, each followed by its indexes."""
    tables = Counter()
    for (table, _), size in sizes.items():
        tables[table] += size
    for (table, index), size in sorted(sizes.items(), key=lambda one: (-tables[one[0][0]], bool(one[0][1]), -one[1])):
        if size / calls >= SHOWN_BYTES:
            yield table, index, round(size / calls)
