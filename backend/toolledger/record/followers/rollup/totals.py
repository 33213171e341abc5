"""Replaces the slices in some windows, and adds the difference to conversations, skills and periods."""

from toolledger.record.followers.rollup.conversations import DESCRIBED, DESCRIPTION
from toolledger.record.followers.rollup.slices import FRESH_SLICES, SLICE_COLUMNS
from toolledger.record.followers.rollup.sql import PERIOD_MINUTES, added, each, summed
from toolledger.record.followers.rollup.windows import WINDOWS, Windows
from toolledger.store import journal
from toolledger.store.database import Connection
from toolledger.store.tables.rollups import COUNTS

PERIOD_COUNTS = (*COUNTS, "conversations")


def _only(name: str, value: str) -> str:
    return ", ".join(f"{value if count == name else 'NULL::bigint'} AS {count}" for count in PERIOD_COUNTS)


def shares_of_slices(slices: str) -> str:
    """What slices add to each subject. `slices` has their columns and a `sign`, which its counts already carry."""
    return f"""
        SELECT subject, whose, within, name, slice, {each("{}")}, NULL::bigint AS conversations FROM {slices},
            LATERAL (VALUES ('all', '', project, ''), ('user', '', project, user_name), ('project', '', NULL, project),
                            ('skill', '', project, skill), ('skill', user_name, project, skill))
            AS share (subject, whose, within, name) WHERE name IS NOT NULL
        UNION ALL SELECT subject, '', project, key, slice, {_only("calls", "sign * value::bigint")} FROM {slices},
            LATERAL (VALUES ('tool', tools), ('risk', risks)) AS share (subject, counted), jsonb_each(counted)"""


def shares_of_skills(skills: str) -> str:
    """A conversation counts for a skill in the period where it was last under it."""
    return f"""SELECT 'skill' AS subject, whose, NULL AS within, skill AS name, last_slice AS slice,
                   {_only("conversations", "sign")}
               FROM {skills}, unnest(ARRAY['', user_name]) AS whose WHERE last_slice IS NOT NULL"""


def shares_of_files(last_writes: str) -> str:
    """A file counts for a skill in the period of its last write under it. The share is named by the skill's key."""
    return f"""SELECT 'file' AS subject, whose, NULL AS within, skill_key::text AS name, slice_of(id) AS slice,
                   {_only("files", "sign")}
               FROM {last_writes}, unnest(ARRAY['', user_name]) AS whose"""


def periods_of(shares: str) -> str:
    return f"""SELECT * FROM (
        SELECT subject, whose AS user_name, minutes, scope, minute - minute % minutes AS start,
            CASE WHEN minutes = 1 THEN within END AS project, name, {summed(PERIOD_COUNTS)}
        FROM (SELECT subject, whose, project_key(within) AS within, name, slice AS minute,
                  {summed(PERIOD_COUNTS)}
              FROM ({shares}) AS shares GROUP BY subject, whose, shares.within, name, minute) AS by_minute,
             unnest(ARRAY{list(PERIOD_MINUTES)}) AS minutes,
             unnest(ARRAY[0, CASE WHEN minutes > 1 THEN within END]) AS scope
        WHERE scope IS NOT NULL GROUP BY 1, 2, 3, 4, 5, 6, 7) AS periods
        WHERE num_nonnulls({each("{}", PERIOD_COUNTS)}) > 0"""


def add_to_periods(shares: str) -> str:
    return f"""INSERT INTO period_facts AS stored
            (workspace, key, subject, user_name, minutes, scope, start, project, name, {each("{}", PERIOD_COUNTS)})
        SELECT $1, name_key(COALESCE(project || ' ', '') || name), * FROM ({periods_of(shares)}) AS periods
        ON CONFLICT (workspace, subject, user_name, minutes, scope, start, key) DO UPDATE SET {added(PERIOD_COUNTS)}
        RETURNING ctid, num_nonnulls({each("{}", PERIOD_COUNTS)}) = 0 AS is_empty"""


