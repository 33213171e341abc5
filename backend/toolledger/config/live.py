"""The config file of a running server. A change takes effect by itself, and a wrong file changes nothing."""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from msgspec.structs import replace

from toolledger.common import clock
from toolledger.common.errors import BadInput
from toolledger.config import Config
from toolledger.config.reading import read_toml

LOOK_SECONDS = 0.25
RELOADED = ("governance", "routes", "alerts")
"""The other tables decide what a process listens on, whom it trusts, what it scans for or what it erases."""

log = logging.getLogger(__name__)


class LiveConfig:
    def __init__(self, config: Config, path: Path | None, on_change: Callable[[Config], None]) -> None:
        self.current, self.path, self._on_change = config, path, on_change
        self.loaded_at: datetime = clock.now()
        self.error: str | None = None
        """Why the file as it is now is not in force."""
        self.awaiting_restart: list[str] = []
        """Tables that have changed, and are read only at start."""

    async def follow(self) -> None:
        """A file is read once it has stayed the same for two looks, since an editor may empty it before it writes."""
        read = seen = None
        while path := self.path:
            before, seen = seen, await asyncio.to_thread(_signature, path)
            # The data directory's file need never exist. One that vanishes is a mistake.
            if seen == before != read:
                read = seen
                await self._reload(path)
            await asyncio.sleep(LOOK_SECONDS)

    async def _reload(self, path: Path) -> None:
        try:
            config = await asyncio.to_thread(read_toml, path, Config)
        except BadInput as error:
            self.error = str(error)
            log.error("The config file was not applied, and the last good one stays: %s", error)
            return
        changed = [name for name in Config.__struct_fields__ if getattr(config, name) != getattr(self.current, name)]
        self.error, self.awaiting_restart = None, [name for name in changed if name not in RELOADED]
        if applied := [name for name in changed if name in RELOADED]:
            self.current = replace(self.current, **{name: getattr(config, name) for name in applied})
            self.loaded_at = clock.now()
            self._on_change(self.current)
            log.info("Applied the config file's new %s", ", ".join(applied))
        if self.awaiting_restart:
            log.warning("The config file's new %s will apply after a restart", ", ".join(self.awaiting_restart))


def _signature(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns
