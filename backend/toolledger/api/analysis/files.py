"""The distinct files that were written under skills."""

from datetime import datetime
from typing import Any

import strawberry
from sqlalchemy import ARRAY, BigInteger, ColumnElement, Select, Uuid, distinct, func, select
from sqlalchemy.dialects.postgresql import aggregate_order_by

from toolledger.api.graph.fields import column, derived, row_id
from toolledger.api.graph.scalars import BigInt
from toolledger.common.ids import time_of
from toolledger.store.tables.rollups import written_files

_files = written_files.c
FILES_WRITTEN = func.count(distinct(_files.key))


@strawberry.type(description="A file that a builtin tool wrote or edited, in a run that did not fail.")
class WrittenFile:
    row: strawberry.Private[Any]

    path: str | None = column("As the call named it; null once the call's input is no longer kept.")
    user: str = column("Whose token recorded it.", "user_name")
    writes: BigInt = column("The calls that wrote it.")

    id = row_id("The same for one user's absolute path, or for one conversation's relative path.")

    @derived("The latest call that wrote it.")
    def last_call_id(self) -> strawberry.ID:
        return strawberry.ID(str(self.row.last_call_id))

    @derived("The time of that call.")
    def last_written_at(self) -> datetime:
        return time_of(self.row.last_call_id)


def select_files(*conditions: ColumnElement[bool]) -> Select[Any]:
    """Selects the rows that `WrittenFile` is made of, each with a `last_written` to sort by."""
    files = select(
        *(_files.key.label("id"), _files.user_name, func.max(_files.path).label("path"), func.count().label("writes")),
        func.array_agg(aggregate_order_by(_files.id, _files.id.desc()), type_=ARRAY(Uuid))[1].label("last_call_id"),
        func.max(func.milliseconds_of(_files.id), type_=BigInteger).label("last_written"),
    )
    return Select(files.where(*conditions).group_by(_files.key, _files.user_name).subquery("files"))
