"""The PostgreSQL server inside a data directory.

Any number of commands may use it at once: the first starts it and the last to leave stops it. File locks tell who is
alive, so nothing that a crash leaves behind can mislead the next start.
"""

import fcntl
import logging
import os
import pwd
import shutil
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from toolledger.common.errors import ToolledgerError
from toolledger.common.locations import locked, make_data_dir, open_private, socket_directory, try_lock
from toolledger.store import programs

URL_START = "postgresql://toolledger@/postgres?host="
_SOCKET = ".s.PGSQL.5432"
_SETTINGS = {
    "listen_addresses": "",
    "unix_socket_directories": ".",  # the cluster's own folder, which only its owner can enter
    "unix_socket_permissions": "0700",
    "max_connections": "220",
    "shared_buffers": "256MB",
    "max_wal_size": "2GB",
    "wal_level": "minimal",  # it has no replica, so a table that is built again need not pass through the WAL
    "max_wal_senders": "0",
    "wal_recycle": "off",  # else used files stay for good, contents and all, under the names of later ones
    "wal_compression": "lz4",
    "default_toast_compression": "lz4",
    "random_page_cost": "1.1",
    "io_method": "sync",
    "max_logical_replication_workers": "0",
    "timezone": "UTC",
    "log_checkpoints": "off",
    "log_error_verbosity": "terse",  # with the next line: no statement or value reaches the log
    "log_min_error_statement": "panic",
}

log = logging.getLogger(__name__)


class EmbeddedPostgres:
    """Entering launches the server without waiting for it; `wait_until_ready` does that."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir.absolute()
        self._cluster = self._data_dir / "postgres"
        self._log_file = self._data_dir / "postgres.log"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "EmbeddedPostgres":
        make_data_dir(self._data_dir)
        with ExitStack() as stack:
            with self._turn():
                if not self._cluster.exists():
                    self._create_cluster()
                self._users = stack.enter_context(locked(self._data_dir / "postgres.users", fcntl.LOCK_SH))
                self._sockets = stack.enter_context(socket_directory(self._cluster))
                self._launch_unless_running()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        with self._turn(), self._cleanup:
            if try_lock(self._users):
                self._stop()

    @property
    def exists(self) -> bool:
        return self._cluster.exists()

    @property
    def url(self) -> str:
        return f"{URL_START}{quote(str(self._sockets))}&port=5432"

    @property
    def pid(self) -> int:
        return int((self._cluster / "postmaster.pid").read_text().partition("\n")[0])

    def empty_log(self) -> None:
        with open_private(self._log_file) as file:
            file.truncate(0)

    def wait_until_ready(self) -> None:
        """There is no deadline, as recovery after a crash takes as long as it must."""
        while not self._is_ready():
            with self._turn():
                if self._process and self._process.poll() not in (None, -signal.SIGKILL):
                    self._process = None
                    raise ToolledgerError(f"PostgreSQL did not start: {self._last_words()}")
                self._launch_unless_running()
            time.sleep(0.02)

    @contextmanager
    def kept_running(self) -> Iterator[None]:
        """Start the server again whenever it dies."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(1):
                try:
                    with self._turn():
                        if self._launch_unless_running():
                            log.warning("PostgreSQL had stopped, and is starting again; see %s", self._log_file)
                except (OSError, ToolledgerError) as error:
                    log.error("PostgreSQL cannot be started: %s", error)

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with locked(self._data_dir / "postgres.turn"):
            yield

    def _create_cluster(self) -> None:
        initdb = programs.bin_dir("postgresql") / "initdb"
        log.info("Creating the database in %s", self._cluster)
        unfinished = self._cluster.with_suffix(".new")
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(mode=0o700)
        options = ["--username=toolledger", "--auth=trust", "--encoding=UTF8", "--locale=C"]
        options += ["--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        if self._run(initdb, unfinished, options).wait():
            raise ToolledgerError(f"the database could not be created: {self._last_words()}")
        unfinished.rename(self._cluster)

    def _launch_unless_running(self) -> bool:
        # Every process of the server inherits this lock, so it is free exactly when all of them are gone.
        with open_private(self._data_dir / "postgres.alive") as alive:
            if not try_lock(alive):
                return False
            if self._process:
                self._process.wait()
            for stale in ("postmaster.pid", f"{_SOCKET}.lock"):
                (self._cluster / stale).unlink(missing_ok=True)
            options = [f"--{name}={value}" for name, value in _SETTINGS.items()]
            postgres = programs.bin_dir("postgresql") / "postgres"
            self._process = self._run(postgres, self._cluster, options, pass_fds=[alive.fileno()])
            return True

    def _run(self, program: Path, cluster: Path, options: list[str], **extra: Any) -> subprocess.Popen[bytes]:
        location = "."
        if os.geteuid() == 0:
            # PostgreSQL refuses root. Its account may not pass through the folders above the cluster, so it is
            # started inside, and given a path that does not lead through them.
            account = pwd.getpwnam("nobody")
            if cluster.stat().st_uid != account.pw_uid:
                for path in (*cluster.rglob("*"), cluster):
                    os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
            extra |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            location = "/proc/self/cwd"
        with open_private(self._log_file) as output:
            return subprocess.Popen(
                [program, "-D", location, *options],
                cwd=cluster,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C must not reach it before the last writes do
                **extra,
            )

    def _is_ready(self) -> bool:
        with suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
            if "\nready" in (self._cluster / "postmaster.pid").read_text(errors="replace"):
                probe.connect(str(self._sockets / _SOCKET))
                return True
        return False

    def _stop(self) -> None:
        with open_private(self._data_dir / "postgres.alive") as alive:
            while not try_lock(alive):
                with suppress(OSError, ValueError):  # it has not written its id yet, or has just left
                    os.kill(self.pid, signal.SIGINT)
                time.sleep(0.02)
        if self._process:
            self._process.wait()

    def _last_words(self) -> str:
        lines = self._log_file.read_text(errors="replace").strip().splitlines()
        return "\n".join([*lines[-3:], f"(from {self._log_file})"])
