"""The hook command's part: it only makes sure that a process follows the session's transcript."""

import fcntl
import json
import os
from binascii import crc32
from io import FileIO

from toolledger.laptop.spool import Connection
from toolledger.laptop.spool.detaching import start_detached

_PATH_NAMES = ("transcript_path", "agent_transcript_path", "transcriptPath")


def follow_transcripts(connection: Connection, payload: bytes) -> None:
    try:
        named = json.loads(payload) if b'transcript_path"' in payload or b'"transcriptPath"' in payload else {}
        for path in {named.get(name) for name in _PATH_NAMES}:
            if isinstance(path, str) and path.endswith((".jsonl", ".json")) and os.path.isfile(path):
                _wake_follower(connection, os.path.abspath(path))
    except (OSError, ValueError, TypeError, AttributeError, RecursionError):
        return  # the verdict matters more, and the next hook tries again


def _wake_follower(connection: Connection, transcript: str) -> None:
    # A sub-agent's file that lies below its session's is followed with that.
    if f"{os.sep}subagents{os.sep}" in transcript and os.path.basename(transcript).startswith("agent-"):
        return
    with open_mark(connection, transcript) as mark:
        os.utime(mark.fileno())
        if not claim(mark):
            return
    start_detached("toolledger.laptop.usage", transcript)


def open_mark(connection: Connection, transcript: str) -> FileIO:
    """A file whose time is that of the session's last hook. Its follower holds a lock on it."""
    os.makedirs(folder := marks_folder(connection), mode=0o700, exist_ok=True)
    return FileIO(
        os.path.join(folder, f"{crc32(os.fsencode(transcript)):08x}-{os.path.basename(transcript)[-64:]}"), "a"
    )


def marks_folder(connection: Connection) -> str:
    """For one server and one user, as the spool is."""
    return f"{connection.spool}.followed"


def claim(mark: FileIO) -> bool:
    try:
        fcntl.flock(mark, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
