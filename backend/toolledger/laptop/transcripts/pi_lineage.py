"""Whose an entry of Pi's is. A fork begins with its parent's entries, which are older than its own head."""

import os
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import NamedTuple

from toolledger.common.errors import BadInput
from toolledger.common.jsonfields import member
from toolledger.laptop.transcripts.entries import MAX_LINE_BYTES
from toolledger.laptop.transcripts.history import object_in
from toolledger.laptop.transcripts.records import time_of
from toolledger.rules.clients.fields import Fields


class _Session(NamedTuple):
    id: str
    cwd: str | None = None
    began: float = -inf
    parent: str | None = None
    """The path of its file, on the machine that wrote it."""


def is_pis(record: Fields) -> bool:
    return _is_head(record) or (record.value("type") == "message" and bool(member(record.value("message"), "role")))


def _is_head(record: Fields) -> bool:
    return record.value("type") == "session" and bool(record.value("id") and record.value("cwd"))


class Lineage:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._sessions = [_Session(_id_in(path.name))]
        """The file's own, and then its ancestors."""

    def note(self, record: Fields) -> None:
        if _is_head(record):
            self._sessions = [_session_of(record)]
            while (parent := self._sessions[-1].parent) and all(one.parent != parent for one in self._sessions[:-1]):
                self._sessions.append(self._session_in(parent))

    def origin_of(self, at: float) -> tuple[str, str | None]:
        """The session that an entry of this time was first written in, and its working directory."""
        session = next((one for one in self._sessions if at >= one.began), self._sessions[-1])
        if not session.id:
            raise BadInput("no line names the session")
        return session.id, session.cwd

    def _session_in(self, recorded: str) -> _Session:
        """The folder of sessions may have moved, and the parent's file may be gone."""
        *_, folder, name = ("", *recorded.replace("\\", "/").split("/"))
        for path in (self._path.parent / name, self._path.parent.parent / folder / name, Path(recorded)):
            with suppress(OSError, BadInput):
                if os.path.isfile(path):
                    with path.open("rb") as file:
                        return _session_of(object_in(file.readline(MAX_LINE_BYTES)))
        return _Session(_id_in(name) or self._sessions[-1].id, self._sessions[-1].cwd)


def _session_of(head: Fields) -> _Session:
    parent = head.text("parentSession") or head.text("branchedFrom")
    return _Session(head.required_text("id"), head.text("cwd"), time_of(head) if parent else -inf, parent)


def _id_in(file_name: str) -> str:
    return file_name.partition("_")[2].partition(".jsonl")[0]
