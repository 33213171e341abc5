"""Sums of tokens and cost by user, client, model and project. A change has its quarter of an hour summed afresh."""

from toolledger.record.followers.rollup.counts import USAGE_TOTALS
from toolledger.record.followers.rollup.sql import (
    LAST_SLICE,
    NO_ID,
    PERIOD_MINUTES,
    added,
    each,
    in_window,
    rendered,
    summed,
)
from toolledger.record.followers.rollup.usage_records import RECORDS_IN_WINDOW
from toolledger.record.followers.rollup.windows import Windows, windows_from
from toolledger.store.database import Connection
from toolledger.store.tables.usage import DIMENSIONS, GRAINS, QUARTER_MINUTES, USAGE_COUNTS

USAGE_PERIOD_MINUTES = tuple(minutes for minutes in PERIOD_MINUTES if minutes >= QUARTER_MINUTES)

_DIMENSIONS, _COUNTS = each("{}", DIMENSIONS), each("{}", USAGE_COUNTS)
_IS_EMPTY = f"num_nonnulls({_COUNTS}) = 0"
_NONE = "NULL::text"
USAGE_COLUMNS = f"conversation_id, start, {_DIMENSIONS}, {_COUNTS}"


def _summed(requests: str) -> str:
    totals = ", ".join(f"{rendered(USAGE_TOTALS[name])} AS {name}" for name in USAGE_COUNTS)
    return f"""SELECT slice_of(id) / {QUARTER_MINUTES} * {QUARTER_MINUTES} AS start,
        COALESCE(served_model, model) AS model, {totals} FROM {requests} GROUP BY 1, 2"""


USED_IN_WINDOW = f"{_summed(in_window('ai_requests'))} UNION ALL {_summed(RECORDS_IN_WINDOW)}"
"""The counts of a row of `windows`, by quarter and model."""


def _described(conversation_id: str) -> str:
    """Usage takes these from its conversation, so that a sum agrees with the conversations that it opens."""
    return f"""LEFT JOIN LATERAL (SELECT client, project FROM conversation_facts
        WHERE (workspace, id) = ($1, {conversation_id}) OFFSET 0) AS described ON true"""


FRESH_USAGE = f"""SELECT * FROM (
    SELECT conversation_id, start, {_DIMENSIONS}, {summed(USAGE_COUNTS)}
    FROM windows {_described("conversation_id")},
        LATERAL ({USED_IN_WINDOW}) AS used
    GROUP BY conversation_id, start, {_DIMENSIONS}) AS summed WHERE NOT {_IS_EMPTY}"""
"""The rows of `conversation_usage` for `windows`."""


def usage_periods_of(quarters: str) -> str:
    grains = " UNION ALL ".join(
        f"SELECT {grain} AS grain, {', '.join(f'{name if name in kept else _NONE} AS {name}' for name in DIMENSIONS)}"
        for grain, kept in enumerate(GRAINS)
    )
    return f"""SELECT * FROM (
        SELECT grain, minutes, start - start % minutes AS start, {each("kept.{}", DIMENSIONS)}, {summed(USAGE_COUNTS)}
        FROM {quarters}, LATERAL ({grains}) AS kept, unnest(ARRAY{list(USAGE_PERIOD_MINUTES)}) AS minutes
        GROUP BY 1, 2, 3, {each("kept.{}", DIMENSIONS)}) AS periods WHERE NOT {_IS_EMPTY}"""


# All of a conversation is summed afresh when its client or project has changed.
_QUARTERS = windows_from(f"""(
    SELECT user_name, conversation_id, {NO_ID} AS judged_until, lower(part) AS low, upper(part) AS high FROM (
        SELECT given.user_name, given.conversation_id, range_agg(CASE
            WHEN (SELECT (client, project) IS DISTINCT FROM (described.client, described.project)
                  FROM conversation_usage WHERE (workspace, conversation_id) = ($1, given.conversation_id)
                  ORDER BY start LIMIT 1)
            THEN int8range(0, {LAST_SLICE})
            ELSE int8range(low - low % {QUARTER_MINUTES},
                           LEAST(high + {QUARTER_MINUTES - 1} - (high - 1) % {QUARTER_MINUTES}, {LAST_SLICE}))
            END) AS parts
        FROM unnest($2::text[], $3::uuid[], $4::bigint[], $5::bigint[]) AS given (user_name, conversation_id, low, high)
            {_described("given.conversation_id")}
        WHERE conversation_id IS NOT NULL GROUP BY 1, 2) AS touched, unnest(parts) AS part) AS given""")

_RECOUNT = f"""
WITH {_QUARTERS},
dropped AS (
    DELETE FROM conversation_usage WHERE ctid = ANY(ARRAY(SELECT found.ctid FROM windows, LATERAL (
        SELECT ctid FROM conversation_usage WHERE (workspace, conversation_id) = ($1, windows.conversation_id)
        AND start >= low AND start < high OFFSET 0) AS found))
    RETURNING *),
fresh AS (
    INSERT INTO conversation_usage (workspace, {USAGE_COLUMNS}) SELECT $1, * FROM ({FRESH_USAGE}) AS fresh RETURNING *),
difference AS (
    SELECT start, {_DIMENSIONS}, {_COUNTS} FROM fresh
    UNION ALL SELECT start, {_DIMENSIONS}, {each("-{}", USAGE_COUNTS)} FROM dropped),
periods AS (
    INSERT INTO period_usage AS stored (workspace, key, grain, minutes, start, {_DIMENSIONS}, {_COUNTS})
    SELECT $1, name_key(ROW({_DIMENSIONS})::text), * FROM ({usage_periods_of("difference")}) AS periods
    ON CONFLICT (workspace, grain, minutes, start, key) DO UPDATE SET {added(USAGE_COUNTS)}
    RETURNING ctid, {_IS_EMPTY} AS is_empty)
SELECT ARRAY(SELECT ctid FROM periods WHERE is_empty)"""


async def recount_usage(connection: Connection, workspace: str, windows: Windows) -> None:
    """Call it once the conversations themselves are recounted."""
    users, conversations, _, lows, highs = windows
    if empty := await connection.fetchval(_RECOUNT, workspace, users, conversations, lows, highs):
        await connection.execute("DELETE FROM period_usage WHERE ctid = ANY($1)", empty)
