"""The bulk loader: fills a store that holds the recorded hour with copies of it, and then builds the indexes."""

import asyncio
import io
import shutil
import time

import asyncpg

from bench.growth.copies import HEADER, TRAILER, Hashes, Template
from bench.growth.seed import HOUR
from bench.report import progress
from toolledger.record.followers.rollup.sql import PERIOD_MINUTES, each, summed
from toolledger.record.followers.rollup.totals import PERIOD_COUNTS
from toolledger.record.followers.search import indexer
from toolledger.record.proof.sealing import Sealer
from toolledger.store.database import Database
from toolledger.store.embedded import EmbeddedPostgres
from toolledger.store.journal.adoption import adopt
from toolledger.store.notary import Notary
from toolledger.store.tables.usage import DIMENSIONS, USAGE_COUNTS

COPIED = {
    **dict.fromkeys(("tool_calls", "plugin_usage_events", "ai_requests", "findings"), "ORDER BY id"),
    **dict.fromkeys(("call_keys", "bypassed_calls", "slice_facts", "written_files"), ""),
    **dict.fromkeys(("conversation_facts", "conversation_skill_facts", "session_places", "effect_keys"), ""),
    **dict.fromkeys(("review_items", "review_occurrences"), ""),
    "period_facts": "WHERE minutes <= 60",
    "conversation_usage": "",
    "period_usage": "WHERE minutes <= 60",
}
"""Bodies, the chains of messages, files and hosts are shared by all copies, as the ingest would share them."""
AT_ONCE = 2

