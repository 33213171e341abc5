"""What the MCP tap knows of open calls and sessions, so that any node can finish a call."""

from alembic import op

revision = "0013"
down_revision = "0012"

STATEMENTS = (
    """CREATE TABLE open_mcp_calls (
        workspace TEXT NOT NULL,
        handle BYTEA NOT NULL,
        execution_id TEXT NOT NULL,
        pause TEXT,
        since TIMESTAMPTZ NOT NULL,
        due_at TIMESTAMPTZ NOT NULL,
        PRIMARY KEY (workspace, handle, execution_id)
    )""",
    "CREATE INDEX open_mcp_calls_due ON open_mcp_calls (due_at)",
    "CREATE INDEX open_mcp_calls_by_execution ON open_mcp_calls (workspace, execution_id)",
    """CREATE TABLE mcp_sessions (
        workspace TEXT NOT NULL,
        scope BYTEA NOT NULL,
        client TEXT NOT NULL,
        due_at TIMESTAMPTZ NOT NULL,
        PRIMARY KEY (workspace, scope)
    )""",
    "CREATE INDEX mcp_sessions_due ON mcp_sessions (due_at)",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
