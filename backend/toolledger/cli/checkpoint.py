"""`toolledger checkpoint`."""

import asyncio
from pathlib import Path

import click

from toolledger.cli import local, options
from toolledger.common.errors import NotFound
from toolledger.common.principal import DEFAULT_WORKSPACE
from toolledger.record.proof.sealing import Sealer

_HAS_JOURNAL = """SELECT EXISTS (SELECT FROM journal_heads WHERE workspace = $1)
                      OR EXISTS (SELECT FROM journal_pending WHERE workspace = $1)"""


@click.command("checkpoint")
@click.option("--key", "key_only", is_flag=True, help="Print the public key that signs checkpoints instead.")
@options.workspace
@options.data_dir
@options.database_url
def command(key_only: bool, workspace: str, data_dir: Path, database_url: str | None) -> None:
    """Print a signed note that covers all that has been recorded so far.

    Keep it where the database's owner cannot reach. `toolledger verify --checkpoint` then finds a rollback or a
    rewritten history.
    """
    local.require_store(data_dir, database_url)

    async def run() -> None:
        async with local.open_store(data_dir, database_url) as database:
            key = database.notary.key.public
            if key_only:
                return click.echo(key)
            async with database.transaction() as connection:
                if workspace != DEFAULT_WORKSPACE and not await connection.fetchval(_HAS_JOURNAL, workspace):
                    raise NotFound(f"nothing has been recorded in a workspace named {workspace}")
            click.echo((await Sealer(database).seal(workspace)).encode(), nl=False)
            return click.echo(f"Signed with the key {key}", err=True)

    asyncio.run(run())
