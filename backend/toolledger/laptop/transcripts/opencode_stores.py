"""Where OpenCode keeps sessions: in SQLite, and before that in a file for each session, message and part.

Both give one record for each message, with its `parts` and its `session`.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.laptop.transcripts.entries import Damage, LeftOut
from toolledger.laptop.transcripts.history import Transcript, document_at, object_in
from toolledger.rules.clients.fields import Fields

_CHANGES = """SELECT session_id, count(*), max(time_updated) FROM
    (SELECT session_id, time_updated FROM message UNION ALL SELECT session_id, time_updated FROM part) GROUP BY 1"""
_OF_VERSION_2 = "SELECT DISTINCT session_id FROM session_message WHERE type IN ('user', 'assistant')"
_HAS_TABLE = "SELECT 1 FROM sqlite_master WHERE name = ?"

_Stored = tuple[str, Callable[[], Fields]]
"""A message's or a part's id, and a way to read it."""


def sessions_in_database(file: Transcript) -> Iterator[Transcript]:
    with _opened(file.path) as database:
        has_later = database.execute(_HAS_TABLE, ["session_message"]).fetchone()
        has_only_later = has_later and not database.execute(_HAS_TABLE, ["message"]).fetchone()
        changes = [] if has_only_later else database.execute(_CHANGES).fetchall()
        later = {id for (id,) in database.execute(_OF_VERSION_2)} if has_later else set()
    all_rows = sum(rows for _, rows, _ in changes)
    for id, rows, updated_ms in changes:
        at, size = updated_ms / 1000 if type(updated_ms) is int else file.modified, file.size * rows // all_rows
        yield Transcript(at, file.path / str(id), size, at, f"{rows} {at}", partial(_rows_of, file.path, id))
    for id in later - {id for id, _, _ in changes}:
        unread = [LeftOut("sessions of OpenCode 2, whose format is not read")]
        yield Transcript(file.modified, file.path / str(id), 0, file.changed, None, lambda _: unread)  # noqa: B023


def _rows_of(path: Path, session_id: str, _: Path) -> Iterator[Json | Damage]:
    with _opened(path) as database:

        def stored(table: str, owner: str, id: str) -> list[_Stored]:
            rows = database.execute(f"SELECT id, CAST(data AS BLOB) FROM {table} WHERE {owner} = ? ORDER BY id", [id])
            return [(id, partial(object_in, data or b"")) for id, data in rows]

        query = "SELECT parent_id, directory, time_created FROM session WHERE id = ?"
        parent_id, directory, created = database.execute(query, [session_id]).fetchone() or (None,) * 3
        session = {"id": session_id, "parentID": parent_id, "directory": directory, "time": {"created": created}}
        yield from _records(session, stored("message", "session_id", session_id), partial(stored, "part", "message_id"))


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
            yield database
    except sqlite3.Error as error:
        raise BadInput(f"cannot be read as OpenCode's database: {error}") from None


def session_in_files(file: Transcript) -> Iterator[Transcript]:
    """A message's file is written again once its parts are complete."""
    statuses = [path.stat() for path in _folders_of(file.path)[0].glob("*.json")]
    changed = max([file.changed, *(status.st_ctime for status in statuses)])
    size = file.size + sum(status.st_size for status in statuses)
    yield Transcript(file.modified, file.path, size, changed, f"{size} {changed}", _files_of)


def _files_of(path: Path) -> Iterator[Json | Damage]:
    def stored(folder: Path) -> list[_Stored]:
        files = sorted(file for file in folder.glob("*.json") if not file.name.startswith("."))
        return [(file.stem, partial(document_at, file)) for file in files]

    messages, parts = _folders_of(path)
    session = document_at(path).value() | {"id": path.stem}
    return _records(session, stored(messages), lambda message_id: stored(parts / message_id))


def _folders_of(session: Path) -> tuple[Path, Path]:
    """Those of its messages and of their parts. The first layout has a `storage` for each project."""
    above = session.absolute().parent.parent
    if session.absolute().parent.name == "info":
        return above / "message" / session.stem, above / "part" / session.stem
    return above.parent / "message" / session.stem, above.parent / "part"


def _records(
    session: Json, messages: Iterable[_Stored], parts_of: Callable[[str], Iterable[_Stored]]
) -> Iterator[Json | Damage]:
    for id, load in messages:
        message, *parts = loaded = [_loaded(id, load), *(_loaded(*part) for part in parts_of(id))]
        yield from (one for one in loaded if isinstance(one, Damage))
        if not isinstance(message, Damage):
            sound = [part for part in parts if not isinstance(part, Damage)]
            yield {"parts": sound} | message | {"sessionID": session["id"], "session": session}


def _loaded(id: str, load: Callable[[], Fields]) -> Json | Damage:
    try:
        return load().value() | {"id": id}
    except (BadInput, OSError) as error:
        return Damage(f"{id}: {error}")
