"""The cases whose size is that of the store. They run in this order on one store, and the last empties it."""

import re
import shutil
import statistics
import time

from playwright.sync_api import sync_playwright

from bench.growth.pages import Places
from bench.load import WrongAnswer
from tests.support.postgres import run
from tests.support.processes import eventually
from toolledger.cli import local
from toolledger.record.followers.rollup import job as rollup

USUAL_CALLS = 2000
LISTS = ("", "artifacts", "tool-calls", "requests", "conversations", "traces", "analysis/skills")
LISTS += ("analysis/conversations", "findings", "tokens", "audit", "connect", "explorer")

_FORGET_ROLLUP = """TRUNCATE slice_facts, conversation_facts, conversation_skill_facts, period_facts, bypassed_calls,
    written_files"""
_ALL_STALE = """INSERT INTO stale_ranges (workspace, id, user_name, conversation_id, first_id, last_id)
    SELECT workspace, gen_random_uuid(), user_name, conversation_id, min(id::text)::uuid, max(id::text)::uuid FROM (
        SELECT workspace, user_name, conversation_id, id FROM tool_calls
        UNION ALL SELECT workspace, user_name, conversation_id, id FROM plugin_usage_events
        UNION ALL SELECT workspace, user_name, conversation_id, id FROM ai_requests) AS all_rows
    GROUP BY 1, 3, 4"""
_FAILURE = re.compile("Page not found|Something went wrong|This could not be loaded")
_IS_DRAWN = """() => document.querySelector("h1") && !document.querySelector('[role=status][aria-label=Loading]')
    && performance.now()"""


def export(bench, calls):
    def work():
        access = "--url", bench.product.url, "--token", token
        written = bench.command("export", "--format", "jsonl", "--bodies", *access).count("\n")
        if written != calls:
            raise WrongAnswer(f"{written} of {calls} calls were exported")

    token = bench.product.token("reviewer-1", "reviewer")
    return work


def recount(bench, _):
    async def count_all():
        async with local.open_store(bench.product.data_dir) as database:
            await rollup.catch_up(database)

    bench.product.sql(_FORGET_ROLLUP)
    bench.product.sql(_ALL_STALE)
    return lambda: run(count_all())


def retention(bench, _):
    """The job runs as the server starts."""
    product = bench.product
    product.config_file.write_text('retention.max_row_age = "1s"\n' + product.config_file.read_text())
    product.restart()
    left = " OR ".join(f"EXISTS (TABLE {table})" for table in ("tool_calls", "plugin_usage_events", "ai_requests"))
    return lambda: eventually(lambda: not product.value(f"SELECT {left}") or time.sleep(0.2), 600)


CASES = {"export with bodies": export, "rollup from nothing": recount, "retention of everything": retention}


def time_console(product, facts, hours):
    """For each page: ms from navigation until nothing is loading, as the median of three, and the script heap's MB."""
    places, figures = Places(product, facts, hours), {}
    details = {"artifacts": "id", "tool-calls": "id", "requests": "request_id"}
    details |= dict.fromkeys(("conversations", "traces"), "conversation_id")
    paths = {f"/{path}": f"{path}?range=all" for path in LISTS} | {"/findings/…": f"findings/{places.secret}"}
    paths |= {f"/{path}/…": f"{path}/{places.call[column]}" for path, column in details.items()}
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--enable-precise-memory-info"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_page()
        page.goto(product.sign_in_link())
        page.wait_for_url("**/admin/**")
        for name, path in paths.items():
            times = []
            for _ in range(3):
                page.goto(f"{product.url}/admin/{path}")
                times.append(page.wait_for_function(_IS_DRAWN).json_value())
            if failure := _FAILURE.search(page.inner_text("body")):
                raise WrongAnswer(f"{name} shows {failure[0]}")
            figures[name] = float(statistics.median(times)), page.evaluate("performance.memory.usedJSHeapSize") / 2**20
    return figures
