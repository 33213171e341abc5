"""The change feed's own state, its followers' places, and the spans that are due."""

from uuid import UUID

from sqlalchemy import Index, Text, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Big, Label, OptionalMoment, Workspace


class ChangeFeedRow(SQLModel, table=True):
    """One row. Transaction ids start again in another PostgreSQL, so `store.migrate` renews it after a restore."""

    __tablename__ = "change_feed"

    lineage: UUID = Field(primary_key=True)
    """Part of every cursor, as one from before a restore may stand for changes that the backup lacks."""
    base: Big
    """Added to a transaction's id, so that new changes sort after restored ones."""
    home: Label
    """What `store_home()` gave when the row was last renewed."""


class FollowerPlaceRow(SQLModel, table=True):
    """The place in a workspace's change feed up to which a follower has done its work."""

    __tablename__ = "follower_places"

    follower: str = Field(sa_type=Text, primary_key=True)
    workspace: Workspace
    change: Big
    id: UUID


class CallSpanRow(SQLModel, table=True):
    __tablename__ = "call_spans"
    __table_args__ = (Index("call_spans_due", "due_at", postgresql_where=text("due_at IS NOT NULL")),)

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """The call's id."""
    due_at: OptionalMoment
    """Null once the span is sent."""
