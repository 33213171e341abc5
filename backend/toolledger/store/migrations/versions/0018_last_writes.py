"""Finding a file's last write under a skill, by which the rollup counts distinct files."""

from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.execute("CREATE INDEX written_files_by_file ON written_files (workspace, key, skill_key, id)")
    op.execute(
        """INSERT INTO period_facts (workspace, subject, user_name, minutes, start, key, name, files)
           SELECT workspace, 'file', whose, minutes, minute - minute % minutes, name_key(name), name, count(*)
           FROM (SELECT workspace, user_name, skill_key::text AS name, max(slice_of(id)) / 6 AS minute
                 FROM written_files GROUP BY workspace, user_name, skill_key, key) AS last_writes,
                unnest(ARRAY['', user_name]) AS whose, unnest(ARRAY[1, 15, 60, 360, 1440, 11520]) AS minutes
           GROUP BY 1, 2, 3, 4, 5, 6, 7"""
    )
