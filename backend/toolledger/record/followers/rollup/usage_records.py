"""The clients' records of usage, which are stored in groups, as rows."""

from toolledger.store.tables.usage import QUARTER_MINUTES, TOKEN_COUNTS, USAGE_GROUPS

_FIGURES = ", ".join((*TOKEN_COUNTS, "cost_microdollars"))


def records_of(groups: str) -> str:
    """A row for each request in these groups. Its `id` holds its time, like that of a gateway request."""
    return f"""(SELECT user_name, client, session_id, conversation_id, model, has_response_ids, record.*,
            first_id_at(milliseconds_of(groups.id) + offset_ms) AS id
        FROM ({groups}) AS groups, unnest(keys, offsets_ms, {_FIGURES}) AS record (key, offset_ms, {_FIGURES}))"""


def is_unrelayed(record: str) -> str:
    return f"NOT EXISTS (SELECT FROM relayed_usage WHERE (workspace, key) = ($1, {record}.key) OFFSET 0)"


_GROUPS_IN_WINDOW = f"""SELECT * FROM {USAGE_GROUPS} WHERE workspace = $1
    AND conversation_id = ANY(ARRAY[windows.conversation_id]) AND conversation_id IS NOT NULL
    AND id >= first_id_of(low - low % {QUARTER_MINUTES}) AND id < high_id ORDER BY conversation_id, id OFFSET 0"""

RECORDS_IN_WINDOW = f"""(
    SELECT *, model AS served_model, 'completed' AS status, 'turn' AS purpose
    FROM {records_of(_GROUPS_IN_WINDOW)} AS record WHERE id >= low_id AND id < high_id AND {is_unrelayed("record")}
    ) AS ai_requests"""
"""Those that the gateway has not counted. They take the name and columns of its requests, and so are counted alike."""
