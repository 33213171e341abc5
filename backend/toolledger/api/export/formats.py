"""Rows as CSV or JSON Lines. Pure."""

import csv
import io
import re
from collections.abc import Iterable

from toolledger.api.export.lists import Path
from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json

MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl"}

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def json_lines(nodes: list[Json]) -> bytes:
    return b"".join(jsondoc.dumps(node) + b"\n" for node in nodes)


def csv_header(columns: list[Path]) -> bytes:
    return _csv([[".".join(path) for path in columns]])


def csv_lines(columns: list[Path], nodes: list[Json]) -> bytes:
    return _csv([_cell(node, path) for path in columns] for node in nodes)


def _cell(value: Json, path: Path) -> str | int | float:
    """Text that a spreadsheet would take for a formula gets an apostrophe in front."""
    for name in path:
        value = value and value[name]
    if value is None:
        return ""
    if type(value) in (int, float):
        return value  # type: ignore[no-any-return]
    text = value if isinstance(value, str) else jsondoc.dumps(value).decode()
    return f"'{text}" if _FORMULA.match(text) else text


def _csv(rows: Iterable[Iterable[object]]) -> bytes:
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return out.getvalue().encode(errors="backslashreplace")
