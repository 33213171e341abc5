"""What there is to tell, and the outbox. No column holds a user's text: an alert reads that from its evidence."""

from enum import StrEnum
from uuid import UUID

from sqlalchemy import ARRAY, Index, Text, Uuid, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Big, Label, OptionalLabel, OptionalMoment, Salt, Small, Workspace


class EventType(StrEnum):
    OPENED = "item.opened"
    REOPENED = "item.reopened"
    EXTENDED = "item.extended"
    DENIED = "call.denied"


class DeliveryType(StrEnum):
    EVENT = "event"
    DIGEST = "digest"
    TEST = "test"


class DeliveryState(StrEnum):
    PENDING = "pending"
    SENT = "sent"
    FAILED = "failed"
    DROPPED = "dropped"


class AlertEventRow(SQLModel, table=True):
    __tablename__ = "alert_events"
    __table_args__ = (
        Index("alert_events_feed", "workspace", "change", "id"),
        Index("alert_events_by_evidence", "workspace", "evidence_id"),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Holds the time at which it was raised."""
    change: Big
    """Its transaction. One follower at a time writes a workspace's events, so they commit in this order."""
    type: Label
    kind: Label
    subject: OptionalLabel
    harm: Small
    item_id: UUID | None
    evidence_id: UUID
    salt: Salt


class OutboxRow(SQLModel, table=True):
    """An event that a destination wants, until it is put in a delivery."""

    __tablename__ = "alert_outbox"

    workspace: Workspace
    destination: str = Field(sa_type=Text, primary_key=True)
    event_id: UUID = Field(primary_key=True)


class DeliveryRow(SQLModel, table=True):
    __tablename__ = "alert_deliveries"
    __table_args__ = (
        Index("alert_deliveries_by_destination", "workspace", "destination", "id"),
        Index("alert_deliveries_due", "destination", "due_at", postgresql_where=text("due_at IS NOT NULL")),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Sent as `webhook-id` with every attempt. It holds the time at which the delivery was made up."""
    destination: Label
    type: Label
    event_ids: list[UUID] = Field(sa_type=ARRAY(Uuid))
    """Those that it lists, worst first."""
    event_count: int
    state: Label
    attempts: int
    attempted_at: OptionalMoment
    due_at: OptionalMoment
    """Set while it is pending."""
    answer: OptionalLabel
    """How the last attempt ended, in our words: a receiver's own may quote its address."""
    salt: Salt
