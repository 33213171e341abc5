"""How long a client waits for the hooks that `connect` installs, against a Python that does nothing."""

import json
import shlex
import subprocess
import sys
import time
from itertools import count
from statistics import median

from bench.load import WrongAnswer
from bench.product import Product, scratch
from bench.report import verdict
from tests.support.hooks import shell_call
from tests.support.machine import Machine
from tests.support.processes import eventually
from tests.support.server import TOOLLEDGER

TARGET = 1.5
ROUNDS = 3
PAUSE_SECONDS = 0.02
"""An agent does something between two hooks."""


def _milliseconds(command, payload, machine):
    time.sleep(PAUSE_SECONDS)
    started = time.perf_counter()
    subprocess.run(command, input=payload, env=machine.env, stdout=subprocess.PIPE, check=True)
    return (time.perf_counter() - started) * 1000


def _round(rows, machine, numbers, seconds):
    """The rows take turns, so that a busy moment slows them all."""
    waits, end = {name: [] for name in rows}, time.monotonic() + seconds
    while True:
        for name, (command, event) in rows.items():
            call = shell_call(f"call-{next(numbers)}", event, cwd=str(machine.home)) if event else {}
            waits[name].append(_milliseconds(command, json.dumps(call).encode(), machine))
        if time.monotonic() > end:
            return {name: median(values) for name, values in waits.items()}


def run(options, report, mock):
    with scratch(options) as folder, Product(folder, mock, '[governance.rate_limit]\nmode = "off"\n') as product:
        machine, numbers = Machine(folder / "home"), count()
        machine.connect("claude-code", product, product.token())
        installed, stop = shlex.split(machine.hook_command()), {"hook_event_name": "Stop", "session_id": "s"}
        rows = {
            "`python -c pass`": ([sys.executable, "-c", "pass"], None),
            "Before a tool": (installed, "PreToolUse"),
            "After a tool": (installed, "PostToolUse"),
            "Before a tool, without the relay": ([*TOOLLEDGER, "hook", "claude-code"], "PreToolUse"),
        }
        try:
            machine.installed_hook(stop)
            eventually(machine.relays)
            rounds = [_round(rows, machine, numbers, options.seconds / ROUNDS) for _ in range(ROUNDS)]
            machine.installed_hook(stop)
        finally:
            machine.stop_relays()
        if (held := product.value("SELECT count(*) FROM tool_calls")) != (sent := next(numbers)):
            raise WrongAnswer(f"{sent} calls were reported, and the ledger holds {held}")
    table = []
    for name, (command, _) in rows.items():
        ratio = median(each[name] / each["`python -c pass`"] for each in rounds)
        is_met = verdict(ratio <= TARGET) if command is installed else None
        table.append((name, median(each[name] for each in rounds), ratio, is_met))
    report.table(("Hook", "Wait, ms", "Against Python", f"At most {TARGET}"), table)