_WHILE_LOADING = {"maintenance_work_mem": "1GB", "autovacuum": "off", "max_parallel_maintenance_workers": 0}
_COLUMNS = """SELECT attname, typname FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
_INDEXES = """
    SELECT CASE WHEN indisprimary
        THEN format('ALTER TABLE %s DROP CONSTRAINT %s', indrelid::regclass, indexrelid::regclass)
        ELSE format('DROP INDEX %s', indexrelid::regclass) END,
        pg_get_indexdef(indexrelid) || concat(
            (SELECT string_agg(format('; ALTER INDEX %s ALTER %s SET STATISTICS %s', indexrelid::regclass, attnum,
                                      attstattarget), '')
             FROM pg_attribute WHERE attrelid = indexrelid AND attstattarget >= 0)),
        CASE WHEN indisprimary THEN
            format('ALTER TABLE %s ADD PRIMARY KEY USING INDEX %s', indrelid::regclass, indexrelid::regclass) END
    FROM pg_index WHERE indrelid::regclass::text = ANY($1)
    ORDER BY indrelid"""
_COUNT_REFERENCES = """
    WITH shared AS (SELECT substring(messages FROM at FOR 32) AS digest, count(*) AS count
                    FROM ai_request_nodes, generate_series(1, length(messages), 32) AS at GROUP BY 1)
    UPDATE artifact_payloads AS payload SET ref_count = own.ref_count * $1 - ($1 - 1) * COALESCE(count, 0)
    FROM artifact_payloads AS own LEFT JOIN shared USING (digest) WHERE own.digest = payload.digest"""
_LONGER_PERIODS = f"""
    INSERT INTO period_facts (workspace, subject, user_name, minutes, scope, start, key, name,
        {each("{}", PERIOD_COUNTS)})
    SELECT workspace, subject, user_name, longer, scope, start - start % longer, key, name, {summed(PERIOD_COUNTS)}
    FROM period_facts, unnest(ARRAY{list(PERIOD_MINUTES)}) AS longer WHERE minutes = 60 AND longer > 60
    GROUP BY 1, 2, 3, 4, 5, 6, 7, 8"""
_TARGETS_OF_ALL_COPIES = f"""UPDATE effect_targets SET calls = calls * $1::bigint,
    first_id = overlay(first_id::text PLACING
    regexp_replace(lpad(to_hex(milliseconds_of(first_id) - ($1 - 1) * {HOUR}000), 12, '0'),
    '^.{{8}}', '\\&-') FROM 1)::uuid"""
_USED = each("{}", (*DIMENSIONS, *USAGE_COUNTS))
_LONGER_USAGE_PERIODS = f"""
    INSERT INTO period_usage (workspace, grain, minutes, start, key, {_USED})
    SELECT workspace, grain, longer, start - start % longer, key, {each("{}", DIMENSIONS)}, {summed(USAGE_COUNTS)}
    FROM period_usage, unnest(ARRAY{list(PERIOD_MINUTES)}) AS longer WHERE minutes = 60 AND longer > 60
    GROUP BY 1, 2, 3, 4, 5, {each("{}", DIMENSIONS)}"""


def multiply(data_dir, copies):
    """Returns the seconds that it took."""
    started, overrides = time.perf_counter(), data_dir / "postgres" / "postgresql.auto.conf"
    usual = overrides.read_text()
    overrides.write_text("".join(f"{name} = '{value}'\n" for name, value in _WHILE_LOADING.items()))
    with EmbeddedPostgres(data_dir) as postgres:
        postgres.wait_until_ready()
        asyncio.run(_load(postgres.url, copies))
        asyncio.run(_journal_afresh(postgres.url, data_dir))
    overrides.write_text(usual)
    return time.perf_counter() - started


async def _load(url, copies):
    async with asyncpg.create_pool(url, min_size=AT_ONCE, max_size=AT_ONCE) as pool:
        hashes = Hashes()
        for user, session in await pool.fetch("SELECT user_name, session_id FROM conversation_facts"):
            hashes.note_conversation(user, session)
        for row in await pool.fetch("SELECT * FROM tool_calls"):
            hashes.note_call(row)
        for file in await pool.fetch("SELECT key, user_name, conversation_id, path FROM written_files"):
            hashes.note_file(*file)
        indexes = await pool.fetch(_INDEXES, list(COPIED))
        await pool.execute("; ".join(drop for drop, _, _ in indexes))
        progress(f"writing {copies:,} copies of the hour")
        await asyncio.gather(*(_fill(pool, table, hashes, copies) for table in COPIED))
        await pool.execute(_COUNT_REFERENCES, copies)
        await pool.execute(_LONGER_PERIODS)
        await pool.execute(_TARGETS_OF_ALL_COPIES, copies)
        await pool.execute(_LONGER_USAGE_PERIODS)
        progress(f"building {len(indexes)} indexes")
        await asyncio.gather(*(pool.execute(create) for _, create, _ in indexes))
        await pool.execute("; ".join(key for _, _, key in indexes if key))
        progress("analysing")
        await pool.execute("ANALYZE; CALL rebuild_search()")
        progress("making the search index")
        async with Database(url) as database:
            await indexer.catch_up(database)
        await pool.expire_connections()  # which hands in their counts of changes
        await pool.execute("SELECT pg_sleep(1), pg_stat_reset()")  # or the server would compact what is just built
        await pool.execute("VACUUM ANALYZE")


async def _journal_afresh(url, data_dir):
    """The copies have no entries, so all rows are adopted into a new journal."""
    progress("making the journal")
    shutil.rmtree(data_dir / "checkpoints", ignore_errors=True)
    async with Database(url, Notary.of(data_dir, url)) as database:
        async with database.transaction() as connection:
            await connection.execute("TRUNCATE journal_heads, journal_blocks, journal_pending")
            await connection.execute("INSERT INTO journal_adoption VALUES ('', NULL)")
        await adopt(database)
        await Sealer(database).run()


async def _fill(pool, table, hashes, copies):
    async with pool.acquire() as connection, connection.transaction():
        dump = io.BytesIO()
        await connection.copy_from_query(f"SELECT * FROM {table} {COPIED[table]}", output=dump, format="binary")
        template = Template(dump.getvalue(), await connection.fetch(_COLUMNS, table), hashes)

        async def oldest_first():
            yield HEADER
            for number in reversed(range(copies)):
                yield template.copy(number)
            yield TRAILER

        await connection.execute(f"TRUNCATE {table}")
        await connection.copy_to_table(table, source=oldest_first(), format="binary", freeze=True)
