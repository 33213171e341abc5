import asyncio
import os
import signal
import ssl

import asyncpg
import pytest
from sqlalchemy import text

from tests.support.postgres import sql
from toolledger.common.errors import BadInput, Unavailable
from toolledger.store.database import Database
from toolledger.store.embedded import EmbeddedPostgres
from toolledger.store.urls import driver_url

HANG_UP = "SELECT pg_terminate_backend(pg_backend_pid())"


async def in_transaction(database, statement):
    async with database.transaction() as connection:
        return await connection.fetchval(statement)


async def by_engine(database, statement):
    async with database.engine.connect() as connection:
        return await connection.scalar(text(statement))


async def by_reader(database, statement):
    async with database.reader.connect() as connection:
        return await connection.scalar(text(statement))


WAYS = [in_transaction, by_engine, by_reader]


@pytest.mark.parametrize("ask", WAYS)
async def test_a_lost_connection_is_an_outage_that_passes(database, ask):
    with pytest.raises(Unavailable):
        await ask(database, HANG_UP)

    assert await ask(database, "SHOW jit") == "off"


@pytest.mark.parametrize("ask", WAYS)
async def test_a_timeout_stays_a_timeout(database, ask):
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(ask(database, "SELECT pg_sleep(60)"), 0.2)

    assert await ask(database, "SELECT 1") == 1


@pytest.mark.parametrize("turns", range(1, 5))
async def test_a_cancelled_transaction_does_not_swallow_the_next(databases, turns):
    async with Database(databases.empty()) as database:
        await in_transaction(database, "SELECT 1")
        cancelled = asyncio.create_task(in_transaction(database, "SELECT pg_sleep(60)"))
        for _ in range(turns):
            await asyncio.sleep(0)
        cancelled.cancel()
        await asyncio.wait([cancelled])

        await in_transaction(database, "CREATE TABLE kept AS SELECT 7")

        assert sql(database.url, "TABLE kept")[0][0] == 7


@pytest.mark.parametrize(("given", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
async def test_commits_are_durable_whatever_the_default(database_url, given, used):
    async with Database(f"{database_url}&synchronous_commit={given}") as database:
        assert await in_transaction(database, "SHOW synchronous_commit") == used


async def test_no_setting_is_sent_in_the_opening_message_where_a_pooler_would_refuse_it(database):
    opening = "SELECT array_agg(name) FROM pg_settings WHERE source = 'client'"

    assert await by_reader(database, opening) == ["client_encoding"]


async def test_a_url_may_have_the_parameters_that_only_libpq_knows(database_url):
    more = "connect_timeout=10&channel_binding=prefer&keepalives=1&keepalives_idle=30&gssencmode=disable&sslsni=1"
    more += "&load_balance_hosts=random&sslcertmode=allow&client_encoding=UTF8&application_name=a%20b&require_auth="

    async with Database(f"{database_url}&{more}") as database:
        assert await in_transaction(database, "SHOW application_name") == "a b"


@pytest.mark.parametrize(
    "parameter",
    [
        *("channel_binding=require", "channel_binding=%72equire", "gssencmode=require", "require_auth=scram-sha-256"),
        *("sslcertmode=require", f"sslcertmode=disable&sslcert={__file__}", "requirepeer=postgres", "sslcrldir=/crl"),
        *("sslsni=0", "hostaddr=127.0.0.1", "oauth_client_secret=hunter2", "load_balance_hosts=often"),
        *(f"sslrootcert={__file__}&sslmode=prefer", "sslkey=/nowhere&sslmode=require", "service=nowhere"),
    ],
)
def test_a_parameter_that_the_driver_would_not_honour_is_refused_by_name(parameter):
    with pytest.raises(BadInput, match=parameter.partition("=")[0]) as refusal:
        Database(f"postgresql://db.example/ledger?{parameter}")

    assert "hunter2" not in str(refusal.value)


def test_a_services_parameters_are_checked_too(tmp_path, monkeypatch):
    (services := tmp_path / "services").write_text("[ledger]\nhost=db.example\nchannel_binding=require")
    monkeypatch.setenv("PGSERVICEFILE", str(services))

    with pytest.raises(BadInput, match="channel_binding"):
        Database("postgresql://?service=ledger")


@pytest.mark.parametrize(
    "urls",
    [
        ("postgresql://u:p@a:1,b:2/ledger?", "postgresql://u:p@b:2,a:1/ledger?"),
        ("postgresql:///ledger?host=a,b&port=1,2&", "postgresql:///ledger?host=b,a&port=2,1&"),
    ],
)
def test_balanced_hosts_are_tried_in_either_order_and_keep_their_ports(urls):
    drawn = {driver_url(f"{urls[0]}load_balance_hosts=random") for _ in range(60)}

    assert drawn == {url[:-1] for url in urls}


def test_the_systems_roots_are_used_with_the_name_checked(tmp_path, monkeypatch):
    (roots := tmp_path / "roots.pem").touch()
    monkeypatch.setenv(ssl.get_default_verify_paths().openssl_cafile_env, str(roots))

    url = driver_url("postgresql://db.example/ledger?sslmode=require&sslrootcert=system")

    assert url.endswith(f"?sslrootcert={roots}&sslmode=verify-full")


async def test_a_wrong_statement_is_no_outage(database):
    with pytest.raises(asyncpg.DivisionByZeroError):
        await in_transaction(database, "SELECT 1 / 0")


async def test_the_embedded_server_is_shared_private_durable_and_back_after_a_kill(tmp_path):
    with EmbeddedPostgres(tmp_path) as postgres:
        with EmbeddedPostgres(tmp_path) as another_command:
            another_command.wait_until_ready()
        async with Database(postgres.url) as database:
            settings = ["listen_addresses", "fsync", "synchronous_commit", "default_toast_compression"]
            assert [await by_reader(database, f"SHOW {name}") for name in settings] == ["", "on", "on", "lz4"]
            await in_transaction(database, "CREATE TABLE kept AS SELECT 7")
            assert (tmp_path / "postgres").stat().st_uid != 0

            os.kill(postgres.pid, signal.SIGKILL)
            with pytest.raises(Unavailable):
                await by_engine(database, "SELECT pg_sleep(60)")
            await asyncio.to_thread(postgres.wait_until_ready)

            assert [await ask(database, "TABLE kept") for ask in WAYS] == [7, 7, 7]
