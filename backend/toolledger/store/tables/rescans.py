"""Which rules the store is held to, and how far each workspace has been rescanned by them."""

from uuid import UUID

from sqlalchemy import Text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Big, Moment, OptionalBig, OptionalMoment, Workspace


class ScanEditionRow(SQLModel, table=True):
    """One row."""

    __tablename__ = "scan_edition"

    edition: str = Field(sa_type=Text, primary_key=True)


class RescanRow(SQLModel, table=True):
    """For each workspace that had rows when the edition last changed."""

    __tablename__ = "rescans"

    workspace: Workspace
    started_at: Moment
    finished_at: OptionalMoment
    reached: UUID
    """Calls, hook events and requests from this id on are done."""
    total: OptionalBig
    done: Big
    changed: Big
    failed: Big
    """Bodies that could not be read or scanned."""
