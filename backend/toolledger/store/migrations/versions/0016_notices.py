"""What clients write in the user's name is no prompt, also in the rows that are already stored."""

from itertools import islice

from alembic import op
from sqlalchemy import Connection, text

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.rules.artifacts.summaries import MAX_SUMMARY
from toolledger.store.packing import unpacked
from toolledger.wires.prompts import may_be_injected, split

revision = "0016"
down_revision = "0015"

_ROWS_A_STATEMENT = 500
_EVENT_PROMPTS = "SELECT DISTINCT text_excerpt FROM plugin_usage_events WHERE kind = 'prompt' AND text_excerpt <> ''"
_REQUEST_PROMPTS = "SELECT DISTINCT prompt FROM ai_requests WHERE prompt IS NOT NULL"
_EVENTS = """SELECT workspace, id, text_excerpt, text_digest FROM plugin_usage_events
             WHERE kind = 'prompt' AND text_excerpt = ANY(:excerpts)"""
# A large body is not in this table, so such a prompt is judged by its excerpt.
_BODIES = """SELECT digest, body FROM artifact_payloads
             WHERE (workspace, digest) IN (SELECT * FROM unnest(CAST(:spaces AS text[]), CAST(:digests AS bytea[])))"""
_RECOUNT = """INSERT INTO stale_ranges (workspace, id, user_name, conversation_id, first_id, last_id)
              SELECT workspace, gen_random_uuid(), user_name, conversation_id, id, id FROM changed"""
_MEND_EVENT = f"""WITH changed AS (
    UPDATE plugin_usage_events SET kind = :kind, text_excerpt = :excerpt WHERE (workspace, id) = (:workspace, :id)
    RETURNING *) {_RECOUNT}"""
_MEND_REQUESTS = f"""WITH cleared AS (
    UPDATE ai_requests SET prompt = NULL, brings_notice = true WHERE prompt = ANY(:prompts) RETURNING *),
    changed AS (SELECT DISTINCT ON (workspace, conversation_id) * FROM cleared) {_RECOUNT}"""


def upgrade() -> None:
    connection = op.get_bind()
    connection.exec_driver_sql("ALTER TABLE ai_requests ADD COLUMN brings_notice BOOLEAN")
    if notices := [prompt for prompt in connection.scalars(text(_REQUEST_PROMPTS)) if not split(prompt).typed]:
        connection.execute(text(_MEND_REQUESTS), {"prompts": notices})
    _mend_events(connection)
    connection.exec_driver_sql(
        """CREATE INDEX plugin_usage_events_notices ON plugin_usage_events (workspace, conversation_id, id)
           WHERE kind = 'notice'"""
    )


def _mend_events(connection: Connection) -> None:
    excerpts = list(filter(may_be_injected, connection.scalars(text(_EVENT_PROMPTS))))
    events = iter(connection.execute(text(_EVENTS), {"excerpts": excerpts}).all())
    while some := list(islice(events, _ROWS_A_STATEMENT)):
        keys = {"spaces": [row.workspace for row in some], "digests": [row.text_digest for row in some]}
        bodies = {row.digest: row.body for row in connection.execute(text(_BODIES), keys)}
        changes = []
        for row in some:
            typed = split(_text_in(bodies.get(row.text_digest)) or row.text_excerpt).typed
            excerpt = jsondoc.printable(typed[:MAX_SUMMARY]) or row.text_excerpt
            changes.append(row._asdict() | {"kind": "prompt" if typed else "notice", "excerpt": excerpt})
        connection.execute(text(_MEND_EVENT), changes)


def _text_in(body: bytes | None) -> str | None:
    try:
        return str(jsondoc.loads(unpacked(body))) if body else None
    except BadInput:  # a damaged body must not stop the upgrade
        return None
