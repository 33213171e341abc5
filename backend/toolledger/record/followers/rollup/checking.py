"""Compares the rollup with a fresh count of the ledger."""

from collections.abc import AsyncIterator

from toolledger.record.followers.rollup.conversations import DESCRIBED, DESCRIPTION
from toolledger.record.followers.rollup.files import WRITES_IN_WINDOWS
from toolledger.record.followers.rollup.slices import FRESH_SLICES, SLICE_COLUMNS
from toolledger.record.followers.rollup.sql import BY_INDEX, LAST_SLICE, NO_ID, each, summed
from toolledger.record.followers.rollup.totals import (
    PERIOD_COUNTS,
    periods_of,
    shares_of_files,
    shares_of_skills,
    shares_of_slices,
)
from toolledger.record.followers.rollup.usage import FRESH_USAGE, USAGE_COLUMNS, usage_periods_of
from toolledger.record.followers.rollup.windows import BYPASSED_IN_WINDOWS, owner_of, windows_from
from toolledger.record.ledger.revision import TABLES, workspaces_in
from toolledger.rules.artifacts.kinds import PATCH_TOOLS
from toolledger.store.database import Database
from toolledger.store.tables.usage import DIMENSIONS, USAGE_COUNTS, USAGE_GROUPS

_OWN = "WHERE workspace = $1"
_STALE = f"(SELECT {owner_of('stale_ranges')} FROM stale_ranges {_OWN})"
_SLICES = f"(SELECT 1 AS sign, * FROM slice_facts {_OWN}) AS slices"
_SKILLS = f"(SELECT 1 AS sign, * FROM conversation_skill_facts {_OWN}) AS skills"
_FILES = f"""(SELECT DISTINCT ON (key, skill_key) 1 AS sign, * FROM written_files {_OWN}
    ORDER BY key DESC, skill_key DESC, id DESC) AS files"""
_SETTLED = windows_from(f"""(
    SELECT owners.*, COALESCE(judged_until, {NO_ID}) AS judged_until, 0 AS low, {LAST_SLICE} AS high FROM (
        SELECT user_name, conversation_id FROM tool_calls {_OWN}
        UNION SELECT user_name, conversation_id FROM plugin_usage_events {_OWN}
        UNION SELECT user_name, conversation_id FROM ai_requests {_OWN}
        UNION SELECT user_name, conversation_id FROM usage_groups {_OWN}) AS owners
    LEFT JOIN conversation_facts ON (workspace, id) = ($1, conversation_id)
    WHERE {owner_of("owners")} NOT IN {_STALE}) AS given""")

_STORED_AND_EXPECTED = {
    "slices": (f"SELECT {SLICE_COLUMNS} FROM slice_facts {_OWN} AND owner NOT IN {_STALE}", FRESH_SLICES),
    "bypassed calls": (
        f"SELECT id, conversation_id FROM bypassed_calls {_OWN} AND conversation_id NOT IN {_STALE}",
        BYPASSED_IN_WINDOWS,
    ),
    "written files": (  # a patch that only deletes has no row, so a patch is expected only where it has one
        f"SELECT DISTINCT id, skill_key FROM written_files {_OWN} AND conversation_id NOT IN {_STALE}",
        f"""SELECT id, name_key(skill) {WRITES_IN_WINDOWS} AND (lower(tool) <> ALL(ARRAY{sorted(PATCH_TOOLS)})
            OR id IN (SELECT id FROM written_files {_OWN}))""",
    ),
    "conversations' counts": (
        f"SELECT id, {each('{}')} FROM conversation_facts {_OWN}",
        f"SELECT owner, {summed()} FROM {_SLICES} WHERE owner <> name_key(user_name) GROUP BY 1",
    ),
    "conversations' titles and times": (
        f"SELECT id, {each('{}', DESCRIBED)} FROM conversation_facts {_OWN} AND id NOT IN {_STALE}",
        f"""SELECT owner, {each("described.{}", DESCRIBED)} FROM windows AS own, {DESCRIPTION}
            WHERE conversation_id IS NOT NULL""",
    ),
    "skills": (
        f"SELECT conversation_id, skill, last_slice, {each('{}')} FROM {_SKILLS}",
        f"SELECT owner, skill, max(slice), {summed()} FROM {_SLICES} WHERE skill IS NOT NULL GROUP BY 1, 2",
    ),
    "conversations' usage": (
        f"SELECT {USAGE_COLUMNS} FROM conversation_usage {_OWN} AND conversation_id NOT IN {_STALE}",
        FRESH_USAGE,
    ),
    "periods' usage": (
        f"SELECT grain, minutes, start, {each('{}', (*DIMENSIONS, *USAGE_COUNTS))} FROM period_usage {_OWN}",
        usage_periods_of(f"(SELECT * FROM conversation_usage {_OWN}) AS quarters"),
    ),
    "periods": (
        f"""SELECT subject, user_name, minutes, scope, start, project, name, {each("{}", PERIOD_COUNTS)}
            FROM period_facts {_OWN}""",
        periods_of(" UNION ALL ".join([shares_of_slices(_SLICES), shares_of_skills(_SKILLS), shares_of_files(_FILES)])),
    ),
}


async def faults_in_rollup(database: Database) -> AsyncIterator[str]:
    """Each comparison has one snapshot, and passes over conversations that the job has yet to catch up with."""
    tables = (*TABLES, USAGE_GROUPS, "slice_facts", "conversation_facts", "period_facts")
    for workspace in sorted({name for table in tables for name in await workspaces_in(database, table)}):
        for subject, (stored, expected) in _STORED_AND_EXPECTED.items():
            async with database.transaction() as connection:
                await connection.execute(BY_INDEX)
                wrong = await connection.fetchval(
                    f"""WITH {_SETTLED}, stored AS ({stored}), expected AS ({expected})
                        SELECT count(*) FROM ((TABLE stored EXCEPT ALL TABLE expected)
                                              UNION ALL (TABLE expected EXCEPT ALL TABLE stored)) AS wrong""",
                    workspace,
                )
            if wrong:
                yield f"{workspace}: the rollup differs from a fresh count in {wrong} rows of {subject}"
