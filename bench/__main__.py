"""`python -m bench [PART ...]`: the benchmarks, with a report in Markdown. See docs/performance.md."""

import argparse
import resource
import shlex
import signal
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from bench.mock import running_mock
from bench.report import Report, hardware

PARTS = ("streams", "peers", "imports", "growth", "space", "retention", "verdicts", "hook", "width", "soak")


class Options(argparse.Namespace):
    def wants(self, row):
        return not self.only or any(row.startswith(name) for name in self.only)


def _sizes(text):
    return sorted(int(float(size)) for size in text.split(","))


def _parse(arguments):
    parser = argparse.ArgumentParser("python -m bench", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
    add("--only", type=lambda text: text.split(","), metavar="ROW,ROW", help="the rows whose names start so")
    add("--seconds", type=float, default=10, help="the length of a timed run (10)")
    add("--rounds", type=int, default=1, help="peers, imports: repeat all, and judge by the middle ratio (1)")
    add("--without-peers", action="store_true", help="peers, imports: measure toolledger alone")
    add("--agentsview", type=Path, help="imports: its program, in place of one that is installed for the purpose")
    add("--calls", type=int, default=38_000, help="peers, retention: the calls to ingest (38000)")
    add("--sizes", type=_sizes, default="1e4,1e6,1e7", help="growth: calls in each store (1e4,1e6,1e7)")
    add("--reload", action="store_true", help="growth: load the stores again even if they are kept")
    add("--verify", action="store_true", help="growth: run `doctor --store` on every store, not only on small ones")
    add("--transcripts", type=Path, help="imports, space, retention: this `projects` folder, not a made-up history")
    add("--scale", type=float, default=1, help="imports, space, width: a factor for every size (1)")
    add("--minutes", type=float, default=20, help="soak: its length (20)")
    add("--folder", type=Path, default=Path(tempfile.gettempdir(), "toolledger-bench"), help="for data directories")
    options = parser.parse_args(arguments, Options())
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    return options


def main(arguments):
    options, report = _parse(arguments), Report()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that all that was started is stopped
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    report.say(f"`{shlex.join(['python', '-m', 'bench', *arguments])}` on {hardware()}.")
    with running_mock() as mock:
        for part in options.parts or PARTS:
            report.say(f"## {part.title()}")
            with report.surviving(part):
                import_module(f"bench.{part}.part").run(options, report, mock)
    return 1 if report.faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
