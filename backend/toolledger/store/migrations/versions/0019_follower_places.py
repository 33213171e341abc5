"""One table for the places of all followers of the change feed."""

from alembic import op

revision = "0019"
down_revision = "0018"

STATEMENTS = (
    """CREATE TABLE follower_places (
        follower TEXT NOT NULL,
        workspace TEXT NOT NULL,
        change BIGINT NOT NULL,
        id UUID NOT NULL,
        PRIMARY KEY (follower, workspace)
    )""",
    """INSERT INTO follower_places SELECT 'spans', workspace, change, id FROM span_progress
       UNION ALL SELECT 'search', workspace, change, id FROM search_progress""",
    "DROP TABLE span_progress, search_progress",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
