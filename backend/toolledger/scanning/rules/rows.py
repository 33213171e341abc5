"""Splits the lines of a table into cells: CSV, TSV, Markdown, and what database clients print."""

import re
from typing import NamedTuple

MAX_QUOTED = 4096
"""A quoted cell may hold delimiters and line breaks for this many bytes."""

BOX_LINES = "│|┃|║"
_GUTTER = r" *\d+(?:\t|→)|[\w./-]*:?(?<![^:\n])\d+:"
"""The number that `cat -n`, `grep -n` or an agent's file reader puts before a line."""


class Row(NamedTuple):
    cells: list[tuple[int, int]]
    end: int
    is_last: bool
    """The string that holds the table ends here."""


class Dialect:
    """`is_escaped` is for a table inside JSON text, where a line ends with a backslash and an `n`."""

    def __init__(self, delimiter: str, *, is_escaped: bool) -> None:
        quote, line_end, character = (r'\\"', r'(?:\\r)?\\n|["\n]', r"\\?.") if is_escaped else ('"', r"\r?\n|\r", ".")
        gutter = _GUTTER
        if is_escaped:
            delimiter, gutter = delimiter.replace(r"\t", r"\\t"), gutter.replace(r"\t", r"\\t")
        self._is_escaped = is_escaped
        self._gutter = re.compile(f"(?:{gutter})?".encode())
        self._cell = re.compile(
            rf" *+(?:{quote}((?:{quote}{quote}|(?!{quote})[^\x1e]){{0,{MAX_QUOTED}}}+){quote}(?: ++)??"
            rf"|((?:(?!{delimiter}|{line_end})(?: ++|{character}))*+))(?:({delimiter})|{line_end}|\Z)".encode()
        )

    def after_gutter(self, view: bytes, start: int) -> int:
        gutter = self._gutter.match(view, start)
        return gutter.end() if gutter else start

    def row(self, view: bytes, start: int) -> Row:
        cells = []
        while cell := self._cell.match(view, start):
            group = 2 if cell[1] is None else 1
            cells.append((cell.start(group), cell.start(group) + len(cell[group].rstrip())))
            start = cell.end()
            if not cell[3]:
                break
        leaves_json = self._is_escaped and view[start - 1] != ord("n")
        return Row(cells, start, leaves_json or view[start : start + 1] in (b"", b"\x1e"))
