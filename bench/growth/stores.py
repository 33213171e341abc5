"""Stores of a given size. The recorded hour and the large stores are kept for later runs."""

import hashlib
import json
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import toolledger.store
from bench.growth.loading import multiply
from bench.growth.seed import record_seed
from bench.product import scratch
from bench.report import progress

KEPT_FROM = 500_000
BYTES_A_CALL = 5200
"""An upper bound, for the check of free space."""


@dataclass
class Facts:
    calls: int
    ends_at: int
    """The end of the newest hour, in seconds since 1970."""
    migrations: str
    load_seconds: float = 0.0


def _migrations():
    files = sorted(Path(toolledger.store.__file__).parent.glob("migrations/versions/*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def _kept(folder):
    file = folder / "facts.json"
    return Facts(**json.loads(file.read_text())) if file.exists() else None


def _keep(folder, facts):
    (folder / "facts.json").write_text(json.dumps(asdict(facts)))
    return facts


class Stores:
    def __init__(self, options, report, mock, calls_an_hour):
        self._options, self._report, self._mock, self._calls_an_hour = options, report, mock, calls_an_hour
        self._seed = options.folder / f"hour-{calls_an_hour}"
        if options.reload:
            shutil.rmtree(self._seed, ignore_errors=True)

    @contextmanager
    def of(self, size):
        """Gives a server's folder, and what is known of its store."""
        if size < KEPT_FROM:
            with scratch(self._options) as folder:
                yield folder, self._load(folder, size)
            return
        folder = self._options.folder / f"store-{size}"
        if self._options.reload or not (facts := _kept(folder)):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            facts = _keep(folder, self._load(folder, size))
        elif facts.migrations != _migrations():
            self._report.say(f"The store of {size:,} calls was loaded under other migrations; `--reload` renews it.")
        yield folder, facts

    def _load(self, folder, size):
        if (free := shutil.disk_usage(folder).free) < size * BYTES_A_CALL:
            raise RuntimeError(f"{size:,} calls need {size * BYTES_A_CALL / 1e9:.0f} GB, and {free / 1e9:.0f} are free")
        seed = self._recorded()
        copies = max(1, size // seed.calls)
        progress(f"loading {copies * seed.calls:,} calls")
        subprocess.run(["cp", "-a", self._seed / "data", folder], check=True)  # with PostgreSQL's owner
        return Facts(copies * seed.calls, seed.ends_at, seed.migrations, multiply(folder / "data", copies))

    def _recorded(self):
        if (facts := _kept(self._seed)) and facts.migrations == _migrations():
            return facts
        progress(f"recording an hour of {self._calls_an_hour:,} calls")
        shutil.rmtree(self._seed, ignore_errors=True)
        facts = Facts(self._calls_an_hour, 0, _migrations())
        facts.ends_at = record_seed(self._seed, self._mock, self._calls_an_hour)
        return _keep(self._seed, facts)