_RECOUNT = f"""
WITH {WINDOWS},
dropped AS (
    DELETE FROM slice_facts WHERE ctid = ANY(ARRAY(SELECT found.ctid FROM windows, LATERAL (
        SELECT ctid FROM slice_facts WHERE (workspace, owner) = ($1, windows.owner) AND slice >= low AND slice < high
        OFFSET 0) AS found))
    RETURNING *),
fresh AS (
    INSERT INTO slice_facts (workspace, {SLICE_COLUMNS}) SELECT $1, * FROM ({FRESH_SLICES}) AS fresh RETURNING *),
difference AS (
    SELECT 1 AS sign, {SLICE_COLUMNS} FROM fresh
    UNION ALL SELECT -1, owner, slice, user_name, skill, project, tools, risks, {each("-{}")} FROM dropped),
by_owner AS (
    SELECT owner AS conversation_id, user_name,
        (array_agg(judged_until) FILTER (WHERE is_conversation))[1] AS judged_until, {summed()}
    FROM (SELECT owner, user_name, false AS is_conversation, NULL::uuid AS judged_until, {each("{}")} FROM difference
          UNION ALL
          SELECT owner, user_name, conversation_id IS NOT NULL, judged_until, {each("NULL")} FROM windows) AS parts
    GROUP BY 1, 2 HAVING bool_or(is_conversation)),
conversations AS (
    INSERT INTO conversation_facts AS stored
        (workspace, id, user_name, judged_until, {each("{}", (*COUNTS, *DESCRIBED))})
    SELECT $1, own.*, {each("described.{}", DESCRIBED)} FROM by_owner AS own, {DESCRIPTION}
    ON CONFLICT (workspace, id) DO UPDATE SET {added()}, {each("{} = excluded.{}", (*DESCRIBED, "judged_until"))}
    RETURNING ctid, id, last_at, num_nonnulls({each("{}")}) = 0 AS is_empty),
places AS (
    DELETE FROM session_places
    WHERE workspace = $1 AND id = ANY(ARRAY(SELECT id FROM conversations WHERE last_at IS NULL)) RETURNING salt),
skills AS (
    INSERT INTO conversation_skill_facts AS stored (workspace, key, conversation_id, skill, user_name, {each("{}")})
    SELECT $1, name_key(skill), owner, skill, user_name, {summed()} FROM difference WHERE skill IS NOT NULL
    GROUP BY owner, skill, user_name
    ON CONFLICT (workspace, conversation_id, key) DO UPDATE SET {added()}
    RETURNING ctid),
periods AS ({add_to_periods(shares_of_slices("difference"))})
SELECT ARRAY(SELECT ctid FROM conversations WHERE is_empty), ARRAY(SELECT ctid FROM periods WHERE is_empty),
       ARRAY(SELECT ctid FROM skills), ARRAY(SELECT salt FROM places)"""

_MOVE_SKILLS = f"""
WITH found AS MATERIALIZED (
    SELECT ctid AS place, skill, user_name, last_slice AS was, (
        SELECT slice FROM slice_facts WHERE (workspace, owner, name_key(skill)) = ($1, facts.conversation_id, facts.key)
        AND skill IS NOT NULL ORDER BY slice DESC LIMIT 1) AS last_slice
    FROM conversation_skill_facts AS facts WHERE ctid = ANY($2)),
emptied AS (
    DELETE FROM conversation_skill_facts WHERE ctid = ANY(ARRAY(SELECT place FROM found WHERE last_slice IS NULL))),
moved AS (
    UPDATE conversation_skill_facts AS facts SET last_slice = found.last_slice FROM found
    WHERE facts.ctid = place AND found.last_slice <> COALESCE(was, -1)),
difference AS (
    SELECT 1 AS sign, skill, user_name, last_slice FROM found UNION ALL SELECT -1, skill, user_name, was FROM found),
periods AS ({add_to_periods(shares_of_skills("difference"))})
SELECT ARRAY(SELECT ctid FROM periods WHERE is_empty)"""


async def recount(connection: Connection, workspace: str, windows: Windows) -> None:
    """Rows are named by their place on disk, which holds as long as the workspace's rollup is locked."""
    [(conversations, periods, skills, salts)] = await connection.fetch(_RECOUNT, workspace, *windows)
    with journal.because(journal.Reason.DERIVED):
        gone = [{"workspace": workspace, "salt": salt} for salt in salts]
        await journal.note_removed(connection, "session_places", gone)
    if skills:
        periods += await connection.fetchval(_MOVE_SKILLS, workspace, skills)
    for table, empty in (("conversation_facts", conversations), ("period_facts", periods)):
        if empty:
            await connection.execute(f"DELETE FROM {table} WHERE ctid = ANY($1)", empty)
