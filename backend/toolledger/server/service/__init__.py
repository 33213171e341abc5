"""The server as a service of its user's, which the system starts and restarts. Each service manager is a module."""

import sys
from pathlib import Path
from typing import Protocol

from toolledger.server.service import launchd, systemd
from toolledger.server.service.launch import Launch


class Manager(Protocol):
    def file(self) -> Path: ...
    def definition(self, launch: Launch) -> bytes: ...
    def data_dir_in(self, definition: bytes) -> Path: ...
    def check(self) -> None:
        """Raises unless the manager takes this user's orders."""

    def start(self) -> list[str]:
        """From the file, in place of what runs. Returns notes for the user."""

    def stop(self) -> None: ...
    def is_running(self) -> bool: ...
    def log_command(self, data_dir: Path) -> str: ...


def own_manager() -> Manager:
    managers: dict[str, Manager] = {"darwin": launchd}
    return managers.get(sys.platform, systemd)
