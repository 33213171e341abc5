"""More counts in the rollup, and the files that skills wrote. The job then counts everything afresh."""

from alembic import op

revision = "0014"
down_revision = "0013"

_FACTS = ("slice_facts", "conversation_facts", "conversation_skill_facts", "period_facts")
_COUNTS = (
    *("ran", "not_run", "run_unknown", "judged", "unjudged"),
    *("priced_requests", "unpriced_requests", "unmetered_requests"),
)
_SKILL_OF_CALL = """(SELECT event.skill FROM plugin_usage_events AS event
    WHERE (event.workspace, event.conversation_id) = (call.workspace, call.conversation_id)
      AND event.skill IS NOT NULL AND event.id <= COALESCE(call.artifact_sighting_id, call.id)
    ORDER BY event.id DESC LIMIT 1)"""

STATEMENTS = (
    *(f"ALTER TABLE {table} {', '.join(f'ADD COLUMN {count} BIGINT' for count in _COUNTS)}" for table in _FACTS),
    "ALTER TABLE conversation_facts ADD COLUMN parent_session_id TEXT",
    """CREATE INDEX conversation_facts_by_parent_session_id
       ON conversation_facts (workspace, "left"(parent_session_id, 200), id) WHERE parent_session_id IS NOT NULL""",
    'CREATE STATISTICS conversation_facts_parent ON ("left"(parent_session_id, 200)) FROM conversation_facts',
    """CREATE INDEX conversation_facts_by_calls ON conversation_facts (workspace, coalesce(calls, 0), id)
       WHERE last_at IS NOT NULL""",
    """CREATE INDEX conversation_facts_by_extent ON conversation_facts USING gist (tstzrange(first_at, last_at, '[]'))
       WHERE last_at IS NOT NULL""",
    """CREATE TABLE written_files (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        key UUID NOT NULL,
        conversation_id UUID,
        user_name TEXT NOT NULL,
        skill_key UUID NOT NULL,
        path TEXT,
        PRIMARY KEY (workspace, id, key)
    )""",
    """CREATE INDEX written_files_by_conversation_id ON written_files (workspace, conversation_id, id)
       WHERE conversation_id IS NOT NULL""",
    # A skill whose call failed was never in use, so the calls after it go back to the skill before.
    """CREATE TEMPORARY TABLE failed_skills ON COMMIT DROP AS
       SELECT event.workspace, event.id, event.conversation_id FROM plugin_usage_events AS event
       JOIN tool_calls AS call ON (call.workspace, call.id) = (event.workspace, event.call_id)
       WHERE event.skill IS NOT NULL AND (call.failed OR call.outcome = 'cancelled')""",
    "UPDATE plugin_usage_events SET skill = NULL WHERE (workspace, id) IN (SELECT workspace, id FROM failed_skills)",
    f"""UPDATE tool_calls AS call
        SET skill = {_SKILL_OF_CALL}, change = (SELECT base + pg_current_xact_id()::text::bigint FROM change_feed)
        WHERE (workspace, conversation_id) IN (SELECT workspace, conversation_id FROM failed_skills)
          AND skill IS DISTINCT FROM {_SKILL_OF_CALL}""",
    # Ten minutes a range. Their ids sort after any writer's, so what is new goes first, and then the latest of the old.
    """INSERT INTO stale_ranges (workspace, id, user_name, conversation_id, first_id, last_id)
       SELECT workspace, (to_hex(~max(slice)) || right(replace(gen_random_uuid()::text, '-', ''), 16))::uuid,
           user_name, NULLIF(owner, name_key(user_name)), first_id_of(min(slice)), first_id_of(max(slice))
       FROM slice_facts GROUP BY workspace, owner, user_name, slice / 60""",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
