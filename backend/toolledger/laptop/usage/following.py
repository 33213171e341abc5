"""Reports a running session's usage as its client writes it down. Without a server, reports wait in the spool."""

import fcntl
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from toolledger.common.atomic_files import atomic_write
from toolledger.common.errors import BadInput
from toolledger.common.jsonfields import parsed
from toolledger.laptop.spool import Connection, Report, deliver
from toolledger.laptop.transcripts.entries import MAX_LINE_BYTES
from toolledger.laptop.transcripts.gemini_cli_chats import CHATS
from toolledger.laptop.transcripts.places import locate
from toolledger.laptop.usage.meter import Meter
from toolledger.laptop.usage.reports import USAGE_ROUTE, UsageReport
from toolledger.laptop.usage.starting import claim, marks_folder, open_mark
from toolledger.rules.clients.fields import Fields

POLL_SECONDS = 1.0
LINGER_SECONDS = 15
"""After the session's last hook. A client may write its last lines only after that hook has returned."""
_MARKS_KEPT_SECONDS = 30 * 86400


def follow(connection: Connection, transcript: Path) -> None:
    with open_mark(connection, str(transcript)) as mark:

        def is_awake() -> bool:
            return abs(time.time() - os.fstat(mark.fileno()).st_mtime) < LINGER_SECONDS and transcript.exists()

        if not claim(mark):
            return
        session = FollowedSession(connection, transcript, Path(f"{mark.name}.sent"))
        while True:
            session.report_news()
            time.sleep(POLL_SECONDS)
            if not is_awake():
                # A hook that came just now has found the lock taken, and started nobody.
                fcntl.flock(mark, fcntl.LOCK_UN)
                if not (is_awake() and claim(mark)):
                    break
    _forget_old_sessions(Path(marks_folder(connection)))


def send_message_usage(connection: Connection, message: bytes) -> None:
    """For one record that a plugin hands on."""
    _note(meter := Meter(), message)
    _send(connection, meter.take_news())


def _send(connection: Connection, reports: Iterable[UsageReport]) -> None:
    for report in reports:
        locate(report.place, is_own=True)
        deliver(connection, Report(USAGE_ROUTE, report.encoded()))


def _note(meter: Meter, line: bytes) -> None:
    if type(record := parsed(line)) is dict:
        with suppress(BadInput):  # `toolledger import` names damaged lines
            meter.note(Fields(record))


class FollowedSession:
    def __init__(self, connection: Connection, transcript: Path, progress: Path) -> None:
        """`progress` keeps how many bytes of each file are reported, for the session's next follower."""
        self._connection, self._transcript, self._progress = connection, transcript, progress
        self._tails: dict[Path, _Tail] = {}
        self._sent: dict[str, int] = {}
        with suppress(OSError, msgspec.DecodeError):
            self._sent = msgspec.json.decode(progress.read_bytes(), type=dict[str, int])

    def report_news(self) -> None:
        before = dict(self._sent)
        for path in self._files():
            with suppress(OSError):
                if (size := path.stat().st_size) != (sent := self._sent.get(str(path), 0)):
                    if size < sent or path not in self._tails:
                        self._tails[path] = _Tail(path, sent if size > sent else 0)
                    _send(self._connection, self._tails[path].news())
                    self._sent[str(path)] = self._tails[path].position
        if self._sent != before:
            with atomic_write(self._progress) as file:
                file.write(msgspec.json.encode(self._sent))

    def _files(self) -> Iterator[Path]:
        """The session's own, and those of Claude Code's and Gemini CLI's sub-agents."""
        own = self._transcript
        yield own
        yield from (own.parent / own.stem / "subagents").rglob("*.jsonl")
        if own.parent.name == CHATS and (short_id := own.stem.rpartition("-")[2]).isalnum():
            yield from own.parent.glob(f"{short_id}*/*.jsonl")


class _Tail:
    """A file is read from its start, as its early lines say whose the later ones are."""

    def __init__(self, path: Path, reported: int) -> None:
        self._path, self._reported, self._meter = path, reported, Meter(path)
        self.position = 0

    def news(self) -> list[UsageReport]:
        with self._path.open("rb") as file:
            if self._path.suffix == ".json":  # one document, written anew each time
                _note(self._meter, document := file.read(MAX_LINE_BYTES))
                self.position = len(document)
                return self._meter.take_news()
            file.seek(self.position)
            while (line := file.readline(MAX_LINE_BYTES)).endswith(b"\n") or len(line) == MAX_LINE_BYTES:
                _note(self._meter, line)
                self.position += len(line)
                if self.position == self._reported:
                    self._meter.take_news()
        return self._meter.take_news()


def _forget_old_sessions(folder: Path) -> None:
    for path in folder.glob("*"):
        with suppress(OSError):
            if time.time() - path.stat().st_mtime > _MARKS_KEPT_SECONDS:
                path.unlink()
