"""One transcript. It is gone through twice: to note what its records say of each other, and then in order of time."""

import codecs
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BufferedIOBase
from typing import Protocol

from toolledger.common import jsondoc, jsonparts
from toolledger.common.errors import BadInput
from toolledger.laptop.transcripts.claude_code import ClaudeCode
from toolledger.laptop.transcripts.codex import Codex
from toolledger.laptop.transcripts.entries import (
    ALL_BUT_USAGE,
    MAX_CUT_LINE_BYTES,
    MAX_LINE_BYTES,
    Damage,
    Entry,
    LeftOut,
)
from toolledger.laptop.transcripts.files import NO_TRANSCRIPT, UNREADABLE
from toolledger.laptop.transcripts.records import Record
from toolledger.rules.clients.fields import Fields

_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_USAGE_ONLY = ("gemini-cli", "opencode", "pi")
_RECORD_START = re.compile(rb'\{"(?:parentUuid|timestamp)":')

Item = tuple[int, Entry | LeftOut | Damage]
"""With the number of its line, or 0 for the whole file."""


class Reader(Protocol):
    """Its methods raise BadInput for a damaged record."""

    def recognises(self, record: Fields) -> bool: ...

    def note(self, number: int, fields: Fields) -> Record | None:
        """Gets every line. Returns the record where it is one to read."""

    def read(self, record: Record) -> Iterable[Entry | LeftOut]:
        """Gets those records, oldest first."""


class Meter(Protocol):
    """Reads usage from the same records, also in the files of clients that have no reader here."""

    @property
    def client(self) -> str | None: ...

    def note(self, record: Fields) -> None: ...


def read(file: BufferedIOBase, started_by: dict[str, str] | None = None, meter: Meter | None = None) -> Iterator[Item]:
    """`started_by` gives the sub-agents that files beside this one name, by call id."""
    readers: list[Reader] = [ClaudeCode(started_by or {}), Codex()]
    reader, records, has_lines = None, [], False
    for number, fields in _parsed(file):
        if not isinstance(fields, Fields):
            yield number, fields
            continue
        has_lines, fault = True, None
        try:
            if meter:
                meter.note(fields)
        except BadInput as error:
            fault = error
        if not (meter and meter.client in _USAGE_ONLY):
            reader = reader or next((one for one in readers if one.recognises(fields)), None)
        try:
            if reader and (record := reader.note(number, fields)):
                records.append(record)
        except BadInput as error:
            fault = error
        if fault:
            yield number, Damage(str(fault))
    if reader:
        yield from _settled(list(_items(reader, records)))
    elif meter and meter.client in _USAGE_ONLY:
        yield 0, ALL_BUT_USAGE
    elif has_lines:
        yield 0, Damage(NO_TRANSCRIPT)
    else:
        yield 0, LeftOut("files without a record")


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
            entry.session_until = max(ends[entry.hook["session_id"]], 0)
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
    value = jsondoc.loads(line.lstrip(b"\0"))
    if not isinstance(value, dict):
        raise BadInput("not a JSON object")
    return Fields(value)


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
    except UNREADABLE as error:
        yield number, Damage(f"the rest cannot be read: {error}")


def _over(limit: int) -> str:
    return f"the line is over the limit of {limit / 2**20:g} MiB"
