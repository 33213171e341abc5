"""What one 60 MiB result costs: `python -m bench.oversized [--mib N] [SHAPE ...]`.

Each shape goes through the tap of a fresh server, while another user makes small calls one after another. The peak is
the kernel's own high-water mark for the server process, so this runs on Linux only.
"""

import argparse
import json
import re
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tests.mcp.agent import Agent, answer, call
from tests.support.provider import Provider
from tests.support.server import Server

MIB = 2**20


def _repeated(make, size):
    """About `size` bytes of `make(0)`, `make(1)` and so on."""
    parts, total = [], 0
    while total < size:
        parts.append(make(len(parts)).encode())
        total += len(parts[-1])
    return b"".join(parts)


def text(size):
    lines = _repeated(lambda n: f"line {n} of an ordinary log, with nothing unusual in it\\n", size)
    return b'{"content":[{"type":"text","text":"%b"}]}' % lines


def wide_text(size):
    """One emoji makes Python spend four bytes on every character of a string."""
    return text(size).replace(b"line 0", "🙂 東京".encode(), 1)


def table(size):
    rows = _repeated(lambda n: f'{{"id":{n},"city":"東京 {n % 97}","paid":true}},', size)[:-1]
    return b'{"content":[],"structuredContent":{"x-artifact-type":"table","columns":[],"items":[%b]}}' % rows


SHAPES = {"text": text, "wide-text": wide_text, "table": table}


@dataclass(frozen=True)
class Measurement:
    shape: str
    streamed: bool
    size: int
    seconds: float
    peak_rise: int
    small_call_seconds: list[float]

    def __str__(self):
        small = [1000 * seconds for seconds in self.small_call_seconds]
        return (
            f"{self.shape:9} {'SSE' if self.streamed else 'JSON':4} {self.size / MIB:.0f} MiB in {self.seconds:.1f} s, "
            f"peak +{self.peak_rise / MIB:.0f} MiB ({self.peak_rise / self.size:.1f}x); {len(small)} small calls "
            f"meanwhile: median {statistics.median(small):.0f} ms, slowest {max(small):.0f} ms"
        )


def _memory(pid, name):
    return 1024 * int(re.search(rf"{name}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def measure(shape, *, streamed=False, mib=60):
    body = b'{"jsonrpc":"2.0","id":1,"result":%b}' % SHAPES[shape](mib * MIB)
    with Provider() as large, Provider() as small, tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # under root, PostgreSQL runs as another user
        config = f'[mcp.servers.large]\nurl = "{large.url}"\n[mcp.servers.small]\nurl = "{small.url}"\n'
        with Server(Path(folder), config=config) as server, ThreadPoolExecutor(1) as thread:
            one, other = Agent(server, "default", "dev-1"), Agent(server, "default", "dev-2")
            server.http.timeout = 600

            def small_call():
                small.answer(answer())
                started = time.perf_counter()
                other.post(call(), to="small").raise_for_status()
                return time.perf_counter() - started

            small_call()
            large.stream(b"data: %b\n\n" % body) if streamed else large.answer(body)
            large.answer({"jsonrpc": "2.0", "id": None, "error": {"code": -32601, "message": "no tools/list here"}})
            Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # resets the high-water mark
            before, started = _memory(server.process.pid, "VmRSS"), time.perf_counter()
            pointer, waits = thread.submit(one.post, call(), to="large"), []
            while not pointer.done():
                waits.append(small_call())
                time.sleep(0.02)
            seconds, peak = time.perf_counter() - started, _memory(server.process.pid, "VmHWM")
    stored = re.search(r"\\nbytes: (\d+)", pointer.result().text)
    assert stored and int(stored[1]) >= mib * MIB, json.dumps(pointer.result().text[:500])  # noqa: PT018
    return Measurement(shape, streamed, len(body), seconds, peak - before, waits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=", ".join(SHAPES))
    parser.add_argument("--mib", type=int, default=60)
    options = parser.parse_args()
    for shape in options.shapes or SHAPES:
        for streamed in (False, True):
            print(measure(shape, streamed=streamed, mib=options.mib), flush=True)


if __name__ == "__main__":
    main()
