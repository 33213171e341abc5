"""Turns stale ranges into the windows to recount, and finds the calls in them that bypassed the gateway."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from toolledger.common import clock
from toolledger.common.ids import first_id_at
from toolledger.record.followers.rollup.counts import BYPASSED_IN_WINDOW, IS_TURN
from toolledger.record.followers.rollup.sql import LAST_SLICE, NO_ID, in_window, probe, rendered
from toolledger.record.ledger.changes import THIS_CHANGE
from toolledger.store.database import Connection
from toolledger.store.tables.effects import MAY_HAVE_MET_SECRET, Flag, has_flag

RANGES_A_BATCH = 5_000
STREAM_WAIT = timedelta(seconds=60)
"""A client may run a tool while the response that asks for it still streams. Its intent is recorded at the end."""

Windows = list[tuple[Any, ...]]
"""The arguments that `WINDOWS` takes, one array a column."""


def owner_of(table: str) -> str:
    return f"COALESCE({table}.conversation_id, name_key({table}.user_name))"


def windows_from(source: str) -> str:
    """`source` has a user_name, a conversation_id, a judged_until and the slices from low up to high."""
    return f"""windows AS MATERIALIZED (
        SELECT *, {owner_of("given")} AS owner, first_id_of(low) AS low_id, first_id_of(high) AS high_id
        FROM {source})"""


WINDOWS = windows_from(
    """unnest($2::text[], $3::uuid[], $4::uuid[], $5::bigint[], $6::bigint[])
       AS given (user_name, conversation_id, judged_until, low, high)"""
)


def _newest(table: str, where: str = "true") -> str:
    return f"(SELECT id FROM {probe(table, 'own.conversation_id', where, newest=True)})"


def _next_skill(slice: str) -> str:
    invoked = f"skill IS NOT NULL AND id >= first_id_of({slice})"
    return f"(SELECT slice_of(id) FROM {probe('plugin_usage_events', 'own.conversation_id', invoked)})"


# The stream has surely ended once the main agent has begun another turn, or has replied.
_JUDGED_UNTIL = f"""CASE WHEN {_newest("ai_requests")} IS NULL THEN {NO_ID} ELSE GREATEST($3::uuid,
    {_newest("ai_requests", f"id > $3 AND {rendered(IS_TURN)} AND agent_id IS NULL")},
    {_newest("plugin_usage_events", "id > $3 AND kind = 'reply' AND agent_id IS NULL")}) END"""

# Requests are credited to the skill before them, so a skill that comes or goes changes all up to the next one.
_SKILL_REACH = f"""CASE WHEN (judged_until > {NO_ID} OR {_newest("usage_groups")} IS NOT NULL)
    AND ({_next_skill("lower(part)")} < upper(part)
        OR EXISTS (SELECT FROM slice_facts WHERE (workspace, owner) = ($1, own.conversation_id)
                   AND slice >= lower(part) AND slice < upper(part) AND skill_uses > 0 OFFSET 0))
    THEN COALESCE({_next_skill("upper(part)")} + 1, {LAST_SLICE}) ELSE upper(part) END"""

# A call that sends data is risky after a secret, so a secret that comes or goes changes the count of later senders.
_LATER_SENDERS = f"""CASE WHEN {_newest("tool_calls", MAY_HAVE_MET_SECRET)} IS NOT NULL
        OR (SELECT risky FROM conversation_facts WHERE (workspace, id) = ($1, own.conversation_id)) IS NOT NULL
    THEN (SELECT range_agg(int8range(slice_of(id), slice_of(id), '[]')) FROM (
        SELECT id FROM tool_calls WHERE workspace = $1 AND conversation_id = ANY(ARRAY[own.conversation_id])
        AND conversation_id IS NOT NULL AND id >= first_id_of(lower(parts)) AND {has_flag(Flag.SENDS_DATA)}
        ORDER BY conversation_id, id OFFSET 0) AS senders) END"""

_TAKE = f"""
WITH taken AS (
    DELETE FROM stale_ranges WHERE ctid = ANY(ARRAY(
        SELECT ctid FROM stale_ranges WHERE workspace = $1 AND ($2::uuid[] IS NULL OR conversation_id = ANY($2))
        ORDER BY id LIMIT {RANGES_A_BATCH}))
    RETURNING user_name, conversation_id, int8range(slice_of(first_id), slice_of(last_id), '[]') AS part),
