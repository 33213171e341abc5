"""History that comes before its call is kept. OpenCode's calls that never ran stop counting as runs."""

import msgspec
from alembic import op
from sqlalchemy import text

revision = "0015"
down_revision = "0014"

STATEMENTS = (
    """CREATE TABLE early_results (
        workspace TEXT NOT NULL,
        user_name TEXT NOT NULL,
        delivery BYTEA NOT NULL,
        id UUID NOT NULL,
        id_key BYTEA,
        match BYTEA NOT NULL,
        request_id UUID,
        sighting BYTEA NOT NULL,
        body BYTEA,
        PRIMARY KEY (workspace, user_name, delivery)
    )""",
    *(
        f"CREATE INDEX early_results_by_{name} ON early_results (workspace, {name}, id) WHERE {name} IS NOT NULL"
        for name in ("id_key", "match", "request_id")
    ),
)

NEVER_RAN = """
SELECT workspace, id, sightings, CASE WHEN failed THEN 'bad_input' ELSE 'incomplete' END FROM tool_calls
WHERE client = 'opencode' AND source = 'hook' AND (
    (failed AND duration_ms IS NOT NULL AND artifact_excerpt LIKE 'The % tool was called with invalid arguments: %')
    OR (outcome = 'cancelled' AND duration_ms = 0 AND artifact_excerpt = 'Tool execution aborted'))"""
REFUSE = """
WITH refused AS (
    UPDATE tool_calls SET state = 'intended', refusal = :refusal, sightings = :sightings, execution_id = NULL,
        source = NULL, outcome = NULL, duration_ms = NULL, ran_at = NULL, artifact_kind = NULL,
        change = (SELECT base + pg_current_xact_id()::text::bigint FROM change_feed)
    WHERE workspace = :workspace AND id = :id RETURNING workspace, id, user_name, conversation_id)
INSERT INTO stale_ranges (workspace, id, user_name, conversation_id, first_id, last_id)
SELECT workspace, id, user_name, conversation_id, id, id FROM refused ON CONFLICT DO NOTHING"""
KIND, DURATION, REFUSAL = 1, 24, 29
"""Places in a stored mark."""


def upgrade() -> None:
    connection = op.get_bind()
    for statement in STATEMENTS:
        connection.exec_driver_sql(statement)
    for workspace, id, sightings, refusal in connection.execute(text(NEVER_RAN)).all():
        marks = msgspec.msgpack.decode(sightings)
        for mark in marks:
            if mark[KIND] == "run":
                mark += [None] * (REFUSAL + 1 - len(mark))
                mark[KIND], mark[DURATION], mark[REFUSAL] = "refusal", None, refusal
        row = {"workspace": workspace, "id": id, "refusal": refusal, "sightings": msgspec.msgpack.encode(marks)}
        connection.execute(text(REFUSE), row)
