"""Codex lists only the sessions of the provider in use, and resumes none whose provider is gone.

Earlier releases of `connect --gateway` gave Codex a provider named `toolledger`. Its sessions become OpenAI's again.
"""

import mmap
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from toolledger.common.errors import BadInput

FORMER_PROVIDER = "toolledger"
# A quote inside a message is escaped, so this matches only Codex's own fields.
_LABEL = re.compile(rb'[,{]"model_provider(?:_id)?":("toolledger")')
_NEW_LABEL = b'"openai"'.ljust(len(b'"toolledger"'))
"""Padded, so that no other byte moves: Codex keeps offsets into the file, and may be appending to it."""


def restore_sessions(codex_home: Path) -> int:
    """Returns how many sessions were given back. Running it again finishes an attempt that failed."""
    try:
        folders = (codex_home / "sessions", codex_home / "archived_sessions")
        count = sum(_relabel(path) for folder in folders for path in folder.rglob("rollout-*.jsonl"))
        for path in codex_home.glob("state_*.sqlite"):
            _relabel_index(path)
    except (OSError, sqlite3.Error) as error:
        raise BadInput(
            f"the settings are saved, but not all of Codex's sessions in {codex_home} could be put back on its list: "
            f"{error}. Close Codex, and run this again."
        ) from None
    return count


def _relabel(path: Path) -> bool:
    with path.open("rb") as file:
        if not _LABEL.search(file.readline()):
            return False
    before = path.stat()
    with path.open("r+b") as writable, mmap.mmap(writable.fileno(), 0) as content:
        for start, end in reversed([label.span(1) for label in _LABEL.finditer(content)]):
            content[start:end] = _NEW_LABEL
        content.flush()
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))  # the list is ordered by it
    return True


def _relabel_index(path: Path) -> None:
    with closing(sqlite3.connect(path)) as index, index:
        if index.execute("SELECT 1 FROM pragma_table_info('threads') WHERE name = 'model_provider'").fetchone():
            index.execute("UPDATE threads SET model_provider = 'openai' WHERE model_provider = ?", [FORMER_PROVIDER])
