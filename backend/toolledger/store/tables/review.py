"""The inbox. Its evidence is calls, messages, requests and tool definitions, which it knows only by their ids."""

from uuid import UUID

from sqlalchemy import BigInteger, Index, Text, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import (
    Label,
    Moment,
    OptionalLabel,
    OptionalMoment,
    Salt,
    Small,
    Workspace,
)


class ReviewItemRow(SQLModel, table=True):
    """It lasts as long as it has an occurrence."""

    __tablename__ = "review_items"
    __table_args__ = (
        Index("review_items_ranked", "workspace", "harm", "last_at", "id"),
        Index("review_items_by_status", "workspace", "status", "harm", "last_at", "id"),
        Index("review_items_by_kind", "workspace", "kind", "status", "harm", "last_at", "id"),
        Index("review_items_by_family", "workspace", "family", "status"),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    kind: Label
    subject: OptionalLabel
    """A secret's rule, a risk's name, or the policy that objected to unjudged calls."""
    fingerprint: OptionalLabel
    family: bytes
    """A keyed hash of what its causes have in common."""
    harm: Small
    status: Label
    occurrence_count: int
    """It stops one past `review.filing.MAX_COUNTED`."""
    first_at: Moment
    last_at: Moment
    decided_at: OptionalMoment
    is_announced: bool
    """An alert event has told of it since it was last opened."""
    salt: Salt


class OccurrenceRow(SQLModel, table=True):
    __tablename__ = "review_occurrences"
    __table_args__ = (
        Index("review_occurrences_by_item", "workspace", "item_id", "at", "evidence_id"),
        Index("review_occurrences_by_cause", "workspace", "cause"),
        Index(
            "review_occurrences_by_project",
            "workspace",
            "project_key",
            "item_id",
            postgresql_where=text("project_key IS NOT NULL"),
        ),
    )

    workspace: Workspace
    evidence_id: UUID = Field(primary_key=True)
    topic: str = Field(sa_type=Text, primary_key=True)
    """Tells apart what one piece of evidence shows: a secret's fingerprint, a risk's name, or else the kind."""
    item_id: UUID
    cause: bytes
    """A keyed hash that is equal where the same thing happens again."""
    at: Moment
    project_key: UUID | None
    """The `name_key` of its evidence's project."""
    salt: Salt


class ReviewDecisionRow(SQLModel, table=True):
    __tablename__ = "review_decisions"
    __table_args__ = (Index("review_decisions_by_item", "workspace", "item_id", "id"),)

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Holds the decision's time."""
    item_id: UUID
    actor: Label
    status: Label
    note: OptionalLabel
    salt: Salt


class ReviewQueueRow(SQLModel, table=True):
    """Evidence to look at, of which the change feed does not tell."""

    __tablename__ = "review_queue"

    workspace: Workspace
    change: int = Field(sa_type=BigInteger, primary_key=True)
    id: UUID = Field(primary_key=True)


class ToolDefinitionRow(SQLModel, table=True):
    """One form in which a tool was offered to a user. Each after the first of its lineage is a change."""

    __tablename__ = "tool_definitions"
    __table_args__ = (Index("tool_definitions_by_lineage", "workspace", "lineage", "digest", unique=True),)

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Holds the time at which it was first offered."""
    user_name: Label
    client: OptionalLabel
    conversation_id: UUID | None
    server: OptionalLabel
    tool: Label
    lineage: bytes
    """A keyed hash of the user, the tool, and where it was seen, as clients and wires spell one tool differently."""
    digest: bytes
    definition: bytes | None
    """Redacted JSON. Null where it was too large."""
    offered_at: Moment
    """The last time, to within a day."""
    salt: Salt
