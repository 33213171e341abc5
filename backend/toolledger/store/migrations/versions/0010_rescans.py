"""The rescan that follows a change of the scanner's rules."""

from alembic import op

revision = "0010"
down_revision = "0009"

STATEMENTS = (
    "CREATE TABLE scan_edition (edition TEXT PRIMARY KEY)",
    "INSERT INTO scan_edition VALUES ('')",
    """CREATE TABLE rescans (
        workspace TEXT PRIMARY KEY,
        started_at TIMESTAMPTZ NOT NULL,
        finished_at TIMESTAMPTZ,
        reached UUID NOT NULL,
        total BIGINT,
        done BIGINT NOT NULL,
        changed BIGINT NOT NULL,
        failed BIGINT NOT NULL
    )""",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
