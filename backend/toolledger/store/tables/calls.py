"""The ledger: one row a tool call, and the keys that find it."""

from uuid import UUID

from sqlalchemy import ARRAY, Index, SmallInteger, Text, text
from sqlmodel import Field, SQLModel

from toolledger.store.tables.columns import (
    Big,
    Label,
    OptionalBig,
    OptionalLabel,
    OptionalMoment,
    Salt,
    Small,
    Workspace,
    indexed_part,
    list_index,
    subset_index,
)
from toolledger.store.tables.effects import MAY_HAVE_MET_SECRET

_CALLS = "tool_calls"

# Conditions on a row, as SQL. A query must spell them as their partial indexes do. None of them is ever null.
_NO_RUN = "state = 'intended'"
_WAS_STARTED = "(slots & 26) <> 0"  # a hook's start, or a server's: the bits of `ledger.joined_call`
_WAS_STOPPED = f"(refusal IS NOT NULL OR verdict IS NOT DISTINCT FROM 'deny' OR (incomplete AND NOT {_WAS_STARTED}))"
RAN = {
    "yes": f"(state IN ('executed', 'unattested') OR (ran_inside AND NOT {_WAS_STOPPED}))",
    "no": f"({_NO_RUN} AND {_WAS_STOPPED})",
    "unknown": f"({_NO_RUN} AND NOT {_WAS_STOPPED} AND NOT ran_inside)",
}
RUN_EVIDENCE = f"""CASE WHEN state <> 'intended' THEN 'run' WHEN verdict = 'deny' THEN 'policy'
    WHEN refusal IS NOT NULL THEN refusal WHEN {_WAS_STOPPED} THEN 'incomplete'
    WHEN source = 'gateway' THEN 'provider' WHEN ran_inside THEN 'inner_calls'
    WHEN artifact_sighting_id IS NOT NULL THEN 'result' WHEN {_WAS_STARTED} THEN 'started' ELSE 'asked' END"""
IS_OVERFLOW = "(retained AND right(execution_id, 6) IS NOT DISTINCT FROM '_whole')"
"""The row holds the whole of another call's result, and is no run of its own."""
UNJUDGED = f"""((decision_id IS NULL OR judged_late) AND NOT {IS_OVERFLOW}
    AND (state <> 'intended' OR ((ran_inside OR artifact_sighting_id IS NOT NULL) AND NOT {_WAS_STOPPED})))"""
UNGUARDED = f"({UNJUDGED} AND NOT ran_inside AND (slots & 31) <> 0)"
"""Unjudged, though a policy could have been asked: no import, telemetry, provider's tool or script with inner calls."""


