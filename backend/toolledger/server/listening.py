"""Claim a data directory and the sockets that serve it."""

import errno
import resource
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from toolledger.common.errors import BadInput
from toolledger.common.locations import (
    SERVER_FILE,
    SOCKET_NAME,
    make_data_dir,
    open_private,
    socket_directory,
    try_lock,
)

BACKLOG = 4096
OPEN_FILES = 65_536
UNREAD_SECONDS = 600
"""A client that takes nothing of its answer for this long is hung up on, which frees what its request holds."""


@contextmanager
def claim(data_dir: Path) -> Iterator[IO[str]]:
    """The file in which the server writes its URL. It is locked for as long as the server runs."""
    make_data_dir(data_dir)
    with open_private(data_dir / SERVER_FILE) as file:
        if not try_lock(file):
            time.sleep(0.1)  # a command that looks for the server holds the lock for an instant
        if not try_lock(file):
            where = (data_dir / SERVER_FILE).read_text() or "still starting"
            raise BadInput(
                f"toolledger is already running on {data_dir} ({where}). "
                "Sign in with `toolledger open`, or give this server another --data-dir"
            )
        file.truncate(0)
        try:
            yield file
        finally:
            file.truncate(0)


@contextmanager
def listen(host: str, port: int, data_dir: Path) -> Iterator[list[socket.socket]]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        tcp = socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise BadInput(f"port {port} on {host} is already in use; choose another with --port") from error
        raise BadInput(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    path = data_dir / SOCKET_NAME
    with tcp, socket.socket(socket.AF_UNIX) as unix, socket_directory(data_dir) as directory:
        tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if sys.platform == "linux":
            tcp.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, UNREAD_SECONDS * 1000)
        path.unlink(missing_ok=True)
        unix.bind(str(directory / SOCKET_NAME))
        path.chmod(0o600)
        unix.listen(BACKLOG)
        try:
            yield [tcp, unix]
        finally:
            path.unlink(missing_ok=True)


def allow_many_connections() -> None:
    """The usual soft limit of 1,024 open files is a few hundred streams."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if 0 < soft < wanted:
        with suppress(ValueError):  # macOS has a lower ceiling than it reports
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
