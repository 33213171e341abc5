"""Pieces that the rollup's statements share. In each statement, $1 is the workspace."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from sqlalchemy.dialects.postgresql.asyncpg import dialect

from toolledger.store.tables.rollups import COUNTS

NO_ID = f"'{UUID(int=0)}'::uuid"
LAST_SLICE = 2**48 // 60_000
"""A slice is a minute, counted from 1970."""
PERIOD_MINUTES = (1, 15, 60, 360, 1440, 11520)
"""Each divides the next. A day in any time zone is made of a dozen periods or so."""

BY_INDEX = """SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
    SET LOCAL enable_incremental_sort = off; SET LOCAL plan_cache_mode = force_generic_plan;
    SET LOCAL work_mem = '32MB'"""
"""The settings that these statements are written for. Their plans then do not depend on statistics."""


def rendered(expression: Any) -> str:
    return str(expression.compile(dialect=dialect()))  # type: ignore[no-untyped-call]


def each(template: str, names: Iterable[str] = COUNTS) -> str:
    """The template for each count, with commas between."""
    return ", ".join(template.replace("{}", name) for name in names)


def summed(names: Iterable[str] = COUNTS) -> str:
    return each("NULLIF(sum({}), 0)::bigint AS {}", names)


def added(names: Iterable[str] = COUNTS) -> str:
    """The assignments of an upsert whose table is called `stored`."""
    return each("{} = NULLIF(COALESCE(stored.{}, 0) + COALESCE(excluded.{}, 0), 0)", names)


# Given a plain equality and an order by id, the planner may walk the whole workspace by its primary key, and on a table
# without statistics it does. These two ask for an order that only the right index has, as sorting is turned off.


def probe(table: str, conversation_id: str, where: str = "true", *, newest: bool = False, rows: int = 1) -> str:
    """A conversation's oldest or newest rows that meet a condition, under the table's own name."""
    order = "DESC" if newest else "ASC"
    return f"""(SELECT * FROM {table} WHERE workspace = $1 AND {where}
                AND {table}.conversation_id BETWEEN {conversation_id} AND {conversation_id}
                ORDER BY {table}.conversation_id {order}, id {order} LIMIT {rows}) AS {table}"""


def in_window(table: str, key: str = "conversation_id", where: str = "true") -> str:
    """The rows that share `key` with a row of `windows` and fall in its time, under the table's own name."""
    return f"""(SELECT ctid, * FROM {table} WHERE workspace = $1 AND {where}
                AND {key} = ANY(ARRAY[windows.{key}]) AND {key} IS NOT NULL AND id >= low_id AND id < high_id
                ORDER BY {key}, id OFFSET 0) AS {table}"""


def project_of(conversation_id: str) -> str:
    """A conversation's project, for which its requests and events count. A call has its own."""
    return f"(SELECT project FROM session_places WHERE (workspace, id) = ($1, {conversation_id}))"
