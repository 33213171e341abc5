"""Splits the lines of a table into cells: CSV, TSV, Markdown, and what database clients print."""

import re
from typing import NamedTuple

from toolledger.rules.scanning.views import GUTTER

MAX_QUOTED = 4096
"""A quoted cell may hold delimiters and line breaks for this many bytes."""

BOX_LINES = "│|┃|║"
_GUTTER = re.compile(GUTTER)


class Row(NamedTuple):
    cells: list[tuple[int, int]]
    end: int
    is_last: bool
    """The string that holds the table ends here."""


class Dialect:
    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        self._cell = re.compile(
            rf' *+(?:"((?:""|[^"\x1e]){{0,{MAX_QUOTED}}}+)"(?: ++)??'
            rf"|((?:(?!{delimiter})(?: ++|[^\r\n\x1e]))*+))(?:({delimiter})|\r?\n|\r|(?=\x1e)|\Z)".encode()
        )

    def row(self, view: bytes, start: int) -> Row:
        cells = []
        while cell := self._cell.match(view, start):
            group = 2 if cell[1] is None else 1
            cells.append((cell.start(group), cell.start(group) + len(cell[group].rstrip())))
            start = cell.end()
            if not cell[3]:
                break
        return Row(cells, start, view[start : start + 1] in (b"", b"\x1e"))


def after_gutter(view: bytes, start: int) -> int:
    gutter = _GUTTER.match(view, start)
    return gutter.end() if gutter else start
