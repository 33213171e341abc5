"""The search index as segments of postings, with no copy of the text. The server fills it in the background."""

from alembic import op

revision = "0021"
down_revision = "0020"

STATEMENTS = (
    "DROP TABLE search_documents, search_messages, search_segments, search_backlog",
    "DROP FUNCTION search_vector",
    """CREATE TABLE search_segments (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        source TEXT NOT NULL,
        documents INTEGER NOT NULL,
        weight INTEGER NOT NULL,
        oldest UUID NOT NULL,
        newest UUID NOT NULL,
        written_at TIMESTAMPTZ NOT NULL,
        dead INTEGER[] NOT NULL,
        ids BYTEA NOT NULL,
        conversations BYTEA NOT NULL,
        PRIMARY KEY (workspace, id)
    )""",
    "CREATE INDEX search_segments_with_dead ON search_segments (written_at) WHERE dead <> '{}'",
    """CREATE TABLE search_blocks (
        workspace TEXT NOT NULL,
        segment UUID NOT NULL,
        last_word BYTEA NOT NULL,
        data BYTEA NOT NULL,
        PRIMARY KEY (workspace, segment, last_word)
    )""",
    # These are compressed already. Statistics would keep samples of words.
    "ALTER TABLE search_segments ALTER ids SET STORAGE EXTERNAL, ALTER conversations SET STORAGE EXTERNAL",
    """ALTER TABLE search_blocks ALTER data SET STORAGE EXTERNAL,
       ALTER data SET STATISTICS 0, ALTER last_word SET STATISTICS 0""",
    "ALTER TABLE search_pending ADD source TEXT NOT NULL DEFAULT 'messages'",
    "CREATE TABLE search_forgotten (workspace TEXT NOT NULL, id UUID NOT NULL, source TEXT NOT NULL)",
    # The locks are the follower's turns, so that no step under way puts its place back.
    """CREATE PROCEDURE rebuild_search() LANGUAGE sql AS $$
       SELECT pg_advisory_xact_lock(hashtext('toolledger follower search'), hashtext(workspace))
       FROM follower_places WHERE follower = 'search';
       TRUNCATE search_pending, search_forgotten, search_segments, search_blocks;
       DELETE FROM follower_places WHERE follower = 'search';
       INSERT INTO search_pending SELECT workspace, id FROM plugin_usage_events WHERE text_excerpt IS NOT NULL
       UNION ALL SELECT workspace, id FROM ai_requests WHERE purpose = 'turn'
       $$""",
    "CALL rebuild_search()",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
