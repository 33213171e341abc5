"""What the MCP tap needs from one request to the next. Nothing here is a sender's text, or names a user."""

from sqlalchemy import Index, Text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Label, Moment, OptionalLabel, Workspace


class OpenCallRow(SQLModel, table=True):
    """One handle by which a later message finds a call. With a `pause`, the row is the call's wait."""

    __tablename__ = "open_mcp_calls"
    __table_args__ = (
        Index("open_mcp_calls_due", "due_at"),
        Index("open_mcp_calls_by_execution", "workspace", "execution_id"),
    )

    workspace: Workspace
    handle: bytes = Field(primary_key=True)
    execution_id: str = Field(sa_type=Text, primary_key=True)
    """That of the call's start, which the tap minted."""
    pause: OptionalLabel
    since: Moment
    due_at: Moment
    """When the row goes, and a call that still waits is given up."""


class McpSessionRow(SQLModel, table=True):
    __tablename__ = "mcp_sessions"
    __table_args__ = (Index("mcp_sessions_due", "due_at"),)

    workspace: Workspace
    scope: bytes = Field(primary_key=True)
    """A keyed hash of the user, the server and the session's id."""
    client: Label
    due_at: Moment
