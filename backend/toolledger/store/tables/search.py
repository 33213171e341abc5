"""The search index. It is derived from the ledger."""

from uuid import UUID

from sqlalchemy import Column, Index, Table, Text, Uuid, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Label, Workspace, list_index


def _word_index(table: str) -> Index:
    words, short_list = text("search_vector(segment, words)"), {"gin_pending_list_limit": 2048}
    return Index(f"{table}_by_word", words, postgresql_using="gin", postgresql_with=short_list)


class SearchDocumentRow(SQLModel, table=True):
    __tablename__ = "search_documents"
    __table_args__ = (_word_index("search_documents"),)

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


class SearchMessageRow(SQLModel, table=True):
    """The words of a hook event's prompt or reply, or of what a gateway request and its response added."""

    __tablename__ = "search_messages"
    __table_args__ = (
        list_index("search_messages", "conversation_id"),
        _word_index("search_messages"),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    conversation_id: UUID
    words: Label
    segment: int
    """The same for a whole workspace."""


search_pending = Table(
    "search_pending",  # triggers add each hook event with a text, and each request, that is made, changed or deleted
    SQLModel.metadata,
    Column("workspace", Text, nullable=False),
    Column("id", Uuid, nullable=False),
)


class SearchBacklogRow(SQLModel, table=True):
    """The rows of the table `source` with ids below `before` are yet to be indexed by this release's rules."""

    __tablename__ = "search_backlog"

    workspace: Workspace
    source: str = Field(sa_type=Text, primary_key=True)
    before: UUID
