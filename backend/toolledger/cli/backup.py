"""`toolledger backup`."""

import asyncio
from pathlib import Path

import click

from toolledger.cli import local, options
from toolledger.common.errors import BadInput
from toolledger.record.proof.backups import digest_of_file, note_backup
from toolledger.store.backup import holds_a_store, write_backup
from toolledger.store.database import Database
from toolledger.store.notary import Notary


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.data_dir
@options.database_url
def command(file: Path, data_dir: Path, database_url: str | None) -> None:
    """Write all workspaces to FILE, which must be new. The server may go on running.

    The file holds the keys that sign tokens, so guard it as you would an admin's token. It does not hold the
    journal's key.
    """
    if not (database_url or data_dir.exists()):
        raise BadInput(f"there is no {data_dir} to back up; name the server's --data-dir or --database-url")
    # The store is not migrated, so a backup before an upgrade can be made by either release.
    with local.store_url(data_dir, database_url) as url:
        if not asyncio.run(holds_a_store(url)):
            raise BadInput("this store has nothing to back up; name the server's --data-dir or --database-url")
        write_backup(url, file)
        asyncio.run(_put_on_record(url, Notary.of(data_dir, url), file))
    click.echo(f"Wrote {file} ({file.stat().st_size:,} bytes).")


async def _put_on_record(url: str, notary: Notary, file: Path) -> None:
    async with Database(url, notary) as database:
        await note_backup(database, local.local_user(), digest_of_file(file))
