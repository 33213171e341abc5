"""Finding what other sightings of a call or request found."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    for name in ("call", "request"):
        columns = f"workspace, {name}_id, fingerprint"
        op.execute(f"CREATE INDEX findings_in_{name} ON findings ({columns}) WHERE {name}_id IS NOT NULL")
