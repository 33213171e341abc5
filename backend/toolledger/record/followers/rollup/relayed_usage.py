"""Finds the requests that both the gateway and a client's record tell of. The gateway's account is the one to count."""

from collections.abc import Iterable, Iterator
from uuid import UUID

from asyncpg import Record

from toolledger.record.followers.rollup.sql import LAST_SLICE, in_window
from toolledger.record.followers.rollup.usage_records import (
    RECORDS_IN_WINDOW,
    is_unrelayed,
    records_of,
)
from toolledger.record.followers.rollup.windows import WINDOWS, Windows
from toolledger.store import journal
from toolledger.store.database import Connection
from toolledger.store.tables.usage import QUARTER_MINUTES, USAGE_GROUPS

MAX_SKEW_SECONDS = 600
"""A record has the time of its client's clock, and a request that of the server's."""

_SKEW, _LONGEST_REQUEST = MAX_SKEW_SECONDS // 60, 60  # in minutes

_MAY_HAVE_PAIRS = f"""SELECT EXISTS (SELECT FROM relayed_usage WHERE workspace = $1)
    OR EXISTS (SELECT FROM {USAGE_GROUPS} WHERE workspace = $1)
    AND EXISTS (SELECT FROM ai_requests WHERE workspace = $1)"""

_WITHOUT_REQUEST = f"""ctid = ANY(ARRAY(WITH {WINDOWS}
    SELECT pair.ctid FROM windows, LATERAL (
        SELECT ctid, request_id FROM relayed_usage WHERE (workspace, conversation_id) = ($1, windows.conversation_id)
        AND request_id >= low_id AND request_id < high_id ORDER BY request_id OFFSET 0) AS pair
    WHERE conversation_id IS DISTINCT FROM (
        SELECT request.conversation_id FROM ai_requests AS request WHERE (workspace, id) = ($1, request_id))))"""
"""Pairs whose request is gone, or has moved to another conversation."""


def _record_with(key: str) -> str:
    groups = f"SELECT * FROM {USAGE_GROUPS} WHERE keys @> ARRAY[{key}] OFFSET 0"
    return f"LATERAL (SELECT * FROM {records_of(groups)} AS record WHERE record.key = {key}) AS record"


_KEY = "usage_key(ai_requests.workspace, ai_requests.user_name, response_id)"
_TELLS_NO_LESS = "(ai_requests.input_tokens IS NOT NULL OR record.input_tokens IS NULL)"
_BY_ID = f"""WITH {WINDOWS}
    SELECT record.key, request.conversation_id, request.id
    FROM windows, LATERAL (SELECT * FROM {RECORDS_IN_WINDOW}) AS record, LATERAL (
        SELECT conversation_id, id FROM ai_requests WHERE (workspace, {_KEY}) = ($1, record.key)
        AND response_id IS NOT NULL AND {_TELLS_NO_LESS} ORDER BY workspace, {_KEY} LIMIT 1) AS request
    WHERE has_response_ids
    UNION ALL SELECT record.key, ai_requests.conversation_id, ai_requests.id
    FROM windows, LATERAL {in_window("ai_requests")}, {_record_with(_KEY)}
    WHERE response_id IS NOT NULL AND {_TELLS_NO_LESS} AND {is_unrelayed("record")}"""


def _groups_around(low: str, high: str, whose: str) -> str:
    return f"""LATERAL (SELECT * FROM {USAGE_GROUPS} WHERE workspace = $1 AND NOT has_response_ids
        AND id >= first_id_of(GREATEST({low} - {_SKEW + QUARTER_MINUTES}, 0))
        AND id < first_id_of(LEAST({high} + {_LONGEST_REQUEST + _SKEW}, {LAST_SLICE}))
        AND {whose} OFFSET 0) AS nearby"""


_OWN = (
    "conversation_id = ANY(ARRAY[windows.conversation_id]) AND conversation_id IS NOT NULL ORDER BY conversation_id, id"
)
# A request that names no session may be in any of its user's.
_NEARBY_WITHOUT_IDS = f"""SELECT nearby.* FROM windows, {_groups_around("low", "high", _OWN)}
    UNION SELECT nearby.* FROM windows, LATERAL (
        SELECT DISTINCT slice_of(id) AS minute FROM {in_window("ai_requests", where="session_id IS NULL")}) AS unnamed,
        {_groups_around("minute", "minute + 1", "user_name = windows.user_name")}"""
_PROMPT_SIZE = "{0}.input_tokens::bigint + {0}.cache_read_tokens + {0}.cache_write_tokens"
_BY_SIZE = f"""WITH {WINDOWS}
    SELECT record.key, request.conversation_id, request.id
    FROM {records_of(_NEARBY_WITHOUT_IDS)} AS record, LATERAL (
        SELECT conversation_id, id,
            abs(milliseconds_of(id) + latency_ms / 2 - milliseconds_of(record.id)) - latency_ms / 2 AS gap
        FROM ai_requests WHERE workspace = $1 AND user_name = ANY(ARRAY[record.user_name]) AND user_name IS NOT NULL
        AND id >= first_id_of(GREATEST(slice_of(record.id) - {_LONGEST_REQUEST + _SKEW}, 0))
        AND id < first_id_of(slice_of(record.id) + {_SKEW + 1})
        AND COALESCE(client, record.client) = record.client
        AND COALESCE(session_id, record.session_id) = record.session_id
        AND {_PROMPT_SIZE.format("ai_requests")} = {_PROMPT_SIZE.format("record")}
        AND NOT EXISTS (SELECT FROM relayed_usage WHERE (workspace, conversation_id, request_id)
                        = ($1, ai_requests.conversation_id, ai_requests.id) OFFSET 0)
        AND {is_unrelayed("record")} ORDER BY user_name, id OFFSET 0) AS request
    WHERE gap <= {MAX_SKEW_SECONDS * 1000} ORDER BY gap"""

_NOTE = """INSERT INTO relayed_usage SELECT $1, * FROM unnest($2::bigint[], $3::uuid[], $4::uuid[])
    ON CONFLICT DO NOTHING"""
_TOUCH = f"""INSERT INTO stale_ranges (workspace, id, user_name, conversation_id, first_id, last_id)
    SELECT $1, gen_random_uuid(), user_name, conversation_id, id, id
    FROM unnest($2::bigint[]) AS changed, {_record_with("changed")}"""


async def pair_usage(connection: Connection, workspace: str, windows: Windows) -> bool:
    """Returns whether that has left more to count, as a record may lie outside the windows."""
    if not await connection.fetchval(_MAY_HAVE_PAIRS, workspace):
        return False
    # The index of keys is read by a bitmap scan alone.
    await connection.execute("SET LOCAL enable_bitmapscan = on")
    changed = await journal.delete(connection, "relayed_usage", _WITHOUT_REQUEST, workspace, *windows, returning="key")
    for statement in (_BY_ID, _BY_SIZE):
        if pairs := list(_one_to_one(await connection.fetch(statement, workspace, *windows))):
            changed += await journal.insert(connection, "relayed_usage", _NOTE, workspace, *zip(*pairs, strict=True))
    if changed:
        await connection.execute(_TOUCH, workspace, [row["key"] for row in changed])
    await connection.execute("SET LOCAL enable_bitmapscan = off")
    return bool(changed)


def _one_to_one(candidates: Iterable[Record]) -> Iterator[Record]:
    """The first candidates, with no record and no request twice."""
    taken = set[int | UUID]()
    for pair in candidates:
        if taken.isdisjoint(both := (pair["key"], pair["id"])):
            taken.update(both)
            yield pair
