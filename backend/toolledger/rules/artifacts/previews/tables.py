"""Tables, of their own or in a dashboard."""

from decimal import Decimal

import htpy as h
from msgspec import Struct

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, string
from toolledger.rules.artifacts.previews.budget import Budget
from toolledger.rules.artifacts.previews.parts import Misfit, empty, first_field, heading, link
from toolledger.rules.artifacts.summaries import counted, rows_of

MAX_ROWS = 500
MAX_COLUMNS = 50

_UNWRAPPED = 32
_NUMBERS = (int, float, Decimal)
_UNITS = ("currency", "percentage")
"""Named in the header alone: a table says neither which currency it means, nor whether 1 is 1% or 100%."""
_NUMERIC_COLUMNS = ("integer", "number", *_UNITS)


class _Column(Struct, frozen=True):
    position: int | None
    """None for a column of members that objects have beside the declared ones."""
    name: str | None
    """None for a column of cells that arrays have beyond the declared ones."""
    label: str
    kind: str | None
    align: str

    def read(self, row: Json) -> Json:
        if type(row) is dict:
            return row.get(self.name)
        return row[self.position] if self.position is not None and self.position < len(row) else None


def table(budget: Budget, body: Json) -> h.Node:
    return [heading(budget, body), grid(budget, body)]


def grid(budget: Budget, body: Json) -> h.Node:
    rows = rows_of("table", body)
    if rows is None:
        raise Misfit("neither “items” nor “rows” is an array")
    if not all(type(row) in (dict, list) for row in rows[:MAX_ROWS]):
        raise Misfit("a row is neither an object nor an array")
    columns = _columns(budget, body, rows[:MAX_ROWS])
    budget.account_for(body, "rows" if body.get("rows") is rows else "items")
    sort = member(member(body, "hints"), "default_sort") or member(body, "default_sort")
    rows, sorted_by, order = _sorted(rows, columns, sort)
    header = [
        h.th(scope="col", class_=column.align, aria_sort=order if column is sorted_by else None)[
            column.label, column.kind in _UNITS and h.small[f" ({column.kind})"]
        ]
        for column in columns
    ]
    shown = [
        h.tr[[h.td(class_=column.align)[_cell(budget, column.kind, column.read(row))] for column in columns]]
        for row in budget.take(rows, "row", nodes=2 * len(columns) + 1, limit=MAX_ROWS)
    ]
    total = counted(len(rows), "row")
    return h.div(".table")[
        h.div(".scroll", tabindex="0")[h.table[h.thead[h.tr[header]], h.tbody[shown]]],
        h.footer[total if len(shown) == len(rows) else f"First {len(shown):,} of {total}"]
        if rows
        else empty("No rows"),
    ]


def _columns(budget: Budget, body: Json, rows: list[Json]) -> list[_Column]:
    """The declared columns, and one more for each cell that they have no place for."""
    declared = array(body, "columns")
    names = [column if type(column) is str else string(column, "name", "key", "label") for column in declared]
    if None in names:
        raise Misfit("a column has no “name”")
    known = set(names)
    keys = dict.fromkeys(key for row in rows if type(row) is dict for key in row if key not in known)
    width = max((len(row) for row in rows if type(row) is list), default=0)
    places: list[tuple[int | None, str | None]] = list(enumerate(names))
    places += [(position, None) for position in range(len(names), width)]
    places += [(None, key) for key in keys]
    columns = []
    for index, (position, name) in enumerate(budget.take(places, "column", limit=MAX_COLUMNS)):
        column = declared[index] if index < len(declared) else None
        if type(column) is dict:
            label = first_field(budget, column, "label", "name", "key")
        else:
            budget.account_for(declared, index)
            label = str(index + 1) if name is None else budget.text(name)
        kind, align = string(column, "column_type", "type"), member(column, "align")
        plain = _Column(position, name, label, kind, "left")
        values = [value for row in rows if (value := plain.read(row)) is not None]
        is_numeric = kind in _NUMERIC_COLUMNS or (values and all(type(value) in _NUMBERS for value in values))
        if align not in ("left", "center", "right"):
            align = "right" if is_numeric else "left"
        columns.append(_Column(position, name, label, kind, align))
    return columns


def _sorted(rows: list[Json], columns: list[_Column], sort: Json) -> tuple[list[Json], _Column | None, str]:
    """The table's own default order, where all of it is shown and the column holds one kind of value."""
    descending = member(sort, "order") == "desc"
    column = next((column for column in columns if column.name and column.name == member(sort, "column")), None)
    if column is None or len(rows) > MAX_ROWS:
        return rows, None, ""
    filled = [row for row in rows if column.read(row) is not None]
    kinds = {type(column.read(row)) for row in filled}
    if not (kinds <= {str} or kinds.issubset(_NUMBERS)):
        return rows, None, ""
    blank = [row for row in rows if column.read(row) is None]
    return (
        sorted(filled, key=column.read, reverse=descending) + blank,
        column,
        "descending" if descending else "ascending",
    )


def _cell(budget: Budget, kind: str | None, value: Json) -> h.Node:
    if value is None:
        return h.span(".faint")["—"]
    if type(value) is bool:
        return h.span(class_=["badge", "good" if value else "neutral"])["Yes" if value else "No"]
    if kind == "link":
        return link(budget, value)
    text = budget.text(value)
    return h.span(".short")[text] if len(text) <= _UNWRAPPED or type(value) in _NUMBERS else text
