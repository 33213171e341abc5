"""`toolledger purge`."""

import asyncio
from datetime import timedelta
from pathlib import Path

import click
from rich.console import Console

from toolledger.cli import local, options, upkeep
from toolledger.common.locations import running_server_url
from toolledger.record.followers.search import indexer
from toolledger.record.upkeep.ageing import PIN_LIFE, sweep_abandoned_bodies
from toolledger.record.upkeep.purging import clear_cluster, rewrite_tables
from toolledger.store.database import outages
from toolledger.store.embedded import EmbeddedPostgres


@click.command("purge")
@options.data_dir
@options.database_url
def command(data_dir: Path, database_url: str | None) -> None:
    """Clear what was erased, expired or redacted from the database's files, statistics, WAL and log.

    It removes no record. Each table is locked while it is copied, so stop the server first if the store is large.
    """
    local.require_store(data_dir, database_url)
    is_embedded = local.is_embedded(data_dir, database_url)

    async def run() -> None:
        async with local.open_store(data_dir, database_url) as database:
            await indexer.catch_up(database)  # a server's own may not have come to what expired yet
            await upkeep.bring_followers_up_to_date(database)
            is_idle = is_embedded and not running_server_url(data_dir)
            await sweep_abandoned_bodies(database, timedelta(0) if is_idle else PIN_LIFE)
            connection = await database.connect()
            try:
                with outages(connection), Console(stderr=True).status("Purging") as status:
                    await rewrite_tables(connection, status.update)
                    if is_embedded:
                        await clear_cluster(connection, status.update)
                        EmbeddedPostgres(data_dir).empty_log()
            finally:
                await connection.close()

    asyncio.run(run())
    if is_embedded:
        click.echo("Purged the database's files, statistics, WAL and log. Backups keep what they hold.")
    else:
        click.echo(
            "Rewrote the tables. This PostgreSQL's statistics, WAL, logs and backups are for its admin to clear."
        )
