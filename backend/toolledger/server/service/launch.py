"""What a service runs, and calling a manager's program."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from toolledger.common.errors import BadInput

DATA_DIR_VARIABLE = "TOOLLEDGER_DATA_DIR"
STOP_SECONDS = 90
"""For streams under way, and then PostgreSQL."""


@dataclass(frozen=True, slots=True)
class Launch:
    environment: dict[str, str]
    """`serve`'s options are here too, as any user can read a command line, and a database's URL holds a password."""
    command: tuple[str, ...] = (sys.executable, "-P", "-m", "toolledger", "serve")

    @property
    def data_dir(self) -> Path:
        return Path(self.environment[DATA_DIR_VARIABLE])


def order(*command: str) -> str:
    """The program's output. Raises with its own words if it fails."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    except OSError as error:
        raise BadInput(f"cannot run {command[0]}: {error.strerror}") from None
    if done.returncode:
        raise BadInput(f"`{' '.join(command)}` failed: {done.stderr.strip() or done.stdout.strip()}")
    return done.stdout
