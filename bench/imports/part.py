"""A first and a second import of one history into a new store, beside agentsview."""

import os
import time
from statistics import median_low as median

from bench import usage
from bench.imports.agentsview import Agentsview
from bench.load import WrongAnswer
from bench.product import Product, scratch
from bench.report import verdict
from bench.space.history import write_history
from toolledger.laptop.transcripts.imported_files import SETTLED_SECONDS

CALLS = 20_000
TARGETS = {"Until listed": 1.0, "Until searchable": 1.5, "Second import": 1.0}
"""The most time that each may take, as a multiple of agentsview's."""

_POLL_SECONDS = 0.05
_UNINDEXED = """SELECT EXISTS (SELECT FROM search_pending)
    OR (SELECT max(change) FROM tool_calls WHERE workspace = 'default')
    > COALESCE((SELECT max(change) FROM follower_places WHERE follower = 'search'), 0)"""


def run(options, report, mock):
    with scratch(options) as folder:
        history = (options.transcripts or folder / "history").absolute()
        if not options.transcripts:
            write_history(history / "project", int(CALLS * options.scale))
            time.sleep(SETTLED_SECONDS)
        ours, theirs = [], []
        for number in range(options.rounds):
            ours.append(_ours(folder / f"toolledger-{number}", history, mock))
            if not options.without_peers:
                theirs.append(_theirs(Agentsview(folder / f"agentsview-{number}", history, options.agentsview)))

    rows = []
    for name, target in TARGETS.items():
        ratio = median(own[name] / other[name] for own, other in zip(ours, theirs, strict=True)) if theirs else None
        goal = ratio and f"{target:g}: {verdict(ratio <= target)}"
        rows.append((name, _middle(ours, name), _middle(theirs, name), ratio, goal))
    report.table(("Seconds", "toolledger", "agentsview", "Ratio", "Target"), rows)
    others = [name for name in ours[0] if name not in TARGETS]
    report.table(
        ("First import", "toolledger", "agentsview"),
        [(name, _middle(ours, name), _middle(theirs, name)) for name in others],
    )


def _middle(rounds, name):
    return median(one[name] for one in rounds) if rounds and name in rounds[0] else None


def _timed(work):
    """Its seconds, and the CPU seconds of the processes that it ran."""
    started, cpu = time.perf_counter(), sum(os.times()[2:4])
    work()
    return time.perf_counter() - started, sum(os.times()[2:4]) - cpu


def _theirs(agentsview):
    (first, cpu), (second, _) = _timed(agentsview.sync), _timed(agentsview.sync)
    times = dict(zip(TARGETS, (first, first, second), strict=True))
    return times | {"Command's CPU seconds": cpu, "Cost in dollars": f"{agentsview.microdollars() / 1e6:.2f}"}


def _ours(folder, history, mock):
    with Product(folder, mock) as product:

        def run_import():
            product.cli("import", history, check=True)

        with usage.cpu_of(product) as spent:
            started = time.perf_counter()
            listed, cpu = _timed(run_import)
            calls = product.value("SELECT count(*) FROM tool_calls")
            while product.value(_UNINDEXED):
                time.sleep(_POLL_SECONDS)
            searchable = time.perf_counter() - started
        second, _ = _timed(run_import)
        if calls != (now := product.value("SELECT count(*) FROM tool_calls")):
            raise WrongAnswer(f"{calls:,} calls were listed when the import ended, and {now:,} after the second")
        [total] = product.graphql("{ usage(by: CLIENT) { costMicrodollars } }")["usage"]
    return dict(zip(TARGETS, (listed, searchable, second), strict=True)) | {
        "Calls": calls,
        "Command's CPU seconds": cpu,
        "Server's CPU seconds": spent[0],
        "PostgreSQL's CPU seconds": spent[1],
        "Cost in dollars": f"{total['costMicrodollars'] / 1e6:.2f}",
    }
