"""Reviewers are shown where a session began and how a tool was defined, so both are in the journal."""

from alembic import op

revision = "0027"
down_revision = "0026"


def upgrade() -> None:
    for table in ("session_places", "tool_definitions"):
        op.execute(f"ALTER TABLE {table} ADD COLUMN salt bytea NOT NULL DEFAULT new_salt()")
