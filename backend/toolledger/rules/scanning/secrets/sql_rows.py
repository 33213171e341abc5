"""Values of an `INSERT` or a `COPY` that are secret because of their column's name."""

import re
from collections.abc import Iterator

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import compile_pattern
from toolledger.rules.scanning.secrets.headings import SECRET_NAME, columns_of, is_secret_cell
from toolledger.rules.scanning.secrets.rows import after_gutter
from toolledger.rules.scanning.secrets.rule import Finder, Rank

_COLUMNS = rf"""(?i)\([\w\s,"`]*{SECRET_NAME}[\w\s,"`]*\)\s*"""
_VALUE = re.compile(rb"\s*+(?:[EN]?'((?:''|[^'\x1e])*+)'|(?:[^,()'\x1e]|\([^()]*+\))*+)\s*+(,|\)\s*+,\s*+\(|\))")
_FIELD = re.compile(rb"(?!\\\.)([^\t\n\x1e]*+)([\t\n])")


def _finder(after_columns: str, cell_pattern: re.Pattern[bytes]) -> Finder:
    """`cell_pattern` matches a cell's text, and then what ends it."""
    trigger = compile_pattern(_COLUMNS + after_columns)

    def hits(view: bytes) -> Iterator[Hit]:
        position = 0
        while header := trigger.search(view, position):
            names = header.group()[1:].partition(b")")[0].split(b",")
            columns = {column.place: column for column in columns_of(name.strip(b' \r\n"`') for name in names)}
            line = view.rfind(b"\n", position, header.start()) + 1
            has_gutter = after_gutter(view, line) > line
            place, position = 0, header.end()
            while cell := cell_pattern.match(
                view, after_gutter(view, position) if has_gutter and not place else position
            ):
                if cell[1] and (column := columns.get(place)) and is_secret_cell(cell[1], column, is_firm=True):
                    yield Hit(*cell.span(1), column.kind.value, Rank.NAME)
                place, position = place + 1 if cell[2] in (b",", b"\t") else 0, cell.end()
                if cell[2] == b")":
                    break

    return Finder(trigger, hits)


INSERT, COPY = _finder(r"values\s*\(", _VALUE), _finder(r"from stdin;\n", _FIELD)
