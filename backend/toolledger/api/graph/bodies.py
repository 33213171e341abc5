"""Stored bodies as JSON fields. They go into the answer as the bytes they are, so nothing is parsed or lost."""

from msgspec import Raw
from sqlalchemy import func
from sqlmodel import col, select

from toolledger.api.graph.context import Context
from toolledger.api.graph.loading import among
from toolledger.api.graph.scalars import JSON
from toolledger.store.bodies import read_bodies
from toolledger.store.tables.payloads import PayloadRow


async def body_by_digest(context: Context, digests: list[bytes]) -> dict[bytes, bytes]:
    [(size,)] = await context.rows(
        select(func.coalesce(func.sum(PayloadRow.size), 0)).where(
            PayloadRow.workspace == context.workspace, among(col(PayloadRow.digest), digests)
        )
    )
    context.budget.check_bytes(size)
    async with context.services.database.transaction() as connection:
        return await read_bodies(connection, context.workspace, digests)


async def stored_json(context: Context, digest: bytes | None) -> JSON | None:
    body = await context.load(body_by_digest, digest)
    if body is None:
        return None
    # Each mention counts, as rows and aliases can repeat one body any number of times.
    context.budget.spend_bytes(len(body))
    return JSON(Raw(body))
