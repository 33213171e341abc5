"""The journal: an entry for each version of each row that has a `salt`, and a Merkle tree over a workspace's."""

from typing import Any

from sqlalchemy import BigInteger, Column, Identity, Index, Text
from sqlalchemy.dialects.postgresql import INT8RANGE
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Label, Moment, OptionalLabel, Workspace


class PendingEntriesRow(SQLModel, table=True):
    """Entries that were committed with their rows, and wait for the sealer. Writers only ever append."""

    __tablename__ = "journal_pending"

    workspace: Workspace
    number: int = Field(sa_column=Column(BigInteger, Identity(), primary_key=True))
    marks: Any = Field(sa_type=INT8RANGE)
    entries: bytes
    """A MessagePack array."""
    signer: Label
    signature: bytes


class BlockRow(SQLModel, table=True):
    """A run of the tree's leaves. Only a workspace's last block is short, and only that one is ever written again."""

    __tablename__ = "journal_blocks"
    __table_args__ = (Index("journal_blocks_by_marks", "marks", postgresql_using="gist"),)

    workspace: Workspace
    number: int = Field(primary_key=True)
    marks: Any = Field(sa_type=INT8RANGE)
    """Covers the marks with which its rows' salts begin. So a row finds its entry without an index of entries."""
    root: bytes
    entries: bytes
    """A MessagePack array, in a Zstandard frame."""


class HeadRow(SQLModel, table=True):
    __tablename__ = "journal_heads"

    workspace: Workspace
    checkpoint: Label
    """The latest, as a signed note."""
    signer: Label
    sealed_at: Moment
    frontier: bytes
    """Of the full blocks, end to end."""
    verification: OptionalLabel
    """What `toolledger verify` last found, as a signed note."""


class AdoptionRow(SQLModel, table=True):
    """One row, for as long as rows from before the journal have yet to enter it. It names the last that did."""

    __tablename__ = "journal_adoption"

    last_table: str = Field(sa_type=Text, primary_key=True)
    last_key: bytes | None
    """The values of its primary key, as MessagePack."""
