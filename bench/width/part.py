"""Each feature at its usual size and at ten times that."""

import time
from dataclasses import dataclass

from bench import usage
from bench.growth.stores import Stores
from bench.load import WrongAnswer
from bench.product import Product, scratch
from bench.width import neighbours, stored
from bench.width.cases import CASES, Bench

FACTOR = 10
HEADER = (
    "Case",
    "Size",
    "Seconds",
    "Ratio",
    "CPU s, with PostgreSQL",
    "Ratio",
    "Server's peak +MB",
    "Command's peak MB",
)

_ASKED_FOR = "SELECT count(*) FROM tool_calls WHERE workspace = 'default' AND user_name = $1 AND parent_id IS NULL"


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    command_mb: float | None


def _cost_of(work, product, idle_mb):
    def cpu_seconds():
        return sum(map(usage.cpu_seconds, product.processes()))

    usage.reset_peak(product.process.pid)
    before, started = cpu_seconds(), time.perf_counter()
    with usage.CommandWatch() as commands:
        work()
        seconds = time.perf_counter() - started
    spent = cpu_seconds() - before
    return Cost(seconds, spent, max(0.0, usage.peak_mb(product.process.pid) - idle_mb), commands.peak_mb)


def _resting_mb(product):
    usage.reset_peak(product.process.pid)
    return usage.peak_mb(product.process.pid)


def _row(name, size, unit, usual, large):
    def both(field, places):
        values = getattr(usual, field), getattr(large, field)
        return None if None in values else " → ".join(f"{value:,.{places}f}" for value in values)

    cpu_ratio = large.cpu_seconds / usual.cpu_seconds if usual.cpu_seconds >= 0.02 else None
    times = both("seconds", 2), large.seconds / usual.seconds, both("cpu_seconds", 2), cpu_ratio
    return [name, f"{size:,} → {size * FACTOR:,} {unit}", *times, both("peak_mb", 0), both("command_mb", 0)]


def _measure(case, size, product):
    """After a small run, which pays for what is imported on first use."""
    bench, costs = Bench(product, f"dev-{CASES.index(case)}"), []
    case.prepare(bench, max(1, size // FACTOR))()
    idle_mb = _resting_mb(product)
    for each in (size, size * FACTOR):
        work = case.prepare(bench, each)
        product.settle()
        costs.append(_cost_of(work, product, idle_mb))
    product.settle()
    if (held := product.value(_ASKED_FOR, bench.user)) != bench.calls:
        raise WrongAnswer(f"{bench.calls:,} calls were acknowledged, and the ledger holds {held:,}")
    return _row(case.name, size, case.unit, *costs)


def _measure_stored(options, report, mock):
    """Returns rows for the table of cases, and for that of the console."""
    size, wanted = max(200, int(stored.USUAL_CALLS * options.scale)), [*filter(options.wants, stored.CASES)]
    stores, costs, pages = Stores(options, report, mock, size), {name: [] for name in wanted}, []
    for hours in (1, FACTOR) if wanted or options.wants("console") else ():
        with stores.of(size * hours) as (folder, facts), Product(folder, mock) as product:
            bench = Bench(product, "dev-0")
            if options.wants("console"):
                with report.surviving(f"console at {facts.calls:,} calls"):
                    pages.append(stored.time_console(product, facts, hours))
            for name in wanted:
                with report.surviving(f"{name} at {facts.calls:,} calls"):
                    work = stored.CASES[name](bench, facts.calls)
                    costs[name].append(_cost_of(work, product, _resting_mb(product)))
    rows = [_row(name, size, "calls", *pair) for name, pair in costs.items() if len(pair) == 2]
    if len(pages) == 2:
        header = "Console page", f"ms at {size:,} calls", f"At {size * FACTOR:,}", "Ratio", "Heap MB", "Then"
        pairs = ((name, usual, pages[1][name]) for name, usual in pages[0].items())
        report.table(header, [[name, a[0], b[0], b[0] / a[0], a[1], b[1]] for name, a, b in pairs])
    return rows


def run(options, report, mock):
    rows = []
    with scratch(options) as folder:
        for case in (case for case in CASES if options.wants(case.name)):
            # A process keeps memory that it has once used, so each case has a new one.
            with report.surviving(case.name), Product(folder, mock) as product:
                rows.append(_measure(case, max(1, int(case.usual * options.scale)), product))
    with report.surviving("cases on a loaded store"):
        rows += _measure_stored(options, report, mock)
    report.table(HEADER, rows)
    if options.wants("neighbours"):
        neighbours.measure(options, report, mock)
