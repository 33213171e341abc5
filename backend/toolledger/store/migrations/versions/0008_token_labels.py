"""Tokens' labels and last use, invitations, and findings by rule."""

from alembic import op

revision = "0008"
down_revision = "0007"

STATEMENTS = (
    """ALTER TABLE tokens ADD COLUMN label TEXT, ADD COLUMN last_used_at TIMESTAMPTZ,
       ADD COLUMN sign_in_days INTEGER, ADD COLUMN form_key UUID""",
    "CREATE UNIQUE INDEX tokens_by_form ON tokens (workspace, form_key) WHERE form_key IS NOT NULL",
    "CREATE INDEX findings_by_rule ON findings (workspace, rule, id) WHERE rule IS NOT NULL",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
