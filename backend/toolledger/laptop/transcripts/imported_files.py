"""Which files an earlier import has put in whole, so that the next need not read them."""

from contextlib import suppress
from pathlib import Path

import msgspec

from toolledger.common.atomic_files import atomic_write
from toolledger.common.build import build_id
from toolledger.common.jsonfields import parsed, string_at
from toolledger.laptop.spool import Connection
from toolledger.laptop.spool.transport import send
from toolledger.laptop.transcripts.entries import STATE_ROUTE
from toolledger.laptop.transcripts.history import Transcript

SETTLED_SECONDS = 2
"""A file system's clock is coarse, so a file that has only just changed may change again and keep its times."""
_ANSWER_SECONDS = 10.0


class _Saved(msgspec.Struct):
    ledger_state: str
    versions: dict[str, str]
    """By the file's path."""


class ImportedFiles:
    """For one server and one user. It holds while the ledger's state does: see `GET /imports/state`."""

    def __init__(self, connection: Connection) -> None:
        self._path, self._versions = Path(f"{connection.spool}.imported"), dict[str, str]()
        _, answer = send(connection.url, connection.token, STATE_ROUTE, None, {}, _ANSWER_SECONDS)
        state = string_at(parsed(answer), "state")
        self._state = state and f"{state} {build_id()}"
        with suppress(OSError, msgspec.DecodeError):
            saved = msgspec.json.decode(self._path.read_bytes(), type=_Saved)
            self._versions = saved.versions if saved.ledger_state == self._state else {}

    def __contains__(self, transcript: Transcript) -> bool:
        return transcript.version is not None and self._versions.get(_name_of(transcript)) == transcript.version

    def save_with(self, whole: list[Transcript], found_at: float) -> None:
        """Failing to save costs only time, at the next import."""
        for transcript in whole:
            if transcript.version and transcript.changed < found_at - SETTLED_SECONDS:
                self._versions[_name_of(transcript)] = transcript.version
        if self._state and whole:
            with suppress(OSError):
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with atomic_write(self._path) as file:
                    file.write(msgspec.json.encode(_Saved(self._state, self._versions)))


def _name_of(transcript: Transcript) -> str:
    return ascii(str(transcript.path.absolute()))
