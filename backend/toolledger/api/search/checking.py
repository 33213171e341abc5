"""Checks rows against a search by making their documents on the spot.

That is for rows which the index lacks, and for phrases, as the index does not know where in a document a word stands.
"""

import asyncio
from collections.abc import Iterable, Sequence
from uuid import UUID

from toolledger.api.graph.budget import STATEMENT_COST
from toolledger.api.graph.context import Context
from toolledger.record.followers.search.sources import Source
from toolledger.record.followers.search.words import Document, Search


async def matching(context: Context, search: Search, source: Source, ids: Sequence[UUID]) -> set[UUID]:
    def check(documents: Iterable[Document]) -> list[UUID]:
        return [document.id for document in documents if search.matches(document.words)]

    found: set[UUID] = set()
    if not ids:
        return found
    context.budget.spend(STATEMENT_COST)
    try:
        async with asyncio.timeout_at(context.budget.deadline), context.services.database.transaction() as connection:
            async for documents in source.documents(connection, context.workspace, ids):
                found.update(await asyncio.to_thread(check, documents))
    except TimeoutError:
        context.budget.run_out_of_time()
    return found
