"""The name that a value stands under, which tells the rules what it may be."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Self

from toolledger.jsondoc import Json
from toolledger.jsonfields import array, string
from toolledger.scanning.patterns import utf8
from toolledger.scanning.rules.headings import SECRET_NAME, Column, cell_hit, columns_of, is_heading
from toolledger.scanning.rules.rule import SAMPLE

LABEL_CHARACTERS = 100

_NAME_OF_VALUE = {"value": ("name", "key"), "Value": ("Name", "Key"), "ParameterValue": ("ParameterKey",)}
_MERE_HOLDERS = ("content", "output", "text")
"""Wires put the same result under any of these. They name nothing, and without them it is one piece."""
_ROWS = ("rows", "data", "values", "items", "records", "results")
_COLUMNS = ("columns", "fields", "headers", "cols", "column_names", "columnNames")
_may_name_a_secret = re.compile(rf"(?i){SECRET_NAME}|authorization").search

LABELLED_OTHERWISE = frozenset((*_NAME_OF_VALUE, *_MERE_HOLDERS, *_ROWS))
"""The keys for which `member_label` is more than the key."""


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


def member_label(node: dict[str, Json], key: str) -> str:
    """The key, or in `{"name": "DB_PASSWORD", "value": …}` the name. Given as a key, a label stands for itself."""
    if type(key) is _Table:
        return key
    if key in _ROWS and (columns := array(node, *_COLUMNS)):
        names = (one if type(one) is str else string(one, "name", "key", "label") or key for one in columns)
        return _Table.of(key, [name[-LABEL_CHARACTERS:] for name in names])
    for sibling in _NAME_OF_VALUE.get(key, ()):
        if isinstance(name := node.get(sibling), str):
            return name[-LABEL_CHARACTERS:]
    return "" if key in _MERE_HOLDERS else key[-LABEL_CHARACTERS:]


def labelled_items(items: Sequence[Json], label: str) -> Iterator[tuple[str, Json]]:
    """Items stand under their array's label or their column's, the `--option` before them, or a PEM block's start."""
    labels: Iterable[str] = repeat(label)
    if type(label) is _Row:
        labels = chain(label.columns, repeat(str(label)))
    elif type(label) is _Table:
        labels = repeat(_Row.of(label, label.columns))
    elif items and type(items[0]) is list and (header := as_header(items[0])):
        labels = chain([label], repeat(_Row.of(label, [name or label for name in header])))
    option = ""
    for own, item in zip(labels, items, strict=False):
        if type(item) is list and _is_named_secret(item):
            own = _Row.of(own, (str(own), item[0]))
        yield option or own, item
        if type(item) is str and item[:2] == "--" and len(item) <= LABEL_CHARACTERS:
            option = item
        elif option and not option.startswith("-----BEGIN"):
            option = ""


def as_header(row: Json) -> list[str]:
    """A first row's names of secrets, each in its place, as a spreadsheet's values have them. Empty if it has none."""
    columns = _secret_columns(row) if type(row) is list else ()
    if not columns or (len(row) == 2 and not columns[0].place):  # as likely a name and its value
        return []
    places = {column.place for column in columns}
    return [name if place in places else "" for place, name in enumerate(row)]


def _is_named_secret(pair: list[Json]) -> bool:
    if len(pair) != 2 or type(pair[1]) is not str or not (named := _secret_columns(pair[:1])):
        return False
    value = utf8(pair[1][:SAMPLE])
    return bool(cell_hit(value, (0, len(value)), named[0], is_firm=False))


def _secret_columns(row: list[Json]) -> tuple[Column, ...]:
    if not all(type(name) is str and len(name) <= LABEL_CHARACTERS for name in row):
        return ()
    if not any(map(_may_name_a_secret, row)):
        return ()
    names = list(map(utf8, row))
    return columns_of(names) if all(map(is_heading, names)) else ()
