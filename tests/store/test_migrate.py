import asyncio
import pkgutil
import subprocess
import sys
from importlib import import_module

import pytest
from sqlmodel import SQLModel

from tests.store.test_released_stores import STORES
from tests.support.postgres import sql
from toolledger.common.errors import ToolledgerError
from toolledger.server.jobs import run_unclaimed
from toolledger.store import tables
from toolledger.store.backup import load_backup
from toolledger.store.database import Database
from toolledger.store.migrate import migrate, revisions
from toolledger.web.feature import Job

COLUMNS = """SELECT relname::text, attname::text, format_type(atttypid, atttypmod), attnotnull FROM pg_attribute
    JOIN pg_class ON pg_class.oid = attrelid
    WHERE relnamespace::regnamespace::text = $1 AND relkind IN ('r', 'p') AND attnum > 0 AND NOT attisdropped"""
INDEXES = "SELECT tablename::text, replace(indexdef, schemaname || '.', '') FROM pg_indexes WHERE schemaname = $1"


def shape(url, schema):
    rows = [*sql(url, COLUMNS, schema), *sql(url, INDEXES, schema)]
    return {tuple(row) for row in rows if row[0] != "toolledger_schema"}


async def test_the_migrations_build_the_tables_that_the_models_declare(databases):
    for module in pkgutil.iter_modules(tables.__path__):
        import_module(f"{tables.__name__}.{module.name}")
    url = databases.migrated()

    async with Database(url) as database, database.engine.begin() as connection:
        await connection.exec_driver_sql("CREATE SCHEMA declared")
        await connection.exec_driver_sql("SET search_path = declared, public")
        await connection.run_sync(SQLModel.metadata.create_all, checkfirst=False)

    assert shape(url, "public") == shape(url, "declared")


async def test_nodes_that_start_together_migrate_once(databases):
    url = databases.empty()

    async with Database(url) as database:
        await asyncio.gather(*(migrate(database) for _ in range(4)))

    assert [row[0] for row in sql(url, "SELECT version_num FROM toolledger_schema")] == revisions()[-1:]


async def test_data_from_a_newer_release_is_refused(databases):
    url = databases.migrated()
    sql(url, "UPDATE toolledger_schema SET version_num = '9999'")

    async with Database(url) as database:
        with pytest.raises(ToolledgerError, match="newer release"):
            await migrate(database)


async def test_a_store_is_not_upgraded_under_a_node_of_an_earlier_release(databases):
    url = databases.empty()
    load_backup(min(STORES.glob("*.dump")), url)
    [(released,)] = sql(url, "SELECT version_num FROM toolledger_schema")

    async def migrate_meanwhile():
        with pytest.raises(ToolledgerError, match="earlier release is running"):
            await migrate(database)

    async with Database(url) as database:
        await run_unclaimed(database, [Job("any", 1, migrate_meanwhile)])

    assert sql(url, "SELECT version_num FROM toolledger_schema")[0][0] == released


async def test_a_migration_that_fails_names_the_cause_and_changes_nothing(databases):
    url = databases.empty()
    sql(url, "CREATE TABLE tokens ()")

    async with Database(url) as database:
        with pytest.raises(ToolledgerError, match='"tokens" already exists'):
            await migrate(database)

    assert [row[0] for row in sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")] == ["tokens"]


def test_a_start_with_nothing_to_migrate_does_not_load_alembic(database_url):
    script = """import asyncio, sys
from toolledger.store.migrate import Database, migrate
asyncio.run(migrate(Database(sys.argv[1])))
print("alembic" in sys.modules)"""

    assert subprocess.check_output([sys.executable, "-c", script, database_url], text=True) == "False\n"


async def test_each_indexed_start_of_a_text_has_statistics(database):
    """The planner takes none from a partial index, and without them may walk a whole list to find one row."""
    async with database.transaction() as connection:
        indexed = await connection.fetch(
            """SELECT indrelid, key FROM pg_index, generate_series(1, indnatts) AS place,
               pg_get_indexdef(indexrelid, place, false) AS key WHERE key LIKE '"left"(%'"""
        )
        known = await connection.fetch("SELECT stxrelid, pg_get_expr(stxexprs, stxrelid) FROM pg_statistic_ext")

    assert len(indexed) > 5
    assert set(map(tuple, indexed)) <= set(map(tuple, known))
