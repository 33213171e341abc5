"""Results that reached history before anything else was known of their calls."""

from uuid import UUID

from sqlalchemy import Text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Workspace, list_index


class EarlyResultRow(SQLModel, table=True):
    """History makes no call, so it waits here for one, scanned. No reader sees it, and it goes with its request."""

    __tablename__ = "early_results"
    __table_args__ = tuple(list_index("early_results", name) for name in ("id_key", "match", "request_id"))

    workspace: Workspace
    user_name: str = Field(sa_type=Text, primary_key=True)
    delivery: bytes = Field(primary_key=True)
    id: UUID
    id_key: bytes | None
    match: bytes
    request_id: UUID | None
    sighting: bytes
    """The sighting and its findings, as MessagePack."""
    body: bytes | None
