"""Gets reports to the server: at once if it is there, and otherwise when it is back. Every method blocks."""

import logging
import os
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from toolledger.common.atomic_files import atomic_write
from toolledger.common.errors import ToolledgerError
from toolledger.common.hashing import hash_of
from toolledger.common.locations import DEFAULT_URL
from toolledger.laptop.spool import Connection, Report, Spool, deliver, drain
from toolledger.laptop.spool.connection import home
from toolledger.laptop.spool.delivery import ANSWER_SECONDS, keep
from toolledger.laptop.spool.transport import send

RETRY_SECONDS = 2
REST_SECONDS = 10
"""After the server has let a deadline pass, calls do not wait for it again for this long."""
BYTES_A_SECOND = 512 * 1024
"""A large report gets this much more time."""
MAX_HELD_BYTES = 64 * 1024 * 1024

log = logging.getLogger("toolledger")


class Courier:
    def __init__(self, url: str | None, token: str | None) -> None:
        """Without a token it uses what `toolledger connect` saved."""
        self._url, self._token = url and url.rstrip("/"), token
        self._file = os.path.join(home(), "connections", f"{hash_of(url or '', token).hex()}.json") if token else None
        self._connection = None if token else self._saved()
        self._held: deque[Report] = deque()
        """Reports cannot be sealed before the server has once given us its key, so until then they stay in memory."""
        self._held_bytes = 0
        self._rests_until = 0.0
        self._lock = threading.Lock()
        self._has_warned = False
        self._something_waits = threading.Event()
        self._something_waits.set()
        threading.Thread(target=self._deliver_what_waits, name="toolledger", daemon=True).start()

    @classmethod
    def from_environment(cls, url: str | None, token: str | None) -> "Courier":
        return cls(url or os.environ.get("TOOLLEDGER_URL"), token or os.environ.get("TOOLLEDGER_TOKEN"))

    @property
    def is_set_up(self) -> bool:
        return bool(self._token or self._connection)

    def ask(self, route: str, body: bytes) -> bytes | None:
        """The server's answer, if it gives one in time."""
        if self._is_resting() or not (connection := self._connection or self._connect()):
            return None
        started, seconds = time.monotonic(), _patience(body)
        headers = {"content-type": "application/json"}
        status, answer = send(connection.url, connection.token, route, body, headers, seconds)
        self._rest_if_late(started + seconds)
        if status in (401, 403):
            self._warn(f"{connection.url} refuses the token, so reports wait on disk; run `toolledger doctor`")
        return answer if status == 200 else None

    def report(self, route: str, body: bytes) -> bytes | None:
        """Like `ask`, but without an answer the report waits, and is delivered later."""
        if self._is_resting() or not (connection := self._connection):
            self.postpone(route, body)
            return None
        started, seconds, answer = time.monotonic(), _patience(body), None
        with _logged_if_spool_fails():
            answer = deliver(connection, Report(route, body), seconds)
        self._rest_if_late(started + seconds)
        if answer is None:
            self._something_waits.set()
        return answer

    def postpone(self, route: str, body: bytes) -> None:
        """Let the report wait without trying the server first."""
        if connection := self._connection:
            with _logged_if_spool_fails():
                keep(connection, Report(route, body))
        else:
            self._hold(Report(route, body))
        self._something_waits.set()

    def _is_resting(self) -> bool:
        return time.monotonic() < self._rests_until

    def _rest_if_late(self, deadline: float) -> None:
        if time.monotonic() >= deadline:
            self._rests_until = time.monotonic() + REST_SECONDS

    def _hold(self, report: Report) -> None:
        with self._lock:
            if self._held_bytes + len(report.body) <= MAX_HELD_BYTES:
                self._held.append(report)
                self._held_bytes += len(report.body)
                return
        log.warning("A call was not recorded: the server has never answered, and no more reports fit in memory")

    def _saved(self) -> Connection | None:
        connection = Connection.load()
        return connection if connection and self._url in (None, connection.url) else None

    def _connect(self) -> Connection | None:
        with self._lock:
            if self._connection is None:
                started = time.monotonic()
                self._connection = self._introduce() if self._token else self._saved()
                self._rest_if_late(started + ANSWER_SECONDS)
        if self._connection is None:
            self._warn(
                "no server is known, so reports wait in memory; run `toolledger connect`, or give a URL and token"
            )
        return self._connection

    def _introduce(self) -> Connection | None:
        """A named server is asked for its key at each start, as it may be a new one at the same address."""
        from toolledger.laptop.connect.server import describe

        assert self._file
        assert self._token
        try:
            server = describe(self._url or DEFAULT_URL, self._token)
        except ToolledgerError as error:
            self._warn(f"{error}; reports wait until it is back")
            return Connection.load(self._file)
        with suppress(OSError):
            os.makedirs(os.path.dirname(self._file), mode=0o700, exist_ok=True)
            with atomic_write(Path(self._file), private=True) as file:
                file.write(server.encoded())
            server.register(self._file)
        return server.connection

    def _warn(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning("toolledger: %s", message)

    def _deliver_what_waits(self) -> None:
        while self._something_waits.wait():
            self._something_waits.clear()
            with suppress(OSError):
                if (connection := self._connection or self._connect()) and self._emptied(connection):
                    continue
            self._something_waits.set()
            time.sleep(RETRY_SECONDS)

    def _emptied(self, connection: Connection) -> bool:
        while self._held:
            keep(connection, self._held[0])
            self._held.popleft()
        drain(connection)
        return not Spool(connection.spool).waiting()


@contextmanager
def _logged_if_spool_fails() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.warning("A call was not recorded, as the spool cannot be written: %s", error)


def _patience(body: bytes) -> float:
    return ANSWER_SECONDS + len(body) / BYTES_A_SECOND