class CallRow(SQLModel, table=True):
    """A call's intent, decision, execution and artifact share its row, so it cannot have two of any.

    `sightings` is the record; `ledger.projection` derives the other columns from it.
    """

    __tablename__ = _CALLS
    __table_args__ = (
        *(list_index(_CALLS, name, "user_name", unbounded=True) for name in ("tool", "server", "skill")),
        *(list_index(_CALLS, name, unbounded=True) for name in ("agent_id", "spawned_agent_id")),
        # Without the id, a session's entries are equal, and PostgreSQL stores them as one. A page sorts one stretch.
        Index(
            "tool_calls_by_session_id",
            *("workspace", indexed_part("session_id"), text("stretch_of(id)")),
            postgresql_where=text("session_id IS NOT NULL"),
        ),
        *(list_index(_CALLS, name) for name in ("user_name", "client", "state", "conversation_id", "parent_id")),
        *(list_index(_CALLS, name) for name in ("request_id", "artifact_source", "artifact_digest", "change")),
        list_index(_CALLS, "artifact_kind"),
        list_index(_CALLS, "project", unbounded=True),
        list_index(_CALLS, "conversation_id", where=MAY_HAVE_MET_SECRET, name="met_secrets"),
        list_index(_CALLS, "artifact_type", where="artifact_type <> 'tool_result'"),
        list_index(_CALLS, "verdict", where="verdict <> 'allow'"),
        subset_index(_CALLS, "structured", "is_structured"),
        subset_index(_CALLS, "structured_failed", "is_structured AND failed"),
        # The Artifacts page lists structured results, and many a filter leaves none of those.
        *(
            list_index(_CALLS, name, unbounded=name == "tool", where="is_structured", name=f"structured_by_{name}")
            for name in ("tool", "user_name", "client", "artifact_source", "artifact_kind")
        ),
        subset_index(_CALLS, "failed", "failed"),
        subset_index(_CALLS, "ran_inside", "ran_inside"),  # with the index on state, for where few calls ran
        subset_index(_CALLS, "not_run", RAN["no"]),
        subset_index(_CALLS, "run_unknown", RAN["unknown"]),
        subset_index(_CALLS, "unjudged", UNJUDGED),
        subset_index(_CALLS, "unguarded", UNGUARDED),
        subset_index(_CALLS, "inferred", "correlation = 'inferred'"),
        subset_index(_CALLS, "with_secrets", "secret_count > 0"),
        subset_index(_CALLS, "retained", "retained AND body_missing IS NULL"),
        Index("tool_calls_by_match", "workspace", "match", "slots", "id", postgresql_where=text("match IS NOT NULL")),
        Index(
            "tool_calls_scripts",
            "workspace",
            "user_name",
            "script_until",
            postgresql_where=text("script_until IS NOT NULL"),
        ),
    )

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    """Also the artifact's id. It holds the time of the sighting that made the row, and never changes."""
    user_name: Label
    state: Label
    tool: Label
    server: OptionalLabel
    client: OptionalLabel
    tool_use_id: OptionalLabel
    session_id: OptionalLabel
    conversation_id: UUID | None
    trace_id: OptionalLabel
    skill: OptionalLabel
    agent_id: OptionalLabel
    spawned_agent_id: OptionalLabel
    """Equals the `agent_id` or `session_id` of the same user's calls that the sub-agent made."""
    parent_id: UUID | None
    parent_inferred: bool
    parent_attested: bool
    """An ancestor has an intent."""
    correlation: Label
    failed: bool
    secret_count: int
    """Secrets in the input and the artifact that the row shows."""

    input_digest: bytes | None
    """Null where the input could not be scanned, or is no longer kept."""
    input_summary: OptionalLabel
    input_sighting_id: UUID | None

    request_id: UUID | None
    """Set exactly when the call has an intent of its own."""
    position: int | None
    incomplete: bool

    decision_id: UUID | None
    verdict: OptionalLabel
    policy: OptionalLabel
    reason: OptionalLabel

    execution_id: OptionalLabel
    """Set exactly when the call ran: our stamp, or else one made from the row's id."""
    source: OptionalLabel
    """Who reported the run. `gateway` means that the provider ran the tool, and the row then has no execution."""
    outcome: OptionalLabel
    duration_ms: float | None
    ran_at: OptionalMoment

    artifact_sighting_id: UUID | None
    """Set exactly when the call has an artifact."""
    artifact_source: OptionalLabel
    artifact_type: OptionalLabel
    artifact_kind: OptionalLabel
    """file, ui, card or body; null for one that artifact counts leave out."""
    artifact_digest: bytes | None
    artifact_bytes: OptionalBig
    artifact_title: OptionalLabel
    artifact_excerpt: OptionalLabel
    artifact_rows: int | None
    artifact_at: OptionalMoment
    is_structured: bool
    retained: bool
    body_missing: OptionalLabel
    """Why the artifact's body is not kept: a `ledger.stored_sightings.Missing`."""

    match: bytes | None
    slots: Small
    open_until: OptionalMoment
    """Until when a sighting without an id may be paired with the call."""
    script_until: OptionalMoment
    """For a script's intent: until when it adopts inner calls."""
    sightings: bytes

    first_change: Big
    change: Big
    """The transaction that last wrote the row. Those below `pg_snapshot_xmin` form a gapless feed."""

    refusal: OptionalLabel
    """Why it did not run, by the client's or server's word: a `sightings.Refusal`."""
    ran_inside: bool
    """Nobody reported a run of its own, but a call ran inside it, or it ran inside the provider's response."""
    judged_late: bool
    """It has a decision, and none that could have stopped it."""
    salt: Salt

    # `ledger.derivation` makes these from the sightings, the input and the session's first place.
    effect_flags: int | None = Field(sa_type=SmallInteger)
    """Bits of `effects.Flag`. Null for a call of an earlier release, until its effects have been derived."""
    project: OptionalLabel
    cwd: OptionalLabel
    root: OptionalLabel
    """The project's folder; null where that is `cwd`."""
    branch: OptionalLabel
    machine: OptionalLabel
    effects: OptionalLabel
    """As `call_effects.packed` joins them."""
    effects_unknown: OptionalLabel
    """Why they may be incomplete."""
    risks: list[str] | None = Field(sa_type=ARRAY(Text))


class CallKeyRow(SQLModel, table=True):
    """Hashed ids and deliveries, each leading to the call that holds it."""

    __tablename__ = "call_keys"

    workspace: Workspace
    key: bytes = Field(primary_key=True)
    user_name: str = Field(sa_type=Text, primary_key=True)
    target: UUID = Field(primary_key=True)


class RemovedCallRow(SQLModel, table=True):
    """Keeps links and the change feed true after a row is merged into another or erased."""

    __tablename__ = "removed_calls"
    __table_args__ = (list_index("removed_calls", "change"),)

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    merged_into: UUID | None
    change: Big


class StaleRangeRow(SQLModel, table=True):
    """Tells the rollup that a conversation's rows with ids in this range have changed. Writers only ever append."""

    __tablename__ = "stale_ranges"

    workspace: Workspace
    id: UUID = Field(primary_key=True)
    user_name: Label
    conversation_id: UUID | None
    first_id: UUID
    last_id: UUID


def kept_digest(call: CallRow) -> bytes | None:
    """The digest of its artifact, while the body is kept. It is no property, as readers have plain rows."""
    return None if call.body_missing else call.artifact_digest
