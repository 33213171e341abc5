"""Finding transcripts on disk."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from toolledger.common.errors import BadInput
from toolledger.laptop.transcripts.histories import HISTORIES
from toolledger.laptop.transcripts.history import Environment, Format, Transcript

_ENDINGS = (".jsonl", ".jsonl.zst", ".jsonl.gz")
_SIDE_RECORDS = ".jsonl.record"
"""Claude Code's notes on its own model requests, such as a compaction."""
_SIDE_FOLDERS = [pattern for history in HISTORIES for pattern in history.side_folders]
_FORMATS = {pattern: format for history in HISTORIES for pattern, format in history.formats.items()}

OnFault = Callable[[Path, str], None]


def usual_places(home: Path, environment: Environment) -> list[Path]:
    return sorted({place for history in HISTORIES for place in history.places(home, environment)})


def find(places: Iterable[Path], on_fault: OnFault) -> list[Transcript]:
    """The named files, and the transcripts anywhere below the named folders: each once, newest first."""
    found = {}
    for place in filter(os.path.lexists, places):
        is_folder = os.path.isdir(place)
        for path in _below(place, on_fault) if is_folder else [place]:
            try:
                status = path.stat()
                if is_folder and not stat.S_ISREG(status.st_mode):
                    raise BadInput("not a regular file")
                found[status.st_dev, status.st_ino] = _transcripts_in(path, status)
            except OSError as error:
                on_fault(path, f"cannot be read: {error.strerror}")
            except BadInput as error:
                on_fault(path, str(error))
    return sorted((one for in_file in found.values() for one in in_file), key=lambda one: one[:2], reverse=True)


def _transcripts_in(path: Path, status: os.stat_result) -> list[Transcript]:
    # No program can set the time of a file's last change.
    version = f"{status.st_ino} {status.st_size} {status.st_mtime} {status.st_ctime}"
    file = Transcript(
        status.st_mtime, path, status.st_size, status.st_ctime, version if stat.S_ISREG(status.st_mode) else None
    )
    format = _format_of(path) or _format_by_name_alone(path)
    return list(format(file)) if format else [file]


def _format_of(path: Path) -> Format | None:
    return next((format for pattern, format in _FORMATS.items() if path.absolute().match(pattern)), None)


def _format_by_name_alone(path: Path) -> Format | None:
    """For a file that the user names, which may have left its folder. A database may have been given any name."""
    names = {"*.db" if pattern.endswith(".db") else Path(pattern).name: format for pattern, format in _FORMATS.items()}
    return next((format for name, format in names.items() if path.match(name)), None)


def _below(top: Path, on_fault: OnFault) -> Iterator[Path]:
    """Links are followed, and each folder is gone through once."""

    def on_error(error: OSError) -> None:
        on_fault(Path(error.filename), f"cannot be read: {error.strerror}")

    visited = set()
    for folder, inner, names in os.walk(top, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            inner.clear()
            continue
        visited.add(real)
        inner[:] = sorted(name for name in inner if not any(map(Path(folder, name).absolute().match, _SIDE_FOLDERS)))
        for path in (Path(folder, name) for name in sorted(names) if not name.startswith("._")):  # macOS's attributes
            if path.name.endswith(_ENDINGS) or _format_of(path) or not os.path.exists(path):
                yield path
            elif ".jsonl" in path.name and not path.name.endswith(_SIDE_RECORDS):
                on_fault(path, "not read, as its name does not end like a transcript's; name the file to import it")
