"""Events are found by an index of their own rather than through `call_keys`, and a session's calls share entries."""

from alembic import op

revision = "0023"
down_revision = "0022"

STATEMENTS = (
    """DELETE FROM call_keys USING plugin_usage_events AS event
       WHERE (call_keys.workspace, key, target) = (event.workspace, event.delivery_key, event.id)""",
    """CREATE INDEX plugin_usage_events_by_delivery ON plugin_usage_events (workspace, delivery_key)
       WHERE delivery_key IS NOT NULL""",
    # The first three bytes of an id are the same for 4.7 hours.
    "CREATE FUNCTION stretch_of(id UUID) RETURNS bytea LANGUAGE sql IMMUTABLE RETURN substr(uuid_send(id), 1, 3)",
    "DROP INDEX tool_calls_by_session_id",
    """CREATE INDEX tool_calls_by_session_id ON tool_calls (workspace, "left"(session_id, 200), stretch_of(id))
       WHERE session_id IS NOT NULL""",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
