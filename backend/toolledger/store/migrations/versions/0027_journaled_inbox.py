"""Reviewers are shown places, the inbox, alerts and usage, so the journal takes these in."""

from alembic import op

revision = "0027"
down_revision = "0026"

_TABLES = (
    "session_places",
    "tool_definitions",
    "review_items",
    "review_occurrences",
    "alert_events",
    "alert_deliveries",
    "relayed_usage",
)


def upgrade() -> None:
    for table in _TABLES:
        op.execute(f"ALTER TABLE {table} ADD COLUMN salt bytea NOT NULL DEFAULT new_salt()")
