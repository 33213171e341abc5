"""What a call costs in disk, WAL and CPU, on a new store: once all is written, and once the server has idled."""

import time
from collections import Counter
from math import ceil

from bench import usage
from bench.product import Product, scratch
from bench.report import verdict
from bench.space import live
from bench.space.history import write_history
from tests.support.upstreams import Responder
from toolledger.record.upkeep import compaction

HISTORY_CALLS = 20_000
SHOWN_BYTES = 10
"""Tables and indexes that take less a call are only counted in the total."""

_SIZES = """SELECT relname::text, '', pg_table_size(relid) FROM pg_stat_user_tables
    UNION ALL SELECT relname::text, indexrelname::text, pg_table_size(indexrelid) FROM pg_stat_user_indexes"""
_WAL = "SELECT pg_current_wal_lsn() - '0/0'"
_SPENT = "calls", "wal", "node", "postgres"
_IDLE_SECONDS = 12 + 2 * compaction.PAUSE_SECONDS  # PostgreSQL takes up to ten to count a connection's changes


def _imported(product, options):
    history = options.transcripts or product.data_dir.with_name("history")
    if not options.transcripts:
        write_history(history, ceil(HISTORY_CALLS * options.scale))
    yield
    product.cli("import", history, check=True)


def _live(sessions, everywhere):
    def play(product, options):
        live.play(product, range(live.USERS), everywhere)
        yield
        live.play(product, range(live.USERS, live.USERS + ceil(sessions * options.scale)), everywhere)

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
            written = _totals(product)
            _idle(product)
            idled = _totals(product)
            for totals in (written, idled):
                totals.subtract(before)
            calls, wal, _, _ = (idled.pop(key) for key in _SPENT)
            cpu = (1000 * written[key] / calls for key in ("node", "postgres"))  # waiting costs some too
            at_first, disk = sum(written[key] for key in idled) / calls, idled.total() / calls
            goal = target and f"{target:,}: {verdict(disk <= target)}"
            rows.append((name, calls, at_first, disk, goal, written["wal"] / calls, wal / calls, *cpu))
            report.table((f"{name}: table", "Index", "Bytes a call"), list(_parts(idled, calls)))
    costs = "Bytes as written", "After idling", "Target", "WAL as written", "After idling"
    report.table(("A call", "Calls", *costs, "Node's CPU ms", "PostgreSQL's CPU ms"), rows)


def _idle(product):
    """Until the server has written nothing for a while."""
    earlier = None
    while earlier != (earlier := product.value("SELECT pg_snapshot_xmax(pg_current_snapshot())::text")):
        time.sleep(_IDLE_SECONDS)


def _totals(product):
    product.settle()
    node, postgres = map(usage.cpu_seconds, product.processes())
    sizes = {(table, index): size for table, index, size in product.sql(_SIZES)}
    calls = product.value("SELECT count(*) FROM tool_calls")
    return Counter(sizes | dict(zip(_SPENT, (calls, int(product.value(_WAL)), node, postgres), strict=True)))


def _parts(sizes, calls):
    """The largest table first, each followed by its indexes."""
    tables = Counter()
    for (table, _), size in sizes.items():
        tables[table] += size
    for (table, index), size in sorted(sizes.items(), key=lambda one: (-tables[one[0][0]], bool(one[0][1]), -one[1])):
        if size / calls >= SHOWN_BYTES:
            yield table, index, round(size / calls)
