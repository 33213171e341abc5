"""The workspace's latest rescan."""

from datetime import datetime

import strawberry
from sqlalchemy import select
from sqlalchemy.orm import class_mapper

from toolledger.api.graph.context import Info
from toolledger.api.graph.scalars import BigInt
from toolledger.common.ids import time_of
from toolledger.store.tables.rescans import RescanRow


@strawberry.type(description="The server's scan of what was stored before the scanner's rules last changed.")
class Rescan:
    started_at: datetime = strawberry.field(description="When the rules changed.")
    finished_at: datetime | None = strawberry.field(description="Null while it goes on.")
    reached: datetime | None = strawberry.field(
        description="It runs newest first, and has come back to this time. Null before its first step."
    )
    total_rows: BigInt | None = strawberry.field(description="Calls, hook events and requests; null until counted.")
    scanned_rows: BigInt = strawberry.field(description="How many of them are done.")
    redacted_rows: BigInt = strawberry.field(description="How many of those held a secret that was missed before.")
    unscanned_bodies: BigInt = strawberry.field(
        description="Bodies that could not be read or scanned, and are left as they were. The server's log names them."
    )


@strawberry.type
class RescanQueries:
    @strawberry.field(description="The latest rescan; null if the workspace has needed none.")
    async def rescan(self, info: Info) -> Rescan | None:
        columns = class_mapper(RescanRow).columns
        for row in await info.context.rows(select(*columns).where(columns.workspace == info.context.workspace)):
            return Rescan(
                started_at=row.started_at,
                finished_at=row.finished_at,
                reached=time_of(row.reached) if row.done else None,
                total_rows=row.total and max(row.total, row.done),
                scanned_rows=row.done,
                redacted_rows=row.changed,
                unscanned_bodies=row.failed,
            )
        return None
