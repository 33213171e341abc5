"""What the import needs to know about a client's history, and what it finds of it on disk."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.laptop.transcripts.entries import MAX_LINE_BYTES, Damage, Entry, LeftOut
from toolledger.laptop.transcripts.records import Record
from toolledger.rules.clients.fields import Fields

Environment: TypeAlias = Mapping[str, str]
Records: TypeAlias = Callable[[Path], Iterable[Json | LeftOut | Damage]]
"""A transcript that is not JSON Lines, as the records that its lines would be. Raises BadInput or OSError."""


class Transcript(NamedTuple):
    modified: float
    path: Path
    """For a session in a database, the database's path and then the session's id."""
    size: int
    changed: float
    version: str | None
    """Differs after any change. None for a pipe or a device."""
    records: Records | None = None


Format: TypeAlias = Callable[[Transcript], Iterable[Transcript]]
"""The transcripts in a file. Raises BadInput or OSError."""


class Reader(Protocol):
    """Its methods raise BadInput for a damaged record."""

    def recognises(self, record: Fields) -> bool: ...

    def note(self, number: int, fields: Fields) -> Record | None:
        """Gets every line. Returns the record where it is one to read."""

    def read(self, record: Record) -> Iterable[Entry | LeftOut]:
        """Gets those records, oldest first."""


@dataclass(frozen=True, slots=True)
class History:
    places: Callable[[Path, Environment], Iterable[Path]]
    """Where the client keeps it, given the user's home."""
    reader: Callable[[Path], Reader]
    """For one transcript."""
    formats: Mapping[str, Format] = field(default_factory=dict)
    """For files other than JSON Lines, by a pattern for the end of their paths."""
    side_folders: tuple[str, ...] = ()
    """Patterns for folders that hold no transcripts, and may hold files of any kind."""


def folder_named(environment: Environment, variable: str, default: Path) -> Path:
    return Path(environment.get(variable) or default).expanduser()


def single_document(records: Records) -> Format:
    return lambda file: [file._replace(records=records)]


def document_at(path: Path) -> Fields:
    with path.open("rb") as file:
        if len(data := file.read(MAX_LINE_BYTES + 1)) > MAX_LINE_BYTES:
            raise BadInput(f"the document is over the limit of {MAX_LINE_BYTES / 2**20:g} MiB")
    return object_in(data)


def object_in(data: bytes | str) -> Fields:
    if not isinstance(value := jsondoc.loads(data), dict):
        raise BadInput("not a JSON object")
    return Fields(value)
