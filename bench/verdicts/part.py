"""The CPU time that 100 rules add to a verdict, in the server's own chain. No rule matches, so all are tried."""

import asyncio
import time
from itertools import cycle, islice
from statistics import median

import msgspec

from bench.report import verdict
from toolledger.common import clock
from toolledger.common.places import Place
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import Kind, Sighting, Tool, Vantage, Verdict
from toolledger.rules.governance import Chain, GovernanceSettings, Proposal

RULES = 100
TARGET_MICROSECONDS = 1000
PROJECT = "/home/dev/app"

_CONDITIONS = (
    lambda n: {"risk": ["history-rewrite", "mass-delete"], "project": "*/shop/*"},
    lambda n: {"effect": "host", "target": f"*.host-{n}.example"},
    lambda n: {"effect": ["read", "write", "delete"], "target": [f"private-{n}/*", f"*.key{n}"]},
    lambda n: {"tool": f"server-{n}.drop_*"},
    lambda n: {"user": f"contractor-{n}", "effect": "package"},
)
_CALLS = {
    "a short command": Tool("Bash", {"command": "git status --short"}),
    "a pipeline of five programs": Tool(
        "Bash", {"command": "cd web && timeout 60 npm test 2>&1 | tee out/test.log | grep -v PASS | tail -n 40"}
    ),
    "an edit of 4 KB": Tool(
        "Edit", {"file_path": f"{PROJECT}/a.py", "old_string": "a" * 2000, "new_string": "b" * 2000}
    ),
    "an MCP call": Tool("list_orders", {"customer": "c-17", "limit": 20}, "shop-db"),
}


def _chain(count):
    conditions = islice(cycle(_CONDITIONS), count)
    rules = [{"name": f"rule-{n}", "mode": "deny", **each(n)} for n, each in enumerate(conditions)]
    return Chain(msgspec.convert({"rules": rules, "rate_limit": {"mode": "off"}}, GovernanceSettings), None)


async def _microseconds(chain, tool, seconds):
    place = Place(cwd=PROJECT, root=PROJECT, remote="git.example/shop/app")
    seen = Sighting(kind=Kind.START, vantage=Vantage.HOOK, at=clock.now(), tool=tool, delivery=b"", place=place)
    proposal = Proposal(Principal("default", "dev-1", Role.CLIENT), seen, (), b"")
    spent, end = [], time.monotonic() + seconds
    while not spent or time.monotonic() < end:
        start = time.process_time()
        decision = await chain.judge(proposal)
        spent.append(time.process_time() - start)
        assert decision.verdict is Verdict.ALLOW
    return median(spent) * 1e6


def run(options, report, mock):
    rows = []
    for name, tool in _CALLS.items():
        bare, ruled = (asyncio.run(_microseconds(_chain(count), tool, options.seconds / 8)) for count in (0, RULES))
        rows.append((name, bare, ruled, verdict(ruled - bare < TARGET_MICROSECONDS)))
    report.table(("Call", "No rules, µs", f"{RULES} rules, µs", "Adds under 1 ms"), rows)
