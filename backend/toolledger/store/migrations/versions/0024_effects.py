"""Places, effects and risks. A job derives them for the calls that are already stored."""

import sqlalchemy
from alembic import op

revision = "0024"
down_revision = "0023"

_NAMED = "kind IN ('host', 'package', 'program')"
_FACTS = ("slice_facts", "conversation_facts", "conversation_skill_facts", "period_facts")
_COUNTS = ("risky", "file_changes", "commands", "host_calls", "package_calls")

STATEMENTS = (
    """ALTER TABLE tool_calls ADD COLUMN effect_flags SMALLINT, ADD COLUMN project TEXT, ADD COLUMN cwd TEXT,
       ADD COLUMN root TEXT, ADD COLUMN branch TEXT, ADD COLUMN machine TEXT, ADD COLUMN effects TEXT,
       ADD COLUMN effects_unknown TEXT, ADD COLUMN risks TEXT[]""",
    'CREATE INDEX tool_calls_by_project ON tool_calls (workspace, "left"(project, 200), id) WHERE project IS NOT NULL',
    'CREATE STATISTICS tool_calls_project ON ("left"(project, 200)) FROM tool_calls',
    """CREATE INDEX tool_calls_met_secrets ON tool_calls (workspace, conversation_id, id)
       WHERE secret_count > 0 OR ('credential-file' = ANY(risks) AND NOT (effect_flags & 1) <> 0)""",
    """CREATE TABLE session_places (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        user_name TEXT NOT NULL,
        at TIMESTAMP WITH TIME ZONE NOT NULL,
        project TEXT,
        cwd TEXT,
        branch TEXT,
        machine TEXT,
        root TEXT,
        remote TEXT,
        is_unsettled BOOLEAN NOT NULL,
        PRIMARY KEY (workspace, id)
    )""",
    """CREATE INDEX session_places_by_project ON session_places (workspace, "left"(project, 200), id)
       WHERE project IS NOT NULL""",
    'CREATE STATISTICS session_places_project ON ("left"(project, 200)) FROM session_places',
    "CREATE INDEX session_places_unsettled ON session_places (workspace, id) WHERE is_unsettled",
    "CREATE TABLE effect_keys (key BIGINT NOT NULL, id UUID NOT NULL, PRIMARY KEY (key, id))",
    """CREATE TABLE target_changes (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        changes BYTEA NOT NULL,
        PRIMARY KEY (workspace, id)
    )""",
    """CREATE TABLE effect_targets (
        key BIGINT NOT NULL PRIMARY KEY,
        scope BIGINT NOT NULL,
        tree BIGINT,
        calls BIGINT NOT NULL,
        files BIGINT,
        first_id UUID NOT NULL,
        last_id UUID NOT NULL,
        workspace TEXT NOT NULL,
        project TEXT NOT NULL,
        kind TEXT NOT NULL,
        name TEXT NOT NULL
    )""",
    "CREATE INDEX effect_targets_by_last ON effect_targets (scope, last_id, key)",
    f"CREATE INDEX effect_targets_by_first ON effect_targets (scope, first_id, key) WHERE {_NAMED}",
    f"CREATE INDEX effect_targets_by_calls ON effect_targets (scope, calls, key) WHERE {_NAMED}",
    "CREATE INDEX effect_targets_files ON effect_targets (workspace, last_id, key) WHERE kind = 'file'",
    "CREATE INDEX effect_targets_files_by_tree ON effect_targets (tree, last_id, key) WHERE kind = 'file'",
    "CREATE TABLE effect_derivations (workspace TEXT NOT NULL PRIMARY KEY, edition TEXT NOT NULL, reached UUID)",
    """CREATE FUNCTION project_key(project TEXT) RETURNS BIGINT LANGUAGE sql IMMUTABLE
       RETURN ('x' || left(replace(name_key(project)::text, '-', ''), 16))::bit(64)::bigint""",
    # From [[names, calls], ...] to {name: calls}.
    """CREATE FUNCTION calls_by_name(parts JSONB) RETURNS JSONB LANGUAGE sql IMMUTABLE STRICT
       RETURN (SELECT jsonb_object_agg(name, calls) FROM (
           SELECT name, sum((part -> 1)::bigint) AS calls
           FROM jsonb_array_elements(parts) AS part, jsonb_array_elements_text(part -> 0) AS name
           GROUP BY 1) AS sums)""",
    *(f"ALTER TABLE {table} {', '.join(f'ADD COLUMN {count} BIGINT' for count in _COUNTS)}" for table in _FACTS),
    "ALTER TABLE slice_facts ADD COLUMN project TEXT, ADD COLUMN risks JSONB",
    "ALTER TABLE conversation_facts ADD COLUMN project TEXT",
    """CREATE INDEX conversation_facts_by_project ON conversation_facts (workspace, "left"(project, 200), last_at, id)
       WHERE last_at IS NOT NULL""",
    'CREATE STATISTICS conversation_facts_project ON ("left"(project, 200)) FROM conversation_facts',
    "CREATE INDEX conversation_facts_with_risks ON conversation_facts (workspace, last_at, id) WHERE risky IS NOT NULL",
    "DELETE FROM period_facts WHERE subject = 'user'",
    """ALTER TABLE period_facts ADD COLUMN scope BIGINT NOT NULL DEFAULT 0, ADD COLUMN project BIGINT,
       DROP CONSTRAINT period_facts_pkey,
       ADD PRIMARY KEY (workspace, subject, user_name, minutes, scope, start, key)""",
    "ALTER TABLE period_facts ALTER COLUMN scope DROP DEFAULT",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
    _count_users_in_full()


def _count_users_in_full() -> None:
    """A user's periods held only the number of calls."""
    columns = sqlalchemy.inspect(op.get_bind()).get_columns("slice_facts")
    counts = [one["name"] for one in columns if isinstance(one["type"], sqlalchemy.BigInteger)]
    counts.remove("slice")
    op.execute(
        f"""INSERT INTO period_facts
                (workspace, subject, user_name, minutes, scope, start, key, name, {", ".join(counts)})
            SELECT workspace, 'user', '', minutes, 0, slice / 6 / minutes * minutes, name_key(user_name), user_name,
                {", ".join(f"NULLIF(sum({count}), 0)" for count in counts)}
            FROM slice_facts, unnest(ARRAY[1, 15, 60, 360, 1440, 11520]) AS minutes GROUP BY 1, 4, 6, 8"""
    )
