"""How long `max_row_age` takes to delete a whole imported history, and how much of the disk comes back."""

import time

from bench import usage
from bench.product import Product, scratch
from bench.space.history import write_history

_LEFT = """SELECT EXISTS (SELECT FROM tool_calls) OR EXISTS (SELECT FROM plugin_usage_events)
    OR EXISTS (SELECT FROM artifact_payloads)"""


def run(options, report, mock):
    with scratch(options) as folder, Product(folder, mock) as product:
        if not (history := options.transcripts):
            write_history(history := folder / "history", options.calls)
        product.cli("import", history, check=True, timeout=None)
        product.settle()
        header = "Calls", "Deleted after s", "Followers done after s", "Node's CPU s", "PostgreSQL's CPU s"
        report.table((*header, "MB before", "MB after idling"), [delete_all(product, 6 * options.seconds)])


def delete_all(product, idle_seconds):
    """The server applies the age as it starts."""
    calls, before = product.value("SELECT count(*) FROM tool_calls"), _megabytes(product)
    product.config_file.write_text(product.config_file.read_text() + '[retention]\nmax_row_age = "1h"\n')
    product.restart()
    started, cpu_before = time.perf_counter(), _cpu(product)
    while product.value(_LEFT):
        time.sleep(1)
    deleted = time.perf_counter() - started
    while product.value("SELECT EXISTS (SELECT FROM search_segments)") or any(product.backlog()):
        time.sleep(1)
    followed, cpu = time.perf_counter() - started, _cpu(product)
    time.sleep(idle_seconds)
    spent = (now - then for now, then in zip(cpu, cpu_before, strict=True))
    return calls, deleted, followed, *spent, before, _megabytes(product)


def _cpu(product):
    return list(map(usage.cpu_seconds, product.processes()))


def _megabytes(product):
    """With the WAL."""
    return int(product.value("SELECT pg_database_size(current_database()) + sum(size) FROM pg_ls_waldir()")) // 10**6
