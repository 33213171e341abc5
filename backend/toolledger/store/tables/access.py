"""The installation's keys, the credentials that it issues, and the audit trail."""

from uuid import UUID

from sqlalchemy import Index, Text, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Label, Moment, OptionalLabel, OptionalMoment, Salt, Workspace


class KeyRow(SQLModel, table=True):
    """Kept here so that nodes hold no state. Keys belong to the installation, not to a workspace."""

    __tablename__ = "installation_keys"

    name: str = Field(sa_type=Text, primary_key=True)
    secret: bytes
    created_at: Moment


class TokenRow(SQLModel, table=True):
    """What is known about a credential. The credential itself is never stored."""

    __tablename__ = "tokens"
    __table_args__ = (
        Index("tokens_revoked", "revoked_at", postgresql_where=text("revoked_at IS NOT NULL")),
        Index("tokens_renewed", "renewed_at", postgresql_where=text("renewed_at IS NOT NULL")),
        Index("tokens_by_link", "link_digest", postgresql_where=text("link_digest IS NOT NULL")),
        Index("tokens_by_form", "workspace", "form_key", unique=True, postgresql_where=text("form_key IS NOT NULL")),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Holds the time of issue."""
    kind: Label
    user_name: Label
    role: Label
    issued_by: Label
    signing_key: Label
    link_digest: bytes | None
    expires_at: Moment
    revoked_at: OptionalMoment
    label: OptionalLabel
    last_used_at: OptionalMoment
    sign_in_days: int | None
    """For an invitation: how long the sign-in that it gives lasts."""
    form_key: UUID | None
    """The form that asked for it, which makes one token however often it is sent."""
    renewal_days: int | None
    """For a token that renews itself: how far ahead a use moves its end."""
    renewed_at: OptionalMoment


class DeviceCodeRow(SQLModel, table=True):
    """A terminal that waits for a token. It has no workspace until someone approves it."""

    __tablename__ = "device_codes"

    user_code: str = Field(sa_type=Text, primary_key=True)
    digest: bytes = Field(unique=True)
    machine: Label
    address: Label
    expires_at: Moment
    approved: bool | None
    decided_by: UUID | None
    """A sign-in's id."""


class AuditEventRow(SQLModel, table=True):
    __tablename__ = "audit_events"

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Holds the event's time."""
    actor: Label
    action: Label
    detail: Label
    salt: Salt
