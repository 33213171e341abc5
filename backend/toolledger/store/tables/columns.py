"""Column types and index shapes that the tables share."""

from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    DateTime,
    Index,
    SmallInteger,
    Text,
    TextClause,
    func,
    literal_column,
    text,
)
from sqlmodel import Field

from toolledger.common.jsondoc import printable

Workspace = Annotated[str, Field(sa_type=Text, primary_key=True)]
Label = Annotated[str, Field(sa_type=Text)]
OptionalLabel = Annotated[str | None, Field(sa_type=Text)]
Small = Annotated[int, Field(sa_type=SmallInteger)]
Big = Annotated[int, Field(sa_type=BigInteger)]
OptionalBig = Annotated[int | None, Field(sa_type=BigInteger)]
Moment = Annotated[datetime, Field(sa_type=DateTime(timezone=True))]
OptionalMoment = Annotated[datetime | None, Field(sa_type=DateTime(timezone=True))]
Salt = Annotated[bytes, Field(sa_column_kwargs={"server_default": text("new_salt()")})]
"""A column `salt` of this type puts its table in the journal: see `store.journal`."""

INDEXED_CHARACTERS = 200
"""A B-tree entry holds about 2,700 bytes, and a client's ids can be longer."""


def indexed_part(column: str) -> TextClause:
    return text(f'"left"({column}, {INDEXED_CHARACTERS})')


def list_index(
    table: str, column: str, *also: str, unbounded: bool = False, where: str | None = None, name: str | None = None
) -> Index:
    """Serves a newest-first list that is filtered on `column`.

    Filters on the columns in `also` are then checked in the index, without a read of each row that fails them.
    It is always partial, which hides it from look-ups by id: on a young table the planner would pick it for those.
    """
    key = indexed_part(column) if unbounded else column
    predicate = text(where or f"{column} IS NOT NULL")
    return Index(f"{table}_{name or f'by_{column}'}", "workspace", key, "id", *also, postgresql_where=predicate)


def subset_index(table: str, name: str, where: str) -> Index:
    """Serves a newest-first list of the few rows for which `where` holds."""
    return Index(f"{table}_{name}", "workspace", "id", postgresql_where=text(where))


def same_text(column: Any, value: str) -> ColumnElement[bool]:
    """Equality in the form that an `unbounded` list index serves."""
    value = printable(value)
    prefix = func.left(column, literal_column(str(INDEXED_CHARACTERS))) == value[:INDEXED_CHARACTERS]
    return prefix if len(value) < INDEXED_CHARACTERS else prefix & (column == value)


def select_workspaces(table: str) -> str:
    """SQL for the workspaces that have rows. It hops along the primary key, one probe a workspace."""
    return f"""WITH RECURSIVE found AS (
                   SELECT min(workspace) AS workspace FROM {table}
                   UNION ALL SELECT (SELECT min(workspace) FROM {table} WHERE workspace > found.workspace)
                   FROM found WHERE workspace IS NOT NULL)
               SELECT workspace FROM found WHERE workspace IS NOT NULL"""
