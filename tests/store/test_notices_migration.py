from importlib import import_module
from uuid import uuid4

from alembic.migration import MigrationContext
from alembic.operations import Operations

from tests.support.postgres import sql
from toolledger.common import jsondoc
from toolledger.store.bodies import Body
from toolledger.store.database import Database

MIXED = f"<ide_selection>{'x = 1; ' * 400}</ide_selection>\nRound the totals"
TEXTS = [MIXED, "<task-notification>Done</task-notification>", "<bug_report>Totals</bug_report>"]
EVENT = """INSERT INTO plugin_usage_events
           (workspace, id, user_name, client, vantage, name, kind, text_excerpt, text_digest)
           VALUES ('w', $1, 'u', 'claude-code', 'hook', 'UserPromptSubmit', 'prompt', $2, $3)"""
BODY = "INSERT INTO artifact_payloads (workspace, digest, size, ref_count, pins, body) VALUES ('w', $1, $2, 1, 0, $3)"
REQUEST = """INSERT INTO ai_requests (workspace, id, user_name, thread, conversation_id, wire, provider, path, purpose,
                 streamed, status, tool_call_count, message_count, secret_count, latency_ms, request_bytes,
                 request_sha256, prompt)
             VALUES ('w', $1, 'u', 't', $1, 'chat', 'openai', '/', 'turn', false, 'completed', 0, 1, 0, 1, 1, '', $2)"""


def upgrade(connection):
    connection.exec_driver_sql("ALTER TABLE ai_requests DROP COLUMN brings_notice")
    connection.exec_driver_sql("DROP INDEX plugin_usage_events_notices")
    with Operations.context(MigrationContext.configure(connection)):
        import_module("toolledger.store.migrations.versions.0016_notices").upgrade()


async def test_stored_prompts_are_sorted_into_typed_words_and_notices(databases):
    url = databases.migrated()
    for id, text in zip(sorted(uuid4() for _ in TEXTS), TEXTS, strict=True):
        body = Body(jsondoc.canonical(text))
        sql(url, BODY, body.digest, len(body.data), body.packed)
        sql(url, EVENT, id, text[:200], body.digest)
    for prompt in ("Attached media from tool result:", "Round the totals"):
        sql(url, REQUEST, uuid4(), prompt)

    async with Database(url) as database, database.engine.begin() as connection:
        await connection.run_sync(upgrade)

    assert [tuple(row) for row in sql(url, "SELECT kind, text_excerpt FROM plugin_usage_events ORDER BY id")] == [
        ("prompt", "Round the totals"),
        ("notice", TEXTS[1]),
        ("prompt", TEXTS[2]),
    ]
    requests = sql(url, "SELECT prompt, brings_notice FROM ai_requests ORDER BY prompt")
    assert list(map(tuple, requests)) == [("Round the totals", None), (None, True)]
