"""`toolledger backup`."""

import asyncio
from pathlib import Path

import click

from toolledger.cli import local, options
from toolledger.common.errors import BadInput
from toolledger.store.backup import holds_a_store, write_backup


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.data_dir
@options.database_url
def command(file: Path, data_dir: Path, database_url: str | None) -> None:
    """Write all workspaces to FILE, which must be new. The server may go on running.

    The file holds the keys that sign tokens, so guard it as you would an admin's token.
    """
    if not (database_url or data_dir.exists()):
        raise BadInput(f"there is no {data_dir} to back up; name the server's --data-dir or --database-url")
    # The store is not migrated, so a backup before an upgrade can be made by either release.
    with local.store_url(data_dir, database_url) as url:
        if not asyncio.run(holds_a_store(url)):
            raise BadInput("this store has nothing to back up; name the server's --data-dir or --database-url")
        write_backup(url, file)
    click.echo(f"Wrote {file} ({file.stat().st_size:,} bytes).")
