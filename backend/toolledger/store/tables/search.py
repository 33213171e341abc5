"""The search index. It is derived from the ledger, and `record.followers.search` explains it."""

from uuid import UUID

from sqlalchemy import ARRAY, Column, Index, Integer, Table, Text, Uuid, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Label, Moment, Workspace


class SearchSegmentRow(SQLModel, table=True):
    """Documents that are indexed together. Only `dead` ever changes."""

    __tablename__ = "search_segments"
    __table_args__ = (Index("search_segments_with_dead", "written_at", postgresql_where=text("dead <> '{}'")),)

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    source: Label
    """`calls` or `messages`."""
    documents: int
    weight: int
    oldest: UUID
    newest: UUID
    written_at: Moment
    dead: list[int] = Field(sa_column=Column(ARRAY(Integer), nullable=False))
    """The numbers of the documents that have since been replaced or removed."""
    ids: bytes
    """The documents' ids in order, packed. A document's number is its place here."""
    conversations: bytes
    """Likewise, each message's conversation."""


class SearchBlockRow(SQLModel, table=True):
    """The postings of a segment's words, from after those of the block before up to `last_word`."""

    __tablename__ = "search_blocks"

    workspace: Workspace
    segment: UUID = Field(primary_key=True)
    last_word: bytes = Field(primary_key=True)
    data: bytes


def _queue(name: str) -> Table:
    columns = (("workspace", Text), ("id", Uuid), ("source", Text))
    return Table(name, SQLModel.metadata, *(Column(column, kind, nullable=False) for column, kind in columns))


search_pending = _queue("search_pending")
"""Triggers add each hook event with a text, and each request, that is made, changed or deleted."""
search_forgotten = _queue("search_forgotten")
"""Rows whose text was erased or redacted. They go before all others."""
