"""The statements that loaders share."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

from sqlalchemy import ARRAY, ColumnElement, Select, any_, func, literal, true

from toolledger.api.graph.context import Context
from toolledger.store.call_rows import AnySelect


def among(column: Any, values: Sequence[Any]) -> ColumnElement[bool]:
    """Like `in_`, with one parameter, so that the statement is the same for any number of values."""
    condition: ColumnElement[bool] = column == any_(literal(list(values), ARRAY(column.type)))
    return condition


async def rows_by_key(
    context: Context, keys: Sequence[Any], columns: Sequence[Any], rows_of: Callable[..., AnySelect]
) -> dict[Any, list[Any]]:
    """Run a select once for each key, in one statement, so that each key has its own order and limit.

    A key has one part for each of `columns`, which give the parts' types; with several, it is a tuple.
    `rows_of` takes the parts as SQL expressions.
    """
    parts = list(zip(*keys, strict=True)) if len(columns) > 1 else [keys]
    arrays = (literal(list(values), ARRAY(column.type)) for values, column in zip(parts, columns, strict=True))
    names = [f"part_{number}" for number in range(len(columns))]
    wanted = func.unnest(*arrays).table_valued(*names, with_ordinality="key_number").render_derived("wanted")
    found = rows_of(*(wanted.c[name] for name in names)).lateral("found")
    grouped = defaultdict(list)
    for row in await context.rows(Select(found, wanted.c.key_number).select_from(wanted.join(found, true()))):
        grouped[keys[row.key_number - 1]].append(row)
    return grouped
