"""`toolledger restore`."""

import asyncio
from pathlib import Path

import click

from toolledger.cli import local, options
from toolledger.common.errors import BadInput, ToolledgerError
from toolledger.common.signed_notes import PublicKey
from toolledger.record.proof.backups import digest_of_file, note_restore
from toolledger.store.backup import check_backup, holds_a_store, load_backup
from toolledger.store.database import Database
from toolledger.store.migrate import migrate
from toolledger.store.notary import Notary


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
        inherited = asyncio.run(_take_over(url, Notary.of(data_dir, url), file))
    click.echo(f"Restored {file}. Tokens that were revoked since it was made work again, and erased data is back.")
    for key in inherited:
        click.echo(f"The key {key} signed its journal, and is now trusted here.", err=True)


async def _take_over(url: str, notary: Notary, file: Path) -> set[PublicKey]:
    async with Database(url, notary) as database:
        await migrate(database)
        return await note_restore(database, local.local_user(), digest_of_file(file))
