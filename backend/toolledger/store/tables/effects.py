"""Where sessions began, and what finds calls by their effects. The effects themselves are columns of the call."""

from enum import IntFlag
from uuid import UUID

from sqlalchemy import BigInteger, Index, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import Big, Label, Moment, OptionalBig, OptionalLabel, Salt, Workspace, list_index


class Flag(IntFlag):
    """The bits of `tool_calls.effect_flags`. They outlive the input, so counts do not change when it expires."""

    ATTEMPT = 1  # it failed or was stopped, or nothing shows that it ran
    FILE_CHANGE = 2  # never for an attempt
    COMMAND = 4
    HOST = 8
    PACKAGE = 16
    DELETION = 32
    SENDS_DATA = 64


# Conditions on a call, as SQL. A query must spell them as their partial indexes do.
def has_flag(flag: Flag) -> str:
    return f"(effect_flags & {flag.value}) <> 0"


RISKY = "risks IS NOT NULL"
MAY_HAVE_MET_SECRET = f"(secret_count > 0 OR ('credential-file' = ANY(risks) AND NOT {has_flag(Flag.ATTEMPT)}))"
SECRET_MET_BEFORE = f"""(SELECT met.id FROM tool_calls AS met
    WHERE met.workspace = tool_calls.workspace AND met.id <= tool_calls.id AND {MAY_HAVE_MET_SECRET}
      AND met.conversation_id = tool_calls.conversation_id
      AND (('credential-file' = ANY(risks) AND NOT {has_flag(Flag.ATTEMPT)}) OR (met.id < tool_calls.id AND EXISTS (
          SELECT FROM findings WHERE (workspace, call_id) = (met.workspace, met.id)
            AND fingerprint IS NOT NULL AND severity <> 'low' OFFSET 0)))
    ORDER BY met.id DESC LIMIT 1)"""
"""The latest call of its conversation that met a secret or read a credential file.

A secret in the sending call alone does not count: that is how an API is called.
"""
SENT_AFTER_SECRET = f"({has_flag(Flag.SENDS_DATA)} AND {SECRET_MET_BEFORE} IS NOT NULL)"


class SessionPlaceRow(SQLModel, table=True):
    """The earliest place that was reported for a conversation. The rollup deletes it with the conversation."""

    __tablename__ = "session_places"
    __table_args__ = (
        list_index("session_places", "project", unbounded=True),
        Index("session_places_unsettled", "workspace", "id", postgresql_where=text("is_unsettled")),
        {"info": {"id_is_hash": True}},
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """The conversation's."""
    user_name: Label
    at: Moment
    project: OptionalLabel
    cwd: OptionalLabel
    branch: OptionalLabel
    machine: OptionalLabel
    root: OptionalLabel
    remote: OptionalLabel
    is_unsettled: bool
    """It changed under more calls than one transaction takes, and the rest have yet to follow."""
    salt: Salt


class EffectKeyRow(SQLModel, table=True):
    """Leads from a target, a changed file, a risk or a rare flag to its calls, in order of time."""

    __tablename__ = "effect_keys"

    key: int = Field(sa_type=BigInteger, primary_key=True)
    """A hash that covers the workspace. Readers check the call itself, so a collision does no harm."""
    id: UUID = Field(primary_key=True)


class TargetChangeRow(SQLModel, table=True):
    """Tells the rollup of targets what one transaction added and removed. Writers only ever append."""

    __tablename__ = "target_changes"

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    changes: bytes


IS_FILE = "kind = 'file'"
IS_NAMED = "kind IN ('host', 'package', 'program')"


class TargetRow(SQLModel, table=True):
    """A project, or a changed file, folder, host, package or program of one, with its calls of all time."""

    __tablename__ = "effect_targets"
    __table_args__ = (
        Index("effect_targets_by_last", "scope", "last_id", "key"),
        *(
            Index(f"effect_targets_by_{name}", "scope", column, "key", postgresql_where=text(IS_NAMED))
            for name, column in (("first", "first_id"), ("calls", "calls"))
        ),
        Index("effect_targets_files", "workspace", "last_id", "key", postgresql_where=text(IS_FILE)),
        Index("effect_targets_files_by_tree", "tree", "last_id", "key", postgresql_where=text(IS_FILE)),
    )

    key: int = Field(sa_type=BigInteger, primary_key=True, sa_column_kwargs={"autoincrement": False})
    scope: Big
    """The list that it is in: its folder, or its kind within its project."""
    tree: OptionalBig
    """For a file: its project's top folder."""
    calls: Big
    files: OptionalBig
    """For a folder: the files beneath it."""
    first_id: UUID
    last_id: UUID
    workspace: Label
    project: Label
    """Empty for the whole workspace, and for the files of calls that have no project."""
    kind: Label
    name: Label


class DerivationRow(SQLModel, table=True):
    """How far, from the newest call back, a workspace's effects are those of an edition of the rules."""

    __tablename__ = "effect_derivations"

    workspace: Workspace
    edition: Label
    reached: UUID | None
    """Null once all are."""
