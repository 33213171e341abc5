"""Pages, ingest and disk as the store grows, as ratios to the smallest store."""

from contextlib import ExitStack
from statistics import median

from bench.actors import Results, reporters
from bench.growth import timing
from bench.growth.seed import CALLS_AN_HOUR
from bench.growth.stores import KEPT_FROM, Stores
from bench.load import drive
from bench.product import Product, scratch
from bench.report import verdict

MAX_SLOWDOWN, MIN_INGEST_SHARE, MAX_BYTES_A_CALL = 2, 0.7, 5000
VERIFIED_UP_TO = 50_000
INGEST_TURNS = 5


def run(options, report, mock):
    calls_an_hour = min(options.sizes[0], CALLS_AN_HOUR)
    stores, loads, pages, folders = Stores(options, report, mock, calls_an_hour), [], {}, {}
    wants_pages = not options.only or set(options.only) - {"ingest", "disk", "load"}
    with ExitStack() as kept:
        for size in options.sizes if options.only != ["disk"] else ():
            with report.surviving(f"{size:,} calls"):
                folder, facts = kept.enter_context(stores.of(size))
                with Product(folder, mock) as product:
                    timing.forget_ingest(product)
                    is_checked = options.verify or (size <= VERIFIED_UP_TO and not options.only)
                    soundness = _verify(product, report) if is_checked else "not run"
                    loads.append([facts.calls, facts.load_seconds, sum(timing.bytes_on_disk(product)) / 1e9, soundness])
                    if wants_pages:
                        smallest, hours = pages.get(min(options.sizes)), facts.calls // calls_an_hour
                        pages[size] = timing.time_pages(product, facts, hours, options, smallest)
                        timing.forget_ingest(product)
                folders[size] = folder
        report.table(("Calls", "Loaded in s", "GB", "`doctor --store`"), loads)
        _print_pages(report, pages)
        if options.wants("ingest"):
            with report.surviving("ingest"):
                _print_ingests(report, _time_ingests(folders, options, mock))
    if options.wants("disk"):
        _measure_disk(options, report, mock)


def _time_ingests(folders, options, mock):
    """The stores take turns, as the machine's speed changes from minute to minute."""
    with ExitStack() as running:
        products = {size: running.enter_context(Product(folder, mock)) for size, folder in folders.items()}
        ingests = {size: timing.Ingest(product, options.seconds) for size, product in products.items()}
        for _ in range(INGEST_TURNS):
            for ingest in ingests.values():
                ingest.at_full_speed()
        for size, ingest in ingests.items():
            ingest.at_steady_rate()
            if size >= KEPT_FROM:
                timing.forget_ingest(products[size])
        return ingests


def _verify(product, report):
    if (checked := product.cli("doctor", "--store")).returncode:
        report.fault(f"the loaded store is not sound: {(checked.stdout + checked.stderr)[:600]}")
    return "faults" if checked.returncode else "sound"


def _print_pages(report, by_size):
    if not by_size:
        return
    first, last, rows, ratios = by_size[min(by_size)], by_size[max(by_size)], [], []
    only_alike = 0
    for name in first.idle:
        idle, busy = ([getattr(timings, when)[name] for timings in by_size.values()] for when in ("idle", "busy"))
        if error := next((value for value in idle + busy if isinstance(value, str)), None):
            report.fault(f"{name}: {error}")
            continue
        ratios.append(worst := max(idle[-1] / idle[0], busy[-1] / busy[0]))
        found = None if first.rows[name] is None else f"{first.rows[name]} → {last.rows[name]}"
        times = *idle, idle[-1] / idle[0], *busy, busy[-1] / busy[0]
        rows.append([name, found, last.full.get(name), *times, verdict(worst <= MAX_SLOWDOWN)])
        only_alike += worst <= MAX_SLOWDOWN < last.full.get(name, 0) / idle[0]
    sizes = [f"{size:,}" for size in by_size]
    report.table(
        ("Page, p50 ms", "Rows", "Full page", *sizes, "Ratio", *(f"{size}, ingesting" for size in sizes), "Ratio", ""),
        rows,
    )
    if ratios:
        report.say(
            f"{sum(ratio <= MAX_SLOWDOWN for ratio in ratios)} of {len(first.idle)} pages take at most {MAX_SLOWDOWN} "
            f"times as long at {sizes[-1]} calls as at {sizes[0]}, both idle and beside {timing.INGEST_A_SECOND} "
            f"results a second. The median of the worse ratio is {median(ratios):.2f}, and the worst {max(ratios):.1f}."
            f" Lists are compared at the rows that the smallest store has; {only_alike} more miss with a full page."
        )


def _print_ingests(report, by_size):
    rows = []
    for size, ingest in by_size.items():
        shares = [rate / smallest for rate, smallest in zip(ingest.rates, by_size[min(by_size)].rates, strict=True)]
        ratio = (
            median(shares),
            ", ".join(f"{share:.2f}" for share in shares),
            verdict(median(shares) >= MIN_INGEST_SHARE),
        )
        rows.append([size, ingest.calls, median(ingest.rates), *ratio, max(ingest.catching_up), *ingest.steady])
    indexing = "Indexed after s", "Steady rate", "The index then trails by s"
    report.table(("Ingest at", "Calls", "A second", "Ratio", "Each turn", "", *indexing), rows)


def _measure_disk(options, report, mock):
    with scratch(options) as folder, Product(folder, mock) as product:
        before = timing.bytes_on_disk(product)
        writers, calls = reporters(32, Results(timing.RESULT_BYTES)), int(2000 * options.seconds)
        drive(product.url, product.client(), writers, steps=calls).checked()
        product.check_holds("dev-1", writers)
        product.settle()
        rest, index = ((now - then) / calls for now, then in zip(timing.bytes_on_disk(product), before, strict=True))
    header = "Calls with a 2 KB result", "Bytes each without the search index", "", "Of the index", "With it"
    report.table(header, [[calls, rest, verdict(rest <= MAX_BYTES_A_CALL), index, rest + index]])
