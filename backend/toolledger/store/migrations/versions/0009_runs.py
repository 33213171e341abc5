"""Whether a call ran, and whether it was judged first. Most of it follows from columns that old rows have."""

from alembic import op

revision = "0009"
down_revision = "0008"

STOPPED = "(refusal IS NOT NULL OR verdict IS NOT DISTINCT FROM 'deny' OR (incomplete AND NOT (slots & 26) <> 0))"
UNJUDGED = f"""((decision_id IS NULL OR judged_late)
    AND NOT (retained AND right(execution_id, 6) IS NOT DISTINCT FROM '_whole')
    AND (state <> 'intended' OR ((ran_inside OR artifact_sighting_id IS NOT NULL) AND NOT {STOPPED})))"""
SUBSETS = {
    "ran_inside": "ran_inside",
    "not_run": f"state = 'intended' AND {STOPPED}",
    "run_unknown": f"state = 'intended' AND NOT {STOPPED} AND NOT ran_inside",
    "unjudged": UNJUDGED,
    "unguarded": f"{UNJUDGED} AND NOT ran_inside AND (slots & 31) <> 0",
}

STATEMENTS = (
    """ALTER TABLE tool_calls ADD COLUMN refusal TEXT, ADD COLUMN ran_inside BOOLEAN NOT NULL DEFAULT false,
       ADD COLUMN judged_late BOOLEAN NOT NULL DEFAULT false""",
    "ALTER TABLE tool_calls ALTER COLUMN ran_inside DROP DEFAULT, ALTER COLUMN judged_late DROP DEFAULT",
    """UPDATE tool_calls SET ran_inside = true WHERE state = 'intended' AND (workspace, id) IN (
           SELECT workspace, parent_id FROM tool_calls WHERE parent_id IS NOT NULL AND state <> 'intended')""",
    # A late decision skipped the rate limit, and one in time passed it or warned. The marks are MessagePack.
    r"""UPDATE tool_calls SET judged_late = true
        WHERE verdict <> 'deny' AND position('rate_limit\244skip'::bytea IN sightings) > 0
          AND position('rate_limit\244pass'::bytea IN sightings) = 0
          AND position('rate_limit\244warn'::bytea IN sightings) = 0""",
    *(f"CREATE INDEX tool_calls_{name} ON tool_calls (workspace, id) WHERE {where}" for name, where in SUBSETS.items()),
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
