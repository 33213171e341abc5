"""Who reports from where, and who has stopped."""

from datetime import timedelta
from enum import StrEnum
from uuid import UUID

from sqlalchemy import Index
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Label, Moment, OptionalBig, OptionalLabel, OptionalMoment, Salt, Workspace


class DeviceState(StrEnum):
    ACTIVE = "active"
    WAITING = "waiting"
    SILENT = "silent"
    DISCONNECTED = "disconnected"
    IMPORTED = "imported"


class DeviceRow(SQLModel, table=True):
    """One user on one machine, as things stand. It is no history, so the journal leaves it out."""

    __tablename__ = "devices"
    __table_args__ = (Index("devices_by_user", "workspace", "user_name"),)

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """A hash of the user and the machine."""
    user_name: Label
    machine: OptionalLabel
    """Null for all of a user's reports that name none."""
    installation: OptionalBig
    version: OptionalLabel
    waiting: int | None
    lost: int | None
    told_at: OptionalMoment
    """When it last told the four above."""
    clients: bytes
    """JSON: a list of `followers.devices.device.Client`."""
    state: Label
    seen_at: Moment
    """The latest time in the row, imported history included."""
    reported_at: OptionalMoment
    hooks_since: OptionalMoment
    is_watched: bool
    quiet_for: timedelta
    """Working time since `reported_at` in which a server listened."""
    silence_id: UUID | None


class SilenceRow(SQLModel, table=True):
    """The evidence that a device fell silent."""

    __tablename__ = "silences"

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Holds the time at which it was noticed."""
    user_name: Label
    machine: OptionalLabel
    client: OptionalLabel
    """The last whose hooks reported."""
    reported_at: Moment
    ended_at: OptionalMoment
    salt: Salt
