"""The writer on a database that operators and other nodes also act on."""

import asyncio

import asyncpg
import pytest

from tests.ledger.agent_runs import hooked
from tests.support.postgres import sql
from toolledger.common.errors import Unavailable
from toolledger.record.ledger import Report

BLOCKED = "FROM pg_locks WHERE NOT granted AND relation = 'tool_calls'::regclass"


@pytest.fixture
def database_url(databases):
    return databases.migrated()


@pytest.fixture
async def operator(database_url):
    connection = await asyncpg.connect(database_url)
    yield connection
    await connection.close()


async def until(connection, query):
    async with asyncio.timeout(20):
        while True:
            if await connection.fetchval(query):
                return
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("limit", ["lock_timeout", "statement_timeout"])
async def test_a_report_waits_for_a_lock_past_the_operators_limit(open_ledger, principal, operator, stored, limit):
    name = await operator.fetchval("SELECT current_database()")
    await operator.execute(f"ALTER DATABASE {name} SET {limit} = '500ms'")
    ledger = await open_ledger()
    await operator.execute("BEGIN; LOCK TABLE tool_calls")
    recording = asyncio.create_task(ledger.record(principal, Report([hooked(call_id="a")])))

    await until(operator, f"SELECT true {BLOCKED} AND clock_timestamp() - waitstart > '600 ms'")
    await operator.execute("COMMIT")
    await recording

    assert len(await stored("tool_calls")) == 1


async def test_a_statement_that_an_operator_cancels_is_an_outage_that_passes(ledger, principal, operator):
    await operator.execute("BEGIN; LOCK TABLE tool_calls")
    recording = asyncio.create_task(ledger.record(principal, Report([hooked(call_id="a")]), persistent=True))

    await until(operator, f"SELECT pg_cancel_backend(pid) {BLOCKED}")
    with pytest.raises(Unavailable):
        await recording
    await operator.execute("COMMIT")

    await until(operator, "SELECT true FROM tool_calls WHERE tool_use_id = 'a'")


@pytest.mark.parametrize("table", ["tool_calls", "artifact_payloads"])
async def test_recording_goes_on_after_another_node_adds_a_column(database_url, ledger, principal, stored, table):
    await ledger.record(principal, Report([hooked(call_id="a")]))
    sql(database_url, f"ALTER TABLE {table} ADD COLUMN newer text")

    await ledger.record(principal, Report([hooked(call_id="b")]))

    assert len(await stored("tool_calls")) == 2
