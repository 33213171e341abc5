"""Bodies, stored once a workspace by digest: results, inputs, prompts and gateway messages."""

from sqlalchemy import Index, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Big, OptionalMoment, Workspace


class PayloadRow(SQLModel, table=True):
    __tablename__ = "artifact_payloads"
    __table_args__ = (Index("artifact_payloads_pinned", "pinned_at", postgresql_where=text("pinned_at IS NOT NULL")),)

    workspace: Workspace
    digest: bytes = Field(primary_key=True)
    size: Big
    ref_count: Big
    pins: int
    """Reports that have stored this large body ahead of the rows that will refer to it."""
    pinned_at: OptionalMoment
    body: bytes | None
    """JSON, as `store.packing` leaves it. Null for a large body, which is in chunks."""


class PayloadChunkRow(SQLModel, table=True):
    __tablename__ = "artifact_payload_chunks"

    workspace: Workspace
    digest: bytes = Field(primary_key=True)
    number: int = Field(primary_key=True)
    checksum: bytes
    data: bytes
