"""For large stores: the search index in segments, and better indexes and statistics for some lists."""

from alembic import op

revision = "0007"
down_revision = "0006"

STATEMENTS = (
    "TRUNCATE search_documents, search_progress",  # the indexer makes them again
    "DROP FUNCTION search_vector CASCADE",
    "ALTER TABLE search_documents ADD COLUMN segment INTEGER NOT NULL",
    # The high cost keeps the planner from working it out for every row instead of using the index.
    """CREATE FUNCTION search_vector(segment INTEGER, words TEXT) RETURNS tsvector
       LANGUAGE plpgsql IMMUTABLE STRICT COST 10000 AS $$ BEGIN
       RETURN array_to_tsvector(string_to_array(
           ltrim(replace(words COLLATE "C", ' ', ' ' || segment::text || '_')), ' '));
       END $$""",
    # Every search reads the whole pending list, so it is kept short.
    """CREATE INDEX search_documents_by_word ON search_documents USING gin (search_vector(segment, words))
       WITH (gin_pending_list_limit = 2048)""",
    "ALTER INDEX search_documents_by_word ALTER COLUMN 1 SET STATISTICS 0",
    """CREATE TABLE search_segments (
        workspace TEXT NOT NULL,
        number INTEGER NOT NULL,
        documents INTEGER NOT NULL,
        oldest UUID NOT NULL,
        newest UUID NOT NULL,
        PRIMARY KEY (workspace, number)
    )""",
    "DROP INDEX conversation_facts_by_model",
    """CREATE INDEX conversation_facts_by_model ON conversation_facts (workspace, "left"(model, 200), last_at, id)
       WHERE last_at IS NOT NULL""",
    'CREATE STATISTICS conversation_facts_model ON ("left"(model, 200)) FROM conversation_facts',
    'CREATE STATISTICS conversation_facts_session_id ON ("left"(session_id, 200)) FROM conversation_facts',
    'CREATE STATISTICS tool_calls_spawned_agent_id ON ("left"(spawned_agent_id, 200)) FROM tool_calls',
    "DROP INDEX tool_calls_by_tool, tool_calls_by_server, tool_calls_by_skill",
    *(
        f"""CREATE INDEX tool_calls_by_{name} ON tool_calls (workspace, "left"({name}, 200), id, user_name)
            WHERE {name} IS NOT NULL"""
        for name in ("tool", "server", "skill")
    ),
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
