"""Programs from conda-forge, installed once into a cache that all data directories share.

`python -m toolledger.store.programs NAME` prints the folder that holds the program.
"""

import asyncio
import logging
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from toolledger.common.errors import ToolledgerError
from toolledger.common.locations import cache_dir, locked

VERSIONS = {
    "postgresql": "18",
    "nodejs": "22",
    "redis-server": "8",
    "python": "3.13",
    "docker-compose": "5",
    "caddy": "2",
}
"""The server and backups need the first. The others serve the console's build and the tests."""

log = logging.getLogger(__name__)


def bin_dir(name: str) -> Path:
    prefix = _prefix(name)
    if not (prefix / ".complete").exists():
        log.info("Installing %s %s from conda-forge into %s", name, VERSIONS[name], prefix)
        # A process of its own keeps the solver's memory out of the server, and leaves files that others can run.
        run = subprocess.run([sys.executable, "-m", __name__, name], capture_output=True, text=True, umask=0o022)
        if not (prefix / ".complete").exists():
            cause = run.stderr.strip().rpartition("\n")[2]
            raise ToolledgerError(f"could not install {name} from conda-forge: {cause}")
    return prefix / "bin"


def _prefix(name: str) -> Path:
    return cache_dir() / f"{name}-{VERSIONS[name]}"


async def _install(name: str) -> None:
    import rattler

    prefix = _prefix(name)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with locked(prefix.with_suffix(".lock")), tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
        if (prefix / ".complete").exists():
            return
        shutil.rmtree(prefix, ignore_errors=True)
        records = await rattler.solve(
            ["conda-forge"],
            [f"{name} {VERSIONS[name]}.*"],
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=Path(downloads, "packages"), show_progress=False)
        (prefix / ".complete").touch()


if __name__ == "__main__":
    asyncio.run(_install(sys.argv[1]))
    print(_prefix(sys.argv[1]) / "bin")
