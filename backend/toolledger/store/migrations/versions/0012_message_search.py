"""Search over prompts and replies, and a backlog through which the server indexes again what is stored."""

from alembic import op

revision = "0012"
down_revision = "0011"

_TRIGGERS = (
    ("plugin_usage_events", "INSERT", "NEW.text_excerpt IS NOT NULL"),
    ("plugin_usage_events", "UPDATE", "COALESCE(OLD.text_excerpt, NEW.text_excerpt) IS NOT NULL"),
    ("plugin_usage_events", "DELETE", "OLD.text_excerpt IS NOT NULL"),
    ("ai_requests", "INSERT", "NEW.purpose = 'turn'"),
    ("ai_requests", "UPDATE", "'turn' IN (OLD.purpose, NEW.purpose)"),
    ("ai_requests", "DELETE", "OLD.purpose = 'turn'"),
)

STATEMENTS = (
    """CREATE TABLE search_messages (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        conversation_id UUID NOT NULL,
        words TEXT NOT NULL,
        segment INTEGER NOT NULL,
        PRIMARY KEY (workspace, id)
    )""",
    "ALTER TABLE search_messages ALTER COLUMN words SET STORAGE MAIN, ALTER COLUMN words SET STATISTICS 0",
    """CREATE INDEX search_messages_by_conversation_id ON search_messages (workspace, conversation_id, id)
       WHERE conversation_id IS NOT NULL""",
    """CREATE INDEX search_messages_by_word ON search_messages USING gin (search_vector(segment, words))
       WITH (gin_pending_list_limit = 2048)""",
    "ALTER INDEX search_messages_by_word ALTER COLUMN 1 SET STATISTICS 0",
    "CREATE TABLE search_pending (workspace TEXT NOT NULL, id UUID NOT NULL)",
    """CREATE FUNCTION note_for_search() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
       INSERT INTO search_pending VALUES (COALESCE(NEW.workspace, OLD.workspace), COALESCE(NEW.id, OLD.id));
       RETURN NULL;
       END $$""",
    *(
        f"""CREATE TRIGGER search_after_{action.lower()} AFTER {action} ON {table}
            FOR EACH ROW WHEN ({condition}) EXECUTE FUNCTION note_for_search()"""
        for table, action, condition in _TRIGGERS
    ),
    """CREATE TABLE search_backlog (
        workspace TEXT NOT NULL,
        source TEXT NOT NULL,
        before UUID NOT NULL,
        PRIMARY KEY (workspace, source)
    )""",
    *(
        f"""INSERT INTO search_backlog WITH RECURSIVE found AS (
                SELECT min(workspace) AS workspace FROM {table}
                UNION ALL SELECT (SELECT min(workspace) FROM {table} WHERE workspace > found.workspace)
                FROM found WHERE workspace IS NOT NULL)
            SELECT workspace, '{table}', repeat('f', 32)::uuid FROM found WHERE workspace IS NOT NULL"""
        for table in ("tool_calls", "plugin_usage_events", "ai_requests")
    ),
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
