"""What tables of every form share: which headings name a secret, and which cells under them are one."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from toolledger.rules.scanning.secrets.assignments import is_secret_under
from toolledger.rules.scanning.secrets.names import KEY_QUALIFIERS, Kind, kind_of
from toolledger.rules.scanning.secrets.rule import SAMPLE

_WORDS = rf"pass(?:word|wd|phrase|code)?|pwd|secret|token|credential|(?:api|secret|{KEY_QUALIFIERS})[ _-]?key"
SECRET_NAME = rf"(?:{_WORDS})s?(?:[_-]\w+| value| \([\w ]+\))?"

is_heading = re.compile(rb"(?![\d.]+\Z)(?:[\w .*`/#%?&+\x80-\xff-]|\([\w *%]*\)){0,80}").fullmatch
_NO_VALUE = re.compile(rb"(?i)varchar|\(\d+ rows?\)|\(null\)|not set")
_WHO = re.compile(rb"(?i)user ?_?(?:name|id)?|login|e-?mail|account")


class Column(NamedTuple):
    place: int
    name: bytes
    kind: Kind


def columns_of(names: Iterable[bytes]) -> tuple[Column, ...]:
    """Those that may hold secrets."""
    return tuple(Column(place, name, kind) for place, name in enumerate(names) if (kind := kind_of(name)))


def is_surely_a_header(names: Sequence[bytes], column: Column) -> bool:
    """For a first row that nothing marks as one. It may also be a name and its value, or mention a password."""
    is_wide = len(names) != 2 or bool(_WHO.fullmatch(names[1 - column.place]))
    return is_wide and column.name.count(b" ") < 2


def is_secret_cell(text: bytes, column: Column, *, is_firm: bool) -> bool:
    text = text[:SAMPLE]
    return not _NO_VALUE.fullmatch(text) and is_secret_under(column.name, column.kind, text, is_firm=is_firm)
