"""Devices and their silences."""

from alembic import op

revision = "0029"
down_revision = "0028"

STATEMENTS = (
    """CREATE TABLE devices (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        user_name TEXT NOT NULL,
        machine TEXT,
        installation BIGINT,
        version TEXT,
        waiting INTEGER,
        lost INTEGER,
        told_at TIMESTAMPTZ,
        clients BYTEA NOT NULL,
        state TEXT NOT NULL,
        seen_at TIMESTAMPTZ NOT NULL,
        reported_at TIMESTAMPTZ,
        hooks_since TIMESTAMPTZ,
        is_watched BOOLEAN NOT NULL,
        quiet_for INTERVAL NOT NULL,
        silence_id UUID,
        PRIMARY KEY (workspace, id)
    )""",
    "CREATE INDEX devices_by_user ON devices (workspace, user_name)",
    """CREATE TABLE silences (
        workspace TEXT NOT NULL,
        id UUID NOT NULL,
        user_name TEXT NOT NULL,
        machine TEXT,
        client TEXT,
        reported_at TIMESTAMPTZ NOT NULL,
        ended_at TIMESTAMPTZ,
        salt BYTEA NOT NULL DEFAULT new_salt(),
        PRIMARY KEY (workspace, id)
    )""",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
