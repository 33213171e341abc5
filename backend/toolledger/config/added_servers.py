"""MCP servers that `toolledger connect --tap` has put behind the tap, a file each in the data directory.

Only someone who may write there can make the server call an address; no token can.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from toolledger.config.mcp import McpServer

SERVER_NAME = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}")
_DIRECTORY = "tapped"


def added_server_file(data_dir: Path, name: str) -> Path:
    """The file holds the server's URL and nothing else."""
    return data_dir / _DIRECTORY / f"{name}.url"


def added_server(data_dir: Path, name: str) -> McpServer | None:
    """Read afresh each time, so that a change needs no restart."""
    if not SERVER_NAME.fullmatch(name):
        return None
    try:
        return McpServer(url=added_server_file(data_dir, name).read_text().strip())
    except FileNotFoundError:
        return None


class ServerNames:
    """The names of the configured and the added servers, at which clients' tool names are split.

    The directory is looked at only when they are read, which a builtin tool's name seldom needs.
    """

    def __init__(self, configured: Collection[str], data_dir: Path) -> None:
        self._configured, self._directory = configured, data_dir / _DIRECTORY
        self._names, self._changed_at = configured, 0

    def __iter__(self) -> Iterator[str]:
        with suppress(FileNotFoundError):
            if (changed_at := self._directory.stat().st_mtime_ns) != self._changed_at:
                added = (path.stem for path in self._directory.glob("*.url"))
                self._names, self._changed_at = [*self._configured, *added], changed_at
        return iter(self._names)
