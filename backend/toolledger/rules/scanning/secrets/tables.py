"""Values that are secret because of their column's header."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import compile_pattern, utf8
from toolledger.rules.scanning.pieces import WINDOW
from toolledger.rules.scanning.secrets import html_tables
from toolledger.rules.scanning.secrets.headings import SECRET_NAME, Column, columns_of, is_heading, is_secret_cell
from toolledger.rules.scanning.secrets.rows import BOX_LINES, MAX_QUOTED, Dialect, Row, after_gutter
from toolledger.rules.scanning.secrets.rule import Rank
from toolledger.rules.scanning.views import plain

MAX_HEADER = 4096
MAX_STRAY_LINES = 3
"""A table ends after this many lines in a row that have no delimiter."""

_BARS = (rf"(?<= )\||\|(?= )|{BOX_LINES}", r"(?<!\\)\|")
_TIGHT = (r"\t", ",", ";")
_ALIGNED = r"  ++(?![\r\n])"
_DIALECTS = [Dialect(one) for one in (*_BARS, *_TIGHT, _ALIGNED)]

_QUOTE = r'(?:"|[*`]+)?'
_NAME = rf"{SECRET_NAME}{_QUOTE}"
_DELIMITER = rf"(?:[,;\t]| *(?:\||{BOX_LINES}) *|  +)"
_FURTHER_HEADINGS = r"""(?:[^\r\n=:(){}\[\]'\\]|\([\w *%]+\))*"""
_LINE_END = r"[\r\n]"
TRIGGER = compile_pattern(
    rf"(?i){_NAME}(?:{_DELIMITER}{_QUOTE}[^\s#=]{_FURTHER_HEADINGS}| *(?:\||{BOX_LINES}){_FURTHER_HEADINGS}){_LINE_END}"
    rf"|[^\s,;]{_DELIMITER}{_QUOTE}(?:\w+[ .-])*\w*{_NAME} *{_LINE_END}"
    rf"|{_NAME} {_LINE_END}+---"
    rf"|, {_NAME}(?:, \w+(?: \w+)?)*{_LINE_END}"
)
"""The end of a line that may be a header."""

_RULING = re.compile(rb"(?:[ |+:=-]|\xe2[\x94\x95].){3,}+(?=[\r\n\x1e])")
_LINE_START = re.compile(rb"(?s).*[\r\n]")


class _Table(NamedTuple):
    dialect: Dialect
    start: int
    header: Row
    columns: tuple[Column, ...]
    has_gutter: bool
    is_firm: bool
    """Surely a table under its header, and neither code, prose nor a row that names a secret."""


def column_hits(view: bytes) -> Iterator[Hit]:
    read_to: dict[tuple[Dialect, int], int] = {}
    for table in _tables(view):
        # A row may look like a header too, and must not have its column read once more.
        columns = [one for one in table.columns if read_to.get((table.dialect, one.place), 0) < table.header.end]
        for row in _rows(view, table) if columns else ():
            for column in columns:
                read_to[table.dialect, column.place] = row.end
                if hit := _cell_hit(view, table, row, column):
                    yield hit


def lead_in(text: str) -> str:
    """What to put before the text that follows, so that a table still open goes on: its header and last rows."""
    data = b"\n" + utf8(text)
    (header, last_row), rows = html_tables.lead_in(data), _lead_in(data)
    return (header + (b"\n" + rows if header and rows else rows or last_row)).decode("utf-8", "surrogatepass")


def _lead_in(data: bytes) -> bytes:
    read = plain(data)
    view = read.data
    table = max(_tables(view), key=lambda one: (one.is_firm, one.start), default=None)
    if not table:
        return b""
    head_end = resume = end = table.header.end
    if _RULING.match(view, after_gutter(view, head_end)):
        head_end = resume = end = table.dialect.row(view, head_end).end
    for row in _rows(view, table):
        end = row.end
        if end < len(view) - MAX_QUOTED:  # a quoted cell that is cut short may look like many rows
            resume = end
    if len(view) - end > MAX_QUOTED or len(view) - resume > WINDOW:
        return b""
    head = data[slice(*read.span_in_original(table.start, head_end))]
    opening_quote = b'"' if head.endswith(b"\\n") else b""
    return opening_quote + head + data[read.span_in_original(resume - 1, resume)[1] :]


def _tables(view: bytes) -> Iterator[_Table]:
    for candidate in TRIGGER.finditer(view):
        if (table := _table_at(view, candidate.start())) and table.columns:
            yield table


def _line_start(view: bytes, position: int) -> int | None:
    before = _LINE_START.match(view, max(position - MAX_HEADER, 0), position)
    return before.end() if before else None


def _table_at(view: bytes, position: int) -> _Table | None:
    if (line := _line_start(view, position)) is None:
        return None
    start = after_gutter(view, line)
    has_gutter = start > line
    start += 3 * view.startswith(b"\xef\xbb\xbf", start)
    for dialect in _DIALECTS:
        header = dialect.row(view, start)
        names = [view[first:last] for first, last in header.cells]
        if header.is_last or header.end - line > MAX_HEADER:
            return None
        if not all(map(is_heading, names)):
            continue
        is_ruled = bool(_RULING.match(view, after_gutter(view, header.end)))
        # psql indents the header of a single column, as no manual does its headings.
        is_drawn = is_ruled and (
            len(names) > 1 or (dialect.delimiter == _ALIGNED and names[0] and view[start] == ord(" "))
        )
        if sum(map(bool, names)) < 2 and not is_drawn:
            continue
        columns = columns_of(names)
        text = view[start : header.end]
        is_firm = is_ruled or _is_plain_header(text, dialect.delimiter, columns, len(names))
        is_firm = is_firm and not _follows_a_row(view, line, dialect, len(names))
        return _Table(dialect, line, header, columns, has_gutter, is_firm)
    return None


def _is_plain_header(text: bytes, delimiter: str, columns: tuple[Column, ...], width: int) -> bool:
    if width == 2 and columns and not columns[0].place:
        return False  # as likely a name and its value
    if delimiter == _ALIGNED:
        return text.isupper()
    return not text.startswith(b"\t") and b", " not in text and b"; " not in text


def _follows_a_row(view: bytes, line: int, dialect: Dialect, width: int) -> bool:
    for _ in range(2):  # one ruling may lie between
        end = line - (2 if view.endswith(b"\r\n", 0, line) else 1)
        if (above := _line_start(view, max(end, 0))) is None:
            return False
        line, start = above, after_gutter(view, above)
        if not _RULING.match(view, start):
            cells = dialect.row(view, start).cells
            return len(cells) == width > 1 and not _is_prose(view, cells[1][0])
    return False


def _is_prose(view: bytes, cell: int) -> bool:
    return view.endswith((b", ", b"; "), 0, cell)


def _rows(view: bytes, table: _Table) -> Iterator[Row]:
    row, strays = table.header, 0
    while not row.is_last and strays < MAX_STRAY_LINES:
        start = after_gutter(view, row.end) if table.has_gutter else row.end
        row = table.dialect.row(view, start)
        is_blank = len(row.cells) == 1 and row.cells[0][0] == row.cells[0][1]
        if is_blank and table.dialect.delimiter not in _TIGHT:
            return
        if len(row.cells) > 1 or len(table.header.cells) == 1:
            strays = 0
            yield row
        elif not is_blank:
            strays += 1


def _cell_hit(view: bytes, table: _Table, row: Row, column: Column) -> Hit | None:
    if column.place >= len(row.cells):
        return None
    start, end = row.cells[column.place]
    if end - start > 2 and view[start] == view[end - 1] == ord("`"):
        start, end = start + 1, end - 1
    # Cells may be left off a row's end. Only where spaces delimit can one be missing from its middle.
    missing = len(table.header.cells) - len(row.cells)
    fits = missing == 0 or (missing > 0 and table.dialect.delimiter != _ALIGNED)
    is_firm = table.is_firm and fits and not _is_prose(view, row.cells[:2][-1][0])
    if not is_secret_cell(view[start:end], column, is_firm=is_firm):
        return None
    return Hit(start, end, column.kind.value, Rank.NAME)
