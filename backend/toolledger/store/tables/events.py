"""What clients' hooks reported, and their transcripts' messages, in order."""

from uuid import UUID

from sqlalchemy import Index, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Label, OptionalLabel, Salt, Workspace, list_index

_EVENTS = "plugin_usage_events"


class EventRow(SQLModel, table=True):
    __tablename__ = _EVENTS
    __table_args__ = (
        list_index(_EVENTS, "conversation_id"),
        Index(f"{_EVENTS}_skills", "workspace", "conversation_id", "id", postgresql_where=text("skill IS NOT NULL")),
        Index(f"{_EVENTS}_notices", "workspace", "conversation_id", "id", postgresql_where=text("kind = 'notice'")),
        Index(f"{_EVENTS}_by_delivery", "workspace", "delivery_key", postgresql_where=text("delivery_key IS NOT NULL")),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Holds the event's time. The sighting that the event carried has the same id."""
    user_name: Label
    client: Label
    vantage: Label
    name: Label
    kind: Label
    session_id: OptionalLabel
    conversation_id: UUID | None
    agent_id: OptionalLabel
    tool_use_id: OptionalLabel
    call_id: UUID | None
    """The call, and so the execution, that its sighting belongs to."""
    skill: OptionalLabel
    text_digest: bytes | None
    """The whole prompt, notice or reply: a body that is one JSON string."""
    text_excerpt: OptionalLabel
    """A prompt's is the start of what was typed."""
    delivery_key: bytes | None
    """Shows a repeat for what it is. Null where the event carried a sighting, which has its own."""
    salt: Salt
