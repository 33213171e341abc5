"""Tokens that renew themselves, and terminals that wait to be approved."""

from alembic import op

revision = "0028"
down_revision = "0027"

STATEMENTS = (
    "ALTER TABLE tokens ADD COLUMN renewal_days INTEGER, ADD COLUMN renewed_at TIMESTAMPTZ",
    "CREATE INDEX tokens_renewed ON tokens (renewed_at) WHERE renewed_at IS NOT NULL",
    """CREATE TABLE device_codes (
           user_code TEXT PRIMARY KEY, digest BYTEA NOT NULL UNIQUE, machine TEXT NOT NULL, address TEXT NOT NULL,
           expires_at TIMESTAMPTZ NOT NULL, approved BOOLEAN, decided_by UUID)""",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
