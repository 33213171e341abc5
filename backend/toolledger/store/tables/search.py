"""The search index. It is derived from the ledger, and is rebuilt if its tables are emptied."""

from uuid import UUID

from sqlalchemy import Index, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Big, Label, Workspace


class SearchDocumentRow(SQLModel, table=True):
    __tablename__ = "search_documents"
    __table_args__ = (
        Index(
            "search_documents_by_word",
            text("search_vector(segment, words)"),
            postgresql_using="gin",
            postgresql_with={"gin_pending_list_limit": 2048},
        ),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """The call's id."""
    made_from: bytes
    """A hash of what `words` was made from, so that a change to the rest of the call costs no work."""
    words: Label
    segment: int


class SearchSegmentRow(SQLModel, table=True):
    """Documents that were indexed together. The index holds each word under its segment's number.

    So a search reads the newest segments alone until its page is full, and new words go to one small part of the index.
    """

    __tablename__ = "search_segments"

    workspace: Workspace
    number: int = Field(primary_key=True)
    """No other workspace has a segment of this number."""
    documents: int
    oldest: UUID
    newest: UUID


class SearchProgressRow(SQLModel, table=True):
    """The place in a workspace's change feed up to which its documents are current."""

    __tablename__ = "search_progress"

    workspace: Workspace
    change: Big
    id: UUID
