"""What processes use. Linux only."""

import os
import re
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from bench.report import MB


def _children(pid):
    found = []
    with suppress(OSError):
        for task in os.listdir(f"/proc/{pid}/task"):
            with suppress(OSError):
                found += map(int, Path(f"/proc/{pid}/task/{task}/children").read_text().split())
    return found


def family(pid, without=()):
    return [] if pid in without else [pid, *(one for child in _children(pid) for one in family(child, without))]


def _total(pids, read):
    total = 0
    for pid in pids:
        with suppress(psutil.Error):
            total += read(psutil.Process(pid))
    return total


def cpu_seconds(pids):
    """Children that have ended are included."""
    return _total(pids, lambda process: sum(process.cpu_times()[:4]))


@contextmanager
def cpu_of(contender):
    """Gives a list that ends up with the server's and PostgreSQL's CPU seconds, deferred work included."""
    spent, before = [], [*map(cpu_seconds, contender.processes())]
    yield spent
    contender.settle()
    spent += (cpu_seconds(pids) - earlier for pids, earlier in zip(contender.processes(), before, strict=True))


def memory_mb(pids):
    """Proportional set size, which counts a shared page once."""
    return _total(pids, lambda process: process.memory_full_info().pss) / MB


def peak_mb(pid):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def reset_peak(pid):
    Path(f"/proc/{pid}/clear_refs").write_text("5")


class CommandWatch(threading.Thread):
    """The largest peak memory among the processes that this one starts meanwhile."""

    def __enter__(self):
        self.peak_mb, self._earlier, self._done = None, _children(os.getpid()), threading.Event()
        self.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self.join()

    def run(self):
        peaks = {}
        while not self._done.wait(0.01):
            for pid in family(os.getpid(), self._earlier)[1:]:
                with suppress(OSError, TypeError):  # it has ended
                    peaks[pid] = peak_mb(pid)  # the latest, as before `exec` it shows this process's memory
        self.peak_mb = max(peaks.values(), default=None)
