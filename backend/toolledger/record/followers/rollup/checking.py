"""Compares the rollup with a fresh count of the ledger."""

from collections.abc import AsyncIterator
from contextlib import suppress
from uuid import UUID

from toolledger.record.followers.rollup.conversations import DESCRIBED, DESCRIPTION
from toolledger.record.followers.rollup.files import WRITES_IN_WINDOWS, WRITING_CALLS, misnoted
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
from toolledger.store.bodies import CorruptBody
from toolledger.store.database import Database
from toolledger.store.tables.usage import DIMENSIONS, USAGE_COUNTS, USAGE_GROUPS

_CALLS_A_FETCH = 1000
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

_STORED_AND_EXPECTED = {  # a subject that ends in {} names a row by its first column
    "the counts by time of the conversation {}": (
        f"SELECT {SLICE_COLUMNS} FROM slice_facts {_OWN} AND owner NOT IN {_STALE}",
        FRESH_SLICES,
    ),
    "the bypass marks of the call {}": (
        f"SELECT id, conversation_id FROM bypassed_calls {_OWN} AND conversation_id NOT IN {_STALE}",
        BYPASSED_IN_WINDOWS,
    ),
    "the written files of the call {}": (
        # A patch that only deletes has no row, so a patch is expected only where it has one.
        f"SELECT DISTINCT id, skill_key FROM written_files {_OWN} AND conversation_id NOT IN {_STALE}",
        f"""SELECT id, name_key(skill) {WRITES_IN_WINDOWS} AND (lower(tool) <> ALL(ARRAY{sorted(PATCH_TOOLS)})
            OR id IN (SELECT id FROM written_files {_OWN}))""",
    ),
    "the counts of the conversation {}": (
        f"SELECT id, {each('{}')} FROM conversation_facts {_OWN}",
        f"SELECT owner, {summed()} FROM {_SLICES} WHERE owner <> name_key(user_name) GROUP BY 1",
    ),
    "the title and times of the conversation {}": (
        f"SELECT id, {each('{}', DESCRIBED)} FROM conversation_facts {_OWN} AND id NOT IN {_STALE}",
        f"""SELECT owner, {each("described.{}", DESCRIBED)} FROM windows AS own, {DESCRIPTION}
            WHERE conversation_id IS NOT NULL""",
    ),
    "the skills of the conversation {}": (
        f"SELECT conversation_id, skill, last_slice, {each('{}')} FROM {_SKILLS}",
        f"SELECT owner, skill, max(slice), {summed()} FROM {_SLICES} WHERE skill IS NOT NULL GROUP BY 1, 2",
    ),
    "the tokens and cost of the conversation {}": (
        f"SELECT {USAGE_COLUMNS} FROM conversation_usage {_OWN} AND conversation_id NOT IN {_STALE}",
        FRESH_USAGE,
    ),
    "the tokens and cost of some periods": (
        f"SELECT grain, minutes, start, {each('{}', (*DIMENSIONS, *USAGE_COUNTS))} FROM period_usage {_OWN}",
        usage_periods_of(f"(SELECT * FROM conversation_usage {_OWN}) AS quarters"),
    ),
    "the counts of some periods": (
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
                wrong = await connection.fetch(
                    f"""WITH {_SETTLED}, stored AS ({stored}), expected AS ({expected})
                        SELECT DISTINCT first_column FROM (
                            (TABLE stored EXCEPT ALL TABLE expected) UNION ALL (TABLE expected EXCEPT ALL TABLE stored)
                        ) AS wrong (first_column)""",
                    workspace,
                )
            for name in sorted({subject.format(first_column) for (first_column,) in wrong}):
                yield f"{workspace}: {name} differ from a fresh count"
        async for call_id in _with_other_paths(database, workspace):
            yield f"{workspace}: the written files of the call {call_id} differ from its input"


async def _with_other_paths(database: Database, workspace: str) -> AsyncIterator[UUID]:
    """A patch's paths are in its body, which SQL cannot read."""
    async with database.transaction() as connection:
        await connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        await connection.execute(BY_INDEX)
        cursor = await connection.cursor(f"WITH {_SETTLED} {WRITING_CALLS}", workspace)
        while calls := await cursor.fetch(_CALLS_A_FETCH):
            with suppress(CorruptBody):  # the check of bodies names it
                for call_id in await misnoted(connection, workspace, calls):
                    yield call_id
