"""The name that a value stands under, which tells the rules what it may be."""

from collections.abc import Iterable, Iterator
from itertools import chain, repeat

from toolledger.jsondoc import Json
from toolledger.jsonfields import array, string

LABEL_CHARACTERS = 100

_NAME_OF_VALUE = {"value": ("name", "key"), "Value": ("Name", "Key"), "ParameterValue": ("ParameterKey",)}
_MERE_HOLDERS = ("content", "output", "text")
"""Wires put the same result under any of these. They name nothing, and without them it is one piece."""
_ROWS = ("rows", "data", "values", "items", "records", "results")
_COLUMNS = ("columns", "fields", "headers", "cols", "column_names", "columnNames")

LABELLED_OTHERWISE = frozenset((*_NAME_OF_VALUE, *_MERE_HOLDERS, *_ROWS))
"""The keys for which `member_label` is more than the key."""


class _Table(str):
    """The key of a table's rows, with the label of each column."""

    columns: list[str]


class _Row(_Table):
    pass


def member_label(node: dict[str, Json], key: str) -> str:
    """The key, or in `{"name": "DB_PASSWORD", "value": …}` the name. Given as a key, a label stands for itself."""
    if type(key) is _Table:
        return key
    if key in _ROWS and (columns := array(node, *_COLUMNS)):
        table = _Table(key)
        names = (one if type(one) is str else string(one, "name", "key", "label") or key for one in columns)
        table.columns = [name[-LABEL_CHARACTERS:] for name in names]
        return table
    for sibling in _NAME_OF_VALUE.get(key, ()):
        if isinstance(name := node.get(sibling), str):
            return name[-LABEL_CHARACTERS:]
    return "" if key in _MERE_HOLDERS else key[-LABEL_CHARACTERS:]


def labelled_items(items: Iterable[Json], label: str) -> Iterator[tuple[str, Json]]:
    """Items stand under their array's label or their column's, the `--option` before them, or a PEM block's start."""
    labels: Iterable[str] = repeat(label)
    if type(label) is _Row:
        labels = chain(label.columns, repeat(str(label)))
    elif type(label) is _Table:
        row = _Row(label)
        row.columns, labels = label.columns, repeat(row)
    option = ""
    for own, item in zip(labels, items, strict=False):
        yield option or own, item
        if type(item) is str and item[:2] == "--" and len(item) <= LABEL_CHARACTERS:
            option = item
        elif option and not option.startswith("-----BEGIN"):
            option = ""
