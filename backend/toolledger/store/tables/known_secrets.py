"""The secrets that a conversation has met, so that they are redacted where they recur. No column holds their text."""

from uuid import UUID

from sqlalchemy import Index, Text, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Big, Label, Moment, Workspace

NO_CONVERSATION = UUID(int=0)


class KnownSecretRow(SQLModel, table=True):
    """One spelling of a secret: see `scanning.spread`."""

    __tablename__ = "known_secrets"
    __table_args__ = (
        Index("known_secrets_by_change", "workspace", "user_name", "change"),
        Index("known_secrets_new", "workspace", "user_name", "conversation_id", postgresql_where=text("is_new")),
    )

    workspace: Workspace
    user_name: str = Field(sa_type=Text, primary_key=True)
    conversation_id: UUID = Field(primary_key=True)
    digest: bytes = Field(primary_key=True)
    length: int
    shape: Label
    rule: Label
    fingerprint: Label
    seen_at: Moment
    change: Big
    """It is written under its user's lock, so a user's rows commit in this order."""
    is_new: bool
    """The conversation's earlier rows may still hold the secret."""
