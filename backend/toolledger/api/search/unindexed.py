"""Searches the calls that the index does not have yet, by making their documents on the spot."""

from collections.abc import Sequence

from toolledger.api.graph.budget import STATEMENT_COST
from toolledger.api.graph.context import Context
from toolledger.record.followers.search.documents import documents_of, in_groups
from toolledger.record.followers.search.words import Search
from toolledger.store.tables.calls import CallRow


async def keep_matching(context: Context, search: Search, rows: Sequence[CallRow], enough: int) -> list[CallRow]:
    """The rows that match. It stops soon after it has found `enough`."""
    found: list[CallRow] = []
    for some in in_groups(rows):
        context.budget.spend(STATEMENT_COST)
        async with context.services.database.transaction() as connection:
            documents = await documents_of(connection, context.workspace, some)
        found += (row for row, document in zip(some, documents, strict=True) if search.matches(document))
        if len(found) >= enough:
            break
    return found
