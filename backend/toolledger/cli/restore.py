"""`toolledger restore`."""

import asyncio
from pathlib import Path

import click

from toolledger.cli import local, options
from toolledger.common.errors import BadInput, ToolledgerError
from toolledger.store.backup import check_backup, holds_a_store, load_backup
from toolledger.store.database import Database
from toolledger.store.migrate import migrate


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@options.data_dir
@options.database_url
def command(file: Path, data_dir: Path, database_url: str | None) -> None:
    """Load a backup into a new data directory or an empty database. Nothing is ever overwritten.

    A backup holds SQL that the database runs, so restore only your own.
    """
    check_backup(file)
    with local.store_url(data_dir, database_url) as url:
        if asyncio.run(holds_a_store(url)):
            raise BadInput("this store already holds data; name a new --data-dir, or an empty database's URL")
        load_backup(file, url)
        if not asyncio.run(holds_a_store(url)):
            raise ToolledgerError("the tables were restored into their old schema; add it to this role's search_path")
        asyncio.run(_bring_up_to_date(url))
    click.echo(f"Restored {file}. Tokens that were revoked since it was made work again, and erased data is back.")


async def _bring_up_to_date(url: str) -> None:
    async with Database(url) as database:
        await migrate(database)
