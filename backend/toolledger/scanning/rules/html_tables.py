"""Cells of an HTML table that are secret because of the heading above them or before them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from toolledger.scanning.findings import Hit
from toolledger.scanning.patterns import compile_pattern
from toolledger.scanning.rules.headings import SECRET_NAME, Column, cell_hit, columns_of, is_heading
from toolledger.scanning.views import WINDOW

_SPACE = r"[ \t]|\\[nrt]|&nbsp;"
_STYLE = r"</?(?:a|b|i|p|em|tt|div|pre|code|font|span|strong)\b[^<>]{0,300}>"
TRIGGER = compile_pattern(rf"(?i){SECRET_NAME}(?:{_SPACE}|[\r\n:]|</[a-z]+>)*</t[hd]>")
"""The end of a cell that may be a heading."""

_EDGE = re.compile(rb"(?i)<(/?(?:table|tr|td|th))\b[^<>]*+>|\x1e")
_TEXT = re.compile(rf"(?i)(?:{_SPACE}|[\r\n]|{_STYLE})*+((?:(?:{_SPACE})*+[^<\r\n\x1e])*+)".encode())
"""A cell's first line of text."""


class _Row(NamedTuple):
    start: int
    end: int
    cells: list[tuple[int, int]]
    is_first: bool
    """No row comes before it in its table."""
    has_headings: bool


def column_hits(view: bytes) -> Iterator[Hit]:
    columns: tuple[Column, ...] = ()
    for row in _rows(view):
        own = _columns(view, row)
        if row.is_first or row.has_headings:
            columns = own if row.has_headings or not _is_pair(row, own) else ()
        else:
            cells = ((row.cells[column.place], column) for column in columns if column.place < len(row.cells))
            yield from filter(None, (cell_hit(view, cell, column, is_firm=True) for cell, column in cells))
        if _is_pair(row, own) and not row.has_headings and (hit := cell_hit(view, row.cells[1], own[0], is_firm=False)):
            yield hit


def lead_in(view: bytes) -> bytes:
    """What to put before the text that follows, so that a table still open goes on: its header and last row."""
    header = last = None
    for last in _rows(view) if TRIGGER.search(view) else ():
        if last.is_first or last.has_headings:
            header = last if _columns(view, last) else None
    if not (header and last) or b"</table" in view[last.end :].lower():
        return b""
    lead = view[header.start :] if last is header else view[header.start : header.end] + view[last.start :]
    return lead if len(lead) <= WINDOW else b""


def _is_pair(row: _Row, columns: tuple[Column, ...]) -> bool:
    return len(row.cells) == 2 and bool(columns) and not columns[0].place


def _columns(view: bytes, row: _Row) -> tuple[Column, ...]:
    if not (row.is_first or row.has_headings or len(row.cells) == 2):
        return ()
    names = [view[start:end].removesuffix(b":") for start, end in row.cells]
    return columns_of(name if is_heading(name) else b"" for name in names)


def _rows(view: bytes) -> Iterator[_Row]:
    """End tags are optional in HTML, so a row lasts until whatever comes next."""
    start, is_first, has_headings = 0, True, True
    cells: list[tuple[int, int]] = []
    for edge in _EDGE.finditer(view + b"\x1e"):
        tag = (edge[1] or b"").lower()
        if tag in (b"td", b"th"):
            cells.append(_text_after(view, edge.end()))
            has_headings &= tag == b"th" or cells[-1][0] == cells[-1][1]
        elif tag not in (b"/td", b"/th"):
            if cells:
                has_text = any(first < last for first, last in cells)
                yield _Row(start, edge.start(), cells, is_first, has_headings and has_text)
            is_first = not tag.endswith(b"tr") or (is_first and not cells)
            start, cells, has_headings = edge.start(), [], True


def _text_after(view: bytes, position: int) -> tuple[int, int]:
    text = _TEXT.match(view, position)
    return text.span(1) if text else (position, position)
