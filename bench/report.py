"""Markdown on standard output, and progress on standard error."""

import os
import platform
import re
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from traceback import print_exc

import psutil

MB = 2**20


def figure(value):
    if value is None:
        return "-"
    if isinstance(value, float) and abs(value) < 100:
        return f"{value:.{2 if abs(value) < 10 else 1}f}"
    return f"{value:,.0f}" if isinstance(value, int | float) else " ".join(str(value).replace("|", "/").split())


def progress(text):
    print(f"{time.strftime('%H:%M:%S')} {text}", file=sys.stderr, flush=True)


def hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{os.cpu_count()} cores ({model[1] if model else platform.machine()}), "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB, Python {platform.python_version()}; "
        f"load average {os.getloadavg()[0]:.1f} at the start"
    )


class Report:
    """A fault is a wrong answer, a lost call or a crash. A missed target is only a figure."""

    def __init__(self):
        self.faults = []

    def say(self, text):
        print(f"{text}\n", flush=True)

    def table(self, header, rows):
        if rows:
            lines = ["| " + " | ".join(map(figure, row)) + " |" for row in (header, *rows)]
            self.say("\n".join([lines[0], "|" + "---|" * len(header), *lines[1:]]))

    def fault(self, text):
        self.faults.append(text)
        self.say(f"**Fault:** {text}")

    @contextmanager
    def surviving(self, what):
        """One measurement that breaks does not cost the others."""
        progress(what)
        try:
            yield
        except Exception as error:
            print_exc()
            self.fault(f"{what}: {error!r:.400}")


def verdict(is_met):
    return "met" if is_met else "**missed**"
