"""Cells of an HTML table that are secret because of the heading above them or before them."""

import html
import re
from collections.abc import Iterator
from typing import NamedTuple

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import compile_pattern, utf8
from toolledger.rules.scanning.pieces import WINDOW
from toolledger.rules.scanning.secrets.headings import (
    SECRET_NAME,
    Column,
    columns_of,
    is_heading,
    is_secret_cell,
    is_surely_a_header,
)
from toolledger.rules.scanning.secrets.rule import SAMPLE, Rank

_SPACE = r"[ \t]|&nbsp;"
_STYLE = r"</?(?:a|b|i|p|em|tt|div|pre|code|font|span|strong)\b[^<>\x1e]{0,300}>"
TRIGGER = compile_pattern(rf"(?i){SECRET_NAME}(?:{_SPACE}|[\r\n:]|</[a-z]+>)*</?t[hdr]\b")
"""The end of a cell that may be a heading."""

_EDGE = re.compile(rb"(?i)<(/?(?:table|tr|td|th))\b[^<>\x1e]*+>|\x1e")
_TEXT = re.compile(rf"(?i)(?:{_SPACE}|[\r\n]|{_STYLE})*+((?:(?:{_SPACE})*+[^<\r\n\x1e])*+)".encode())
"""A cell's first line of text."""


class _Row(NamedTuple):
    start: int
    end: int
    cells: list[tuple[int, int]]
    is_first: bool
    """No row comes before it in its table."""
    has_headings: bool

    @property
    def may_be_header(self) -> bool:
        """A lone heading further down only names a group of rows."""
        return self.is_first or (self.has_headings and len(self.cells) > 1)


def column_hits(view: bytes) -> Iterator[Hit]:
    above: list[tuple[Column, bool]] = []
    for row in _rows(view):
        if row.may_be_header:
            names = _names(view, row)
            above = [(one, row.has_headings or is_surely_a_header(names, one)) for one in columns_of(names)]
        elif not row.has_headings:
            for column, is_firm in above:
                if column.place >= len(row.cells):
                    break
                yield from _cell_hits(view, row.cells[column.place], column, is_firm=is_firm)
        if len(row.cells) == 2 and not row.has_headings:
            for before in columns_of(_names(view, row)[:1]):
                yield from _cell_hits(view, row.cells[1], before, is_firm=False)


def lead_in(view: bytes) -> tuple[bytes, bytes]:
    """The header and the last row of a table that is still open."""
    header = last = None
    for last in _rows(view) if TRIGGER.search(view) else ():
        if last.may_be_header:
            header = last if columns_of(_names(view, last)) else None
    if not (header and last) or b"</table" in view[last.end :].lower():
        return b"", b""
    lead = b"" if last is header else view[header.start : header.end], view[last.start :]
    return lead if sum(map(len, lead)) <= WINDOW else (b"", b"")


def _names(view: bytes, row: _Row) -> list[bytes]:
    names = (view[start:end].removesuffix(b":") for start, end in row.cells)
    return [name if is_heading(name) else b"" for name in names]


def _cell_hits(view: bytes, cell: tuple[int, int], column: Column, *, is_firm: bool) -> Iterator[Hit]:
    start, end = cell
    text = utf8(html.unescape(view[start : min(end, start + SAMPLE)].decode(errors="ignore")))
    is_link = view.startswith((b"</a>", b"</A>"), end)  # such as "Change"
    if is_secret_cell(text, column, is_firm=is_firm and not is_link):
        yield Hit(start, end, column.kind.value, Rank.NAME)


def _rows(view: bytes) -> Iterator[_Row]:
    """End tags are optional in HTML, so a row lasts until whatever comes next."""
    start, is_first, has_headings = 0, True, True
    cells: list[tuple[int, int]] = []
    for edge in _EDGE.finditer(view + b"\x1e"):
        tag = (edge[1] or b"").lower()
        if tag in (b"td", b"th"):
            cells.append(_text_after(view, edge.end()))
            is_empty_corner = len(cells) == 1 and cells[0][0] == cells[0][1]
            has_headings &= tag == b"th" or is_empty_corner
        elif tag not in (b"/td", b"/th"):
            if cells:
                has_text = any(first < last for first, last in cells)
                yield _Row(start, edge.start(), cells, is_first, has_headings and has_text)
            is_first = not tag.endswith(b"tr") or (is_first and not cells)
            start, cells, has_headings = edge.start(), [], True


def _text_after(view: bytes, position: int) -> tuple[int, int]:
    text = _TEXT.match(view, position)
    return text.span(1) if text else (position, position)
