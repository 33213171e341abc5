"""What is searched: calls, and the messages of conversations."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import NamedTuple
from uuid import UUID

from toolledger.record.followers.search.calls import call_documents
from toolledger.record.followers.search.messages import message_documents
from toolledger.record.followers.search.words import Document
from toolledger.store.database import Connection

FOLLOWER = "search"
ROWS_AT_ONCE = 100


class Source(NamedTuple):
    name: str
    read: Callable[[Connection, str, Sequence[UUID]], Awaitable[Iterator[Document]]]
    """Leaves out rows that are gone. The documents are made as they are taken, so take them in a thread."""

    async def documents(
        self, connection: Connection, workspace: str, ids: Sequence[UUID]
    ) -> AsyncIterator[Iterator[Document]]:
        """In groups whose bodies fit in memory together."""
        for start in range(0, len(ids), ROWS_AT_ONCE):
            yield await self.read(connection, workspace, ids[start : start + ROWS_AT_ONCE])


CALLS = Source("calls", call_documents)
MESSAGES = Source("messages", message_documents)
SOURCES = {source.name: source for source in (CALLS, MESSAGES)}
