"""What is known about a conversation besides its counts. Each part takes a probe or a bounded walk."""

from toolledger.record.followers.rollup.counts import IS_TURN, MAY_HAVE_BYPASSED
from toolledger.record.followers.rollup.sql import NO_ID, probe, project_of, rendered
from toolledger.record.ledger.revision import CALLS, EVENTS, REQUESTS, TABLES
from toolledger.store.tables.rollups import IS_SAID
from toolledger.store.tables.usage import USAGE_GROUPS

ROWS_SEARCHED = 50
"""For the title, from the start; for the model, from the end."""

ROWS_OVERLAPPING = 8
"""The latest requests, and calls, among which the one that ended last is looked for."""

DESCRIBED = (
    *("session_id", "parent_session_id", "client", "model", "title", "title_words", "project"),
    *("first_at", "last_at", "unjudged_call"),
)

_OWN = "own.conversation_id"
_ENDS = " UNION ALL ".join(
    f"SELECT id, session_id, client FROM {probe(table, _OWN, newest=newest)}"
    for table in (*TABLES, USAGE_GROUPS)
    for newest in (False, True)
)
_FIRST_SAID = probe(EVENTS, _OWN, rendered(IS_SAID), rows=ROWS_SEARCHED)
_FIRST_REQUESTS, _LAST_REQUESTS = (probe(REQUESTS, _OWN, newest=end, rows=ROWS_SEARCHED) for end in (False, True))
_LAST_USAGE = probe(USAGE_GROUPS, _OWN, newest=True, rows=ROWS_OVERLAPPING)
_LAST_IN_GROUP = "milliseconds_of(id) + offsets_ms[cardinality(keys)]"
_IS_UNJUDGED = f"own.judged_until > {NO_ID} AND id >= own.judged_until AND {rendered(MAY_HAVE_BYPASSED)}"

_TITLE = f"""(SELECT (array_agg(text ORDER BY id))[1] FROM (
    (SELECT id, text_excerpt AS text FROM {_FIRST_SAID} WHERE kind = 'prompt' AND text_excerpt IS NOT NULL LIMIT 1)
    UNION ALL (SELECT id, prompt FROM {_FIRST_REQUESTS} WHERE {rendered(IS_TURN)} AND prompt IS NOT NULL LIMIT 1)
    ) AS prompts)"""
_MODEL = f"""COALESCE(
    (SELECT model FROM {_LAST_REQUESTS} WHERE model IS NOT NULL AND {rendered(IS_TURN)} AND agent_id IS NULL LIMIT 1),
    (SELECT model FROM {_LAST_REQUESTS} WHERE model IS NOT NULL LIMIT 1),
    (SELECT model FROM {_LAST_USAGE} WHERE model IS NOT NULL ORDER BY {_LAST_IN_GROUP} DESC, model LIMIT 1))"""
_USED_AT = f"(SELECT to_timestamp(max({_LAST_IN_GROUP}) / 1000.0) FROM {_LAST_USAGE})"
_PARENT = f"(SELECT parent_session_id FROM {probe(REQUESTS, _OWN)})"
_ANSWERED_AT = f"""(SELECT to_timestamp(max(milliseconds_of(id) + round(latency_ms)) / 1000.0)
    FROM {probe(REQUESTS, _OWN, newest=True, rows=ROWS_OVERLAPPING)})"""
_RAN_AT = f"""(SELECT date_trunc('milliseconds', max(ran_at))
    FROM {probe(CALLS, _OWN, newest=True, rows=ROWS_OVERLAPPING)})"""

DESCRIPTION = f"""LATERAL (
    SELECT *, words_of(title) AS title_words FROM (
        SELECT min(session_id) AS session_id, min(client) AS client, {_MODEL} AS model, {_TITLE} AS title,
            to_timestamp(min(milliseconds_of(id)) / 1000.0) AS first_at,
            GREATEST(to_timestamp(max(milliseconds_of(id)) / 1000.0), {_ANSWERED_AT}, {_RAN_AT}, {_USED_AT})
                AS last_at,
            {_PARENT} AS parent_session_id, {project_of(_OWN)} AS project,
            (SELECT id FROM {probe(CALLS, _OWN, _IS_UNJUDGED)}) AS unjudged_call
        FROM ({_ENDS}) AS ends OFFSET 0) AS found) AS described"""
"""The columns in `DESCRIBED`, for a row called `own` with a conversation_id and a judged_until."""
