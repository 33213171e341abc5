"""Bring a database to this release's schema."""

import logging
from pathlib import Path

import sqlalchemy

from toolledger.common.errors import ToolledgerError
from toolledger.store.database import Database
from toolledger.store.journal.adoption import adopt

_MIGRATIONS = Path(__file__).with_name("migrations")
# No PostgreSQL gets through 2**44 transactions, so every later change sorts after every restored one.
_RENEW_FEED_IF_RESTORED = f"""UPDATE change_feed SET lineage = gen_random_uuid(), base = base + {2**44},
    home = store_home() WHERE home <> store_home()"""

log = logging.getLogger(__name__)


async def migrate(database: Database) -> None:
    """Nodes that start together take turns, and all revisions commit or none does."""
    try:
        async with database.engine.begin() as connection:
            await connection.run_sync(_migrate)
    except sqlalchemy.exc.DBAPIError as error:
        raise ToolledgerError(f"the database could not be migrated, and is unchanged: {error.orig}") from error
    await adopt(database)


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
        log.info("Migrating the database to schema %s", known[-1])
        _upgrade(connection)
    run(_RENEW_FEED_IF_RESTORED)


def _upgrade(connection: sqlalchemy.Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")
