"""The secrets that each conversation has met, as keyed hashes."""

from alembic import op

revision = "0011"
down_revision = "0010"

STATEMENTS = (
    """CREATE TABLE known_secrets (
        workspace TEXT NOT NULL,
        user_name TEXT NOT NULL,
        conversation_id UUID NOT NULL,
        digest BYTEA NOT NULL,
        length INTEGER NOT NULL,
        shape TEXT NOT NULL,
        rule TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        seen_at TIMESTAMPTZ NOT NULL,
        change BIGINT NOT NULL,
        is_new BOOLEAN NOT NULL,
        PRIMARY KEY (workspace, user_name, conversation_id, digest)
    )""",
    "CREATE INDEX known_secrets_by_change ON known_secrets (workspace, user_name, change)",
    "CREATE INDEX known_secrets_new ON known_secrets (workspace, user_name, conversation_id) WHERE is_new",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
