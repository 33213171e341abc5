"""Bring a database to this release's schema."""

import asyncio
import logging
import time
from pathlib import Path

import sqlalchemy

from toolledger.common.errors import ToolledgerError
from toolledger.store.database import Database
from toolledger.store.journal.adoption import adopt

_MIGRATIONS = Path(__file__).with_name("migrations")
# No PostgreSQL gets through 2**44 transactions, so every later change sorts after every restored one.
_RENEW_FEED_IF_RESTORED = f"""UPDATE change_feed SET lineage = gen_random_uuid(), base = base + {2**44},
    home = store_home() WHERE home <> store_home()"""
# A step whose process was killed stops within a second, and so does not hold up the next attempt.
_FOR_LONG_STEPS = """DO $$ BEGIN
    SET LOCAL statement_timeout = 0;
    SET LOCAL maintenance_work_mem = '256MB';
    SET LOCAL work_mem = '64MB';
    BEGIN SET LOCAL client_connection_check_interval = '1s';
    EXCEPTION WHEN invalid_parameter_value THEN NULL;  -- a server on Windows cannot
    END;
END $$"""
# A node of any release holds its jobs' locks, and takes them only once it has migrated.
_HAS_RUNNING_NODE = """SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database
    WHERE datname = current_database() AND locktype = 'advisory' AND classid = hashtext('toolledger job')::oid"""
REPORT_SECONDS = 10

log = logging.getLogger(__name__)


async def migrate(database: Database) -> None:
    """Nodes that start together take turns, and all revisions commit or none does."""
    reporting = asyncio.create_task(_report_time())
    try:
        async with database.engine.begin() as connection:
            await connection.run_sync(_migrate)
    except sqlalchemy.exc.DBAPIError as error:
        raise ToolledgerError(f"the database could not be migrated, and is unchanged: {error.orig}") from error
    finally:
        reporting.cancel()
    await adopt(database)


async def _report_time() -> None:
    started = time.monotonic()
    while True:
        await asyncio.sleep(REPORT_SECONDS)
        log.info("Still migrating, after %.0f s. It is safe to stop and start again", time.monotonic() - started)


def revisions() -> list[str]:
    """A revision's file name starts with its id, so a start with nothing to do never loads Alembic."""
    return sorted(path.stem.partition("_")[0] for path in (_MIGRATIONS / "versions").glob("[0-9]*.py"))


def require_known(revision: str, what: str) -> None:
    if revision not in (known := revisions()):
        raise ToolledgerError(
            f"{what} was written by a newer release of toolledger (schema {revision}; this release knows "
            f"up to {known[-1]}), so upgrade toolledger to open it"
        )


def _migrate(connection: sqlalchemy.Connection) -> None:
    run, known = connection.exec_driver_sql, revisions()
    if (encoding := run("SHOW server_encoding").scalar()) != "UTF8":
        raise ToolledgerError(f"the database's encoding is {encoding}; create one with ENCODING 'UTF8'")
    run("SELECT pg_advisory_xact_lock(hashtext('toolledger'), hashtext('migrate'))")
    current = None
    if run("SELECT 1 FROM pg_class WHERE relname = 'toolledger_schema' AND pg_table_is_visible(oid)").scalar():
        current = run("SELECT version_num FROM toolledger_schema").scalar()
    if current:
        require_known(current, "this database")
    if current != known[-1]:
        if run(_HAS_RUNNING_NODE).scalar():  # it would fail on the new tables, or write rows without entries
            raise ToolledgerError(
                "a server of an earlier release is running on this database; stop it, and this release will upgrade it"
            )
        log.info("Migrating the database to schema %s", known[-1])
        _upgrade(connection, current)
    run(_RENEW_FEED_IF_RESTORED)


def _upgrade(connection: sqlalchemy.Connection, current: str | None) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    if not current:
        command.upgrade(config, "head")
        return
    connection.exec_driver_sql(_FOR_LONG_STEPS)
    steps = list(ScriptDirectory.from_config(config).iterate_revisions("head", current))
    for number, step in enumerate(reversed(steps), start=1):
        title = Path(step.path).stem.partition("_")[2].replace("_", " ")
        log.info("Step %d of %d: %s", number, len(steps), title)
        command.upgrade(config, step.revision)
