"""What tables of every form share: which headings name a secret, and which cells under them are one."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from toolledger.scanning.findings import Hit
from toolledger.scanning.rules.assignments import is_secret_under
from toolledger.scanning.rules.names import KEY_QUALIFIERS, Kind, kind_of
from toolledger.scanning.rules.rule import SAMPLE, Rank

_WORDS = rf"pass(?:word|wd|phrase|code)?|pwd|secret|token|credential|(?:api|secret|{KEY_QUALIFIERS})[ _-]?key"
SECRET_NAME = rf"(?:{_WORDS})s?(?:[_-]\w+| value| \([\w ]+\))?"

is_heading = re.compile(rb"(?![\d.]+\Z)(?:[\w .*`/#%?&+\x80-\xff-]|\([\w *%]*\)){0,80}").fullmatch
_NO_VALUE = re.compile(rb"(?i)varchar|\(\d+ rows?\)|\(null\)|not set")


class Column(NamedTuple):
    place: int
    name: bytes
    kind: Kind


def columns_of(names: Iterable[bytes]) -> tuple[Column, ...]:
    """Those that may hold secrets."""
    return tuple(Column(place, name, kind) for place, name in enumerate(names) if (kind := kind_of(name)))


def cell_hit(view: bytes, cell: tuple[int, int], column: Column, *, is_firm: bool) -> Hit | None:
    start, end = cell
    if end - start > 2 and view[start] == view[end - 1] == ord("`"):
        start, end = start + 1, end - 1
    text = view[start : min(end, start + SAMPLE)]
    if _NO_VALUE.fullmatch(text) or not is_secret_under(column.name, column.kind, text, is_firm=is_firm):
        return None
    return Hit(start, end, column.kind.value, Rank.NAME)
