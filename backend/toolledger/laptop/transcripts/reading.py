"""One transcript. It is gone through twice: to note what its records say of each other, and then in order of time."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BufferedIOBase
from pathlib import Path
from typing import Protocol

from toolledger.common import jsondoc, jsonparts, zstd
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.laptop.transcripts.entries import MAX_CUT_LINE_BYTES, MAX_LINE_BYTES, Damage, Entry, LeftOut
from toolledger.laptop.transcripts.histories import HISTORIES
from toolledger.laptop.transcripts.history import Reader, Transcript, object_in
from toolledger.laptop.transcripts.records import Record
from toolledger.rules.clients.fields import Fields

_UNREADABLE = (OSError, EOFError, zlib.error, zstd.ZstdError)
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_RECORD_START = re.compile(
    rb'\{"(?:(?:parentUuid|timestamp)":|id":"[^"]+","timestamp":|type":"[\w.]+","(?:data|id":"\w+","parentId)":)'
)

Item = tuple[int, Entry | LeftOut | Damage]
"""With the number of its line, or 0 for the whole file."""


class Meter(Protocol):
    """Reads usage from the same records."""

    def note(self, record: Fields) -> None: ...


def read(transcript: Transcript, meter: Meter | None = None) -> Iterator[Item]:
    """Raises OSError or BadInput where none of it can be read."""
    path = transcript.path
    if transcript.records:
        yield from _read(enumerate(map(_as_record, transcript.records(path)), 1), path, meter)
        return
    with path.open("rb") as file:
        if path.suffix == ".zst":
            yield from read_lines(zstd.ZstdFile(file), path, meter)
        else:
            yield from read_lines(gzip.GzipFile(fileobj=file) if path.suffix == ".gz" else file, path, meter)


def read_lines(file: BufferedIOBase, path: Path = Path(), meter: Meter | None = None) -> Iterator[Item]:
    """The `path` leads to what a client keeps beside a transcript."""
    return _read(_parsed(file), path, meter)


def _read(parsed: Iterable[tuple[int, Fields | LeftOut | Damage]], path: Path, meter: Meter | None) -> Iterator[Item]:
    readers = [history.reader(path) for history in HISTORIES]
    reader, records, is_empty = None, list[Record](), True
    waiting: list[tuple[int, Fields]] = []
    for number, fields in parsed:
        if not isinstance(fields, Fields):
            is_empty = is_empty and isinstance(fields, Damage)
            yield number, fields
            continue
        waiting.append((number, fields))
        if not (reader := reader or next((one for one in readers if one.recognises(fields)), None)):
            continue
        for line in (waiting.pop(), *waiting):  # the one that names the client goes first
            yield from _noted(*line, reader, meter, records)
        waiting.clear()
    if reader:
        yield from _settled(list(_items(reader, records)))
    elif waiting:
        yield 0, Damage("not a transcript of a client that toolledger reads")
    elif is_empty:
        yield 0, LeftOut("files without a record")


def _noted(number: int, fields: Fields, reader: Reader, meter: Meter | None, records: list[Record]) -> Iterator[Item]:
    fault = None
    try:
        if meter:
            meter.note(fields)
    except BadInput as error:
        fault = error
    try:
        if record := reader.note(number, fields):
            records.append(record)
    except BadInput as error:
        fault = error
    if fault:
        yield number, Damage(str(fault))


def _as_record(value: Json | LeftOut | Damage) -> Fields | LeftOut | Damage:
    if isinstance(value, LeftOut | Damage):
        return value
    return Fields(value) if isinstance(value, dict) else Damage("not a JSON object")


def _items(reader: Reader, records: list[Record]) -> Iterator[Item]:
    # Codex now numbers its records, which holds even where the clock was set back.
    is_numbered = all(type(record.fields.value("ordinal")) is int for record in records)
    for record in sorted(records, key=lambda one: (one.fields.value("ordinal") if is_numbered else 0, *one[:2])):
        try:
            yield from ((record.number, item) for item in reader.read(record))
        except BadInput as error:
            yield record.number, Damage(str(error))


def _settled(items: list[Item]) -> Iterator[Item]:
    """Adds what only the whole file tells."""
    entries = [item for _, item in items if isinstance(item, Entry)]
    if all(entry.is_notice for entry in entries):
        yield 0, LeftOut("files with no prompt, reply or call of their own")
        yield from (item for item in items if not isinstance(item[1], Entry))
        return
    ends = {entry.hook["session_id"]: entry.at for entry in sorted(entries, key=lambda entry: entry.at)}
    for entry in entries:
        if entry.session_until is None:
            entry.session_until = ends[entry.hook["session_id"]]
    yield from items


def _parsed(file: BufferedIOBase) -> Iterator[tuple[int, Fields | LeftOut | Damage]]:
    for number, line in _lines(file):
        if isinstance(line, Damage):
            yield number, line
            continue
        try:
            yield number, _record(line)
        except jsondoc.PastLimit as limit:
            try:
                yield number, Fields(jsonparts.loads_what_fits(line, MAX_LINE_BYTES))
                yield number, LeftOut("lines' parts that are past a limit of size or nesting")
            except BadInput:
                yield number, Damage(str(limit))
        except BadInput as error:
            is_cut = not line.endswith(b"\n") and not line.rstrip().endswith(b"}")
            yield number, Damage("the last line is cut short; import again once it is whole" if is_cut else str(error))
            # After a crash, the client writes its next record behind the half of one.
            if starts := [found.start() for found in _RECORD_START.finditer(line, 1)]:
                with suppress(BadInput):
                    yield number, _record(line[starts[-1] :])


def _record(line: bytes) -> Fields:
    if len(line) > MAX_LINE_BYTES:
        raise jsondoc.PastLimit(_over(MAX_LINE_BYTES))
    # A crash can leave NULs where a write was lost, and the next record then follows them.
    return object_in(line.lstrip(b"\0"))


def _lines(file: BufferedIOBase) -> Iterator[tuple[int, bytes | Damage]]:
    number = 1
    try:
        while line := file.readline(MAX_CUT_LINE_BYTES + 1):
            if number == 1 and line.startswith(_UTF_16):
                yield number, Damage("the file is in UTF-16; save it as UTF-8")
                return
            if len(line) > MAX_CUT_LINE_BYTES:
                while line and not line.endswith(b"\n"):
                    line = file.readline(1024 * 1024)
                yield number, Damage(_over(MAX_CUT_LINE_BYTES))
            elif (line := line.removeprefix(codecs.BOM_UTF8)) and not line.isspace():
                yield number, line
            number += 1
    except _UNREADABLE as error:
        yield number, Damage(f"the rest cannot be read: {error}")


def _over(limit: int) -> str:
    return f"the line is over the limit of {limit / 2**20:g} MiB"
