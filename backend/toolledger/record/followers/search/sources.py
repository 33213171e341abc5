"""What is searched: calls, and the messages of conversations."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

from toolledger.record.followers.search import calls, messages
from toolledger.record.followers.search.words import Documents
from toolledger.store.database import Connection

FOLLOWER = "search"

_ROWS_AT_ONCE = 100


class Source(NamedTuple):
    name: str
    read_rows: Callable[[Connection, str, Sequence[UUID]], Awaitable[Sequence[Any]]]
    """Leaves out those that are gone."""
    read_bodies: Callable[[Connection, str, Sequence[Any]], Awaitable[Documents]]

    async def documents(self, connection: Connection, workspace: str, ids: Sequence[UUID]) -> AsyncIterator[Documents]:
        """In groups whose bodies fit in memory together."""
        rows = await self.read_rows(connection, workspace, ids)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            yield await self.read_bodies(connection, workspace, rows[start : start + _ROWS_AT_ONCE])


CALLS = Source("calls", calls.rows_of, calls.documents_of)
MESSAGES = Source("messages", messages.rows_of, messages.documents_of)
SOURCES = {source.name: source for source in (CALLS, MESSAGES)}
