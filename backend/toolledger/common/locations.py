"""Where toolledger listens and keeps things on this machine."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import platformdirs

from toolledger.common.errors import BadInput

DEFAULT_PORT = 8787
DEFAULT_URL = f"http://127.0.0.1:{DEFAULT_PORT}"
SOCKET_NAME = "toolledger.sock"
SERVER_FILE = "server.url"
DATABASE_URL_FILE = "database.url"
CONFIG_PATH_FILE = "config.path"
_LONGEST_SOCKET_DIRECTORY = 80  # an address holds about 104 bytes, the socket's own name included


def default_data_dir() -> Path:
    return platformdirs.user_data_path("toolledger")


def cache_dir() -> Path:
    """Root uses the system's cache, as the account that runs its PostgreSQL cannot enter root's home."""
    path = (platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path)("toolledger")
    with suppress(OSError):  # whoever needs it reports the cause
        path.mkdir(parents=True, exist_ok=True)  # the scanner would make it private, and lock that account out
    return path


def make_data_dir(path: Path) -> None:
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise BadInput(f"cannot use {path} as the data directory: {error.strerror}") from error
    if not os.access(path, os.W_OK | os.X_OK):
        raise BadInput(f"cannot use {path} as the data directory: this user may not write to it")


def open_private(path: Path) -> IO[str]:
    """Open for reading and appending; a new file is for its owner alone."""
    return open(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600))


def try_lock(file: IO[str], mode: int = fcntl.LOCK_EX) -> bool:
    """The lock ends with the last process that has the file open, however that process ends."""
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def locked(path: Path, mode: int = fcntl.LOCK_EX) -> Iterator[IO[str]]:
    with open_private(path) as file:
        fcntl.flock(file, mode)
        yield file


@contextmanager
def socket_directory(directory: Path) -> Iterator[Path]:
    """A name for the directory that fits in a socket's address, and in a PostgreSQL host list."""
    if len(bytes(directory)) <= _LONGEST_SOCKET_DIRECTORY and "," not in str(directory):
        yield directory
        return
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        alias = Path(f"/proc/{os.getpid()}/fd/{descriptor}")
        if not alias.exists():
            raise BadInput(f"{directory} is too long a path for a socket; choose a shorter data directory")
        yield alias
    finally:
        os.close(descriptor)


def running_server_url(data_dir: Path) -> str | None:
    """The URL of the server that runs on this data directory, if one does."""
    with suppress(FileNotFoundError), open(data_dir / SERVER_FILE) as file:
        if (url := file.read()) and not try_lock(file, fcntl.LOCK_SH):
            return url
    return None