touched AS (SELECT user_name, conversation_id, range_agg(part) AS parts FROM taken GROUP BY 1, 2),
judged AS MATERIALIZED (
    SELECT *, {_JUDGED_UNTIL} AS judged_until, COALESCE(
        (SELECT judged_until FROM conversation_facts WHERE (workspace, id) = ($1, own.conversation_id)), {NO_ID}) AS was
    FROM touched AS own),
widened AS (
    SELECT user_name, conversation_id, judged_until, range_agg(int8range(lower(part), {_SKILL_REACH})) AS parts
    FROM judged AS own, unnest(parts + COALESCE({_LATER_SENDERS}, int8multirange()) + int8multirange(
        CASE WHEN was = judged_until THEN 'empty' ELSE
        int8range(slice_of(LEAST(was, judged_until)), slice_of(GREATEST(was, judged_until)), '[]') END)) AS part
    GROUP BY 1, 2, 3)
SELECT user_name, conversation_id, judged_until, lower(part), upper(part), (SELECT count(*) FROM taken)
FROM widened, unnest(parts) AS part"""

_TELL_THE_INBOX = f"INSERT INTO review_queue SELECT $1, {THIS_CHANGE}, id FROM judged ON CONFLICT DO NOTHING"

_FORGET_BYPASSED = f"""WITH {WINDOWS}, judged AS (DELETE FROM bypassed_calls
    WHERE ctid = ANY(ARRAY(SELECT bypassed_calls.ctid FROM windows, LATERAL {in_window("bypassed_calls")}))
    RETURNING id) {_TELL_THE_INBOX}"""

BYPASSED_IN_WINDOWS = f"""SELECT id, windows.conversation_id
    FROM windows, LATERAL {in_window("tool_calls", where=rendered(BYPASSED_IN_WINDOW))} WHERE judged_until > {NO_ID}"""

_NOTE_BYPASSED = f"""WITH {WINDOWS}, judged AS (
    INSERT INTO bypassed_calls SELECT $1, * FROM ({BYPASSED_IN_WINDOWS}) AS found
    ON CONFLICT (workspace, id) DO UPDATE SET conversation_id = excluded.conversation_id
    RETURNING id) {_TELL_THE_INBOX}"""


def _waited_out() -> UUID:
    return first_id_at(clock.now() - STREAM_WAIT)


async def take_windows(connection: Connection, workspace: str, only: list[UUID] | None) -> tuple[Windows, bool]:
    """Consume a batch of stale ranges, of all conversations or `only` some. Also returns whether more may be left."""
    rows = await connection.fetch(_TAKE, workspace, only, _waited_out())
    if not rows:
        return [], False
    *windows, taken = zip(*rows, strict=True)
    return windows, taken[0] == RANGES_A_BATCH


async def judge_windows(connection: Connection, workspace: str, windows: Windows) -> None:
    await connection.execute(_FORGET_BYPASSED, workspace, *windows)
    await connection.execute(_NOTE_BYPASSED, workspace, *windows)


async def touch_waited_out(connection: Connection) -> None:
    """Time alone makes a call count as bypassed, when nothing follows it."""
    await connection.execute(
        """INSERT INTO stale_ranges (workspace, id, user_name, conversation_id, first_id, last_id)
           SELECT workspace, gen_random_uuid(), user_name, id, unjudged_call, unjudged_call
           FROM conversation_facts WHERE unjudged_call < $1""",
        _waited_out(),
    )
