"""The name that a value stands under, which tells the rules what it may be: its own key, or what structure adds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, repeat
from typing import Self

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, string
from toolledger.rules.scanning.patterns import utf8
from toolledger.rules.scanning.secrets.headings import (
    SECRET_NAME,
    Column,
    columns_of,
    is_heading,
    is_secret_cell,
    is_surely_a_header,
)
from toolledger.rules.scanning.secrets.names import Kind, kind_of, names_no_secret
from toolledger.rules.scanning.secrets.rule import SAMPLE

LABEL_CHARACTERS = 100

AMONG_SECRETS = "(covered)"
"""For what stands beneath a name such as `credentials`. A value that looks generated is a secret there."""
SENSITIVE = "(sensitive)"
"""For what is marked as secret, or comes from a credential file. Anything but a plain word is a secret there."""

_VALUE_KEYS = frozenset(
    spelled
    for key in ("value", "val", "default", "data", "stringData", "plaintext", "payload", "instances", "parameterValue")
    for spelled in (key, key[0].upper() + key[1:], key.upper())
)
"""Keys that say nothing themselves. The name of their value is beside them or above them."""
NAME_KEYS = (
    "name",
    "Name",
    "key",
    "Key",
    "ParameterKey",
    "OptionName",
    "keyName",
    "label",
    "id",
    "type",
    "Type",
    "NAME",
    "KEY",
)
_MARKS = ("sensitive", "secret", "is_secret", "isSecret", "masked", "secured", "secure", "NoEcho")
_SECRET_TYPES = ("Secret", "SecureString", "secureString", "secret", "CONCEALED", "secret_text")
_MERE_HOLDERS = ("content", "output", "text")
"""Wires put the same result under any of these. They name nothing, and without them it is one piece."""
_ROWS = ("rows", "data", "values", "items", "records", "results")
_COLUMNS = ("columns", "fields", "headers", "cols", "column_names", "columnNames")
_may_name_a_secret = re.compile(rf"(?i){SECRET_NAME}|authorization").search

LABELLED_OTHERWISE = frozenset((*_VALUE_KEYS, *_MERE_HOLDERS, *_ROWS))
"""The keys for which `member_label` is more than the key, unless the object's own label `covers` them."""

Header = Sequence[tuple[Column, bool]]
"""The columns that may hold secrets, each with whether its heading surely is one."""


class _Table(str):
    """The key of a table's rows, with the label of each column."""

    columns: Sequence[str]

    @classmethod
    def of(cls, key: str, columns: Sequence[str]) -> Self:
        table = cls(key)
        table.columns = columns
        return table


class _Row(_Table):
    pass


@lru_cache(4096)
def covers(label: str) -> bool:
    """Whether the name speaks for what is beneath it."""
    return label in (AMONG_SECRETS, SENSITIVE) or kind_of(utf8(label)) not in (None, Kind.KEY)


def member_label(node: dict[str, Json], key: str, outer: str = "") -> str:
    """The label of one member of an object that stands under `outer`. Given as a key, a label stands for itself."""
    if type(key) is _Table:
        return key
    if key in _ROWS and (columns := array(node, *_COLUMNS)):
        names = (one if type(one) is str else string(one, "name", "key", "label") or key for one in columns)
        return _Table.of(key, [name[-LABEL_CHARACTERS:] for name in names])
    if key in _VALUE_KEYS:
        return _name_of_value(node, outer) or key
    own = "" if key in _MERE_HOLDERS else key[-LABEL_CHARACTERS:]
    if not covers(outer) or covers(own) or names_no_secret(utf8(own)):
        return own
    return SENSITIVE if outer == SENSITIVE else AMONG_SECRETS


def _name_of_value(node: dict[str, Json], outer: str) -> str | None:
    """As in `{"name": "DB_PASSWORD", "value": …}`, `"db_password": {"value": …}` and `{"sensitive": true, …}`."""
    names = [name[-LABEL_CHARACTERS:] for key in NAME_KEYS if type(name := node.get(key)) is str]
    if telling := next(filter(covers, names), None):
        return telling
    is_marked = any(node.get(mark) in (True, "true") for mark in _MARKS)
    if is_marked or any(node.get(key) in _SECRET_TYPES for key in ("kind", "type", "Type")):
        return SENSITIVE
    if names and not covers(outer):
        return names[0]
    return outer if covers(outer) and not (names and names_no_secret(utf8(names[0]))) else None


def labelled_items(items: Sequence[Json], label: str) -> Iterator[tuple[str, Json]]:
    """Items stand under their array's label or their column's."""
    labels: Iterable[str] = repeat(label)
    if type(label) is _Row:
        labels = chain(label.columns, repeat(str(label)))
    elif type(label) is _Table:
        labels = repeat(_Row.of(label, label.columns))
    header: Header = ()
    for index, (own, item) in enumerate(zip(labels, items, strict=False)):
        if type(item) is list and type(own) is not _Row:
            if names := _secrets_under(header, item) or _secret_of_pair(item):
                own = _Row.of(own, [names.get(place, str(own)) for place in range(len(item))])
            header = header if index else as_header(item)
        yield own, item


def as_header(row: Json) -> Header:
    """Takes a first row for one, as a spreadsheet's values have it. Empty if it names no secret."""
    names = _names_in(row) if type(row) is list and not _secret_of_pair(row) else []
    return [(column, is_surely_a_header(names, column)) for column in columns_of(names)]


def _secrets_under(header: Header, row: list[Json]) -> dict[int, str]:
    """Names by place. A header that is only a guess labels none but the cells that it would make secrets."""
    return {
        column.place: column.name.decode(errors="replace")
        for column, is_firm in header[: len(row)]
        if column.place < len(row) and _is_secret(row[column.place], column, is_firm=is_firm)
    }


def _secret_of_pair(row: list[Json]) -> dict[int, str]:
    named = columns_of(_names_in(row[:1])) if len(row) == 2 else ()
    return {1: row[0]} if named and _is_secret(row[1], named[0], is_firm=False) else {}


def _is_secret(cell: Json, column: Column, *, is_firm: bool) -> bool:
    return type(cell) is str and is_secret_cell(utf8(cell[:SAMPLE]), column, is_firm=is_firm)


def _names_in(row: list[Json]) -> list[bytes]:
    """Empty unless all are headings, and one may name a secret."""
    texts = ["" if name is None else name for name in row]
    if not all(type(text) is str and len(text) <= LABEL_CHARACTERS for text in texts):
        return []
    names = list(map(utf8, texts)) if any(map(_may_name_a_secret, texts)) else []
    return names if all(map(is_heading, names)) else []
