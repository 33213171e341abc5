"""Places, effects and risks. A job derives them for the calls that are already stored."""

from alembic import op

revision = "0020"
down_revision = "0019"

_NAMED = "kind IN ('host', 'package', 'program')"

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
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.get_bind().exec_driver_sql(statement)
