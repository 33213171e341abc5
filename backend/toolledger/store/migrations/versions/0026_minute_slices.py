"""A slice of the rollup is a minute, where it was ten seconds: an agent seldom makes two calls in those.

The slices of one minute stay apart until the recount that is already due (see 0014) joins them.
"""

from alembic import op

revision = "0026"
down_revision = "0025"

STATEMENTS = (
    """CREATE FUNCTION first_id_at(milliseconds BIGINT) RETURNS UUID LANGUAGE sql IMMUTABLE
       RETURN rpad(lpad(to_hex(milliseconds), 12, '0'), 32, '0')::uuid""",
    """CREATE OR REPLACE FUNCTION slice_of(id UUID) RETURNS BIGINT LANGUAGE sql IMMUTABLE
       RETURN milliseconds_of(id) / 60000""",
    """CREATE OR REPLACE FUNCTION first_id_of(slice BIGINT) RETURNS UUID LANGUAGE sql IMMUTABLE
       RETURN first_id_at(slice * 60000)""",
    "ALTER TABLE slice_facts ALTER slice TYPE BIGINT USING slice / 6",
    "ALTER TABLE conversation_skill_facts ALTER last_slice TYPE BIGINT USING last_slice / 6",
)


def upgrade() -> None:
    for statement in STATEMENTS:
        op.execute(statement)
