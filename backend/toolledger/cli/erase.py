"""`toolledger erase`."""

import asyncio
from pathlib import Path

import click

from toolledger.cli import local, options, upkeep
from toolledger.cli.wording import counted
from toolledger.record.ledger.revision import CALLS, EVENTS, REQUESTS
from toolledger.record.upkeep.erasure import erase
from toolledger.store.tables.usage import USAGE_GROUPS


@click.command("erase")
@click.option("--user", help="Erase what was recorded about this user.")
@click.option(
    "--session", "session_id", help="Erase this session and its sub-agents; with --user, only that user's part of it."
)
@click.option("--dry-run", is_flag=True, help="Only count what would be erased.")
@click.option("--yes", is_flag=True, help="Do not ask first.")
@options.workspace
@options.data_dir
@options.config
@options.database_url
def command(
    user: str | None,
    session_id: str | None,
    dry_run: bool,
    yes: bool,
    workspace: str,
    data_dir: Path,
    config_file: Path | None,
    database_url: str | None,
) -> None:
    """Erase one user's or one session's calls, events, requests and bodies, for good. The audit trail records it."""
    if not (user or session_id) or "" in (user, session_id):
        raise click.UsageError("name a --user or a --session")

    async def run(*, dry_run: bool) -> str:
        async with upkeep.open_for_upkeep(data_dir, config_file, database_url, changes=not dry_run) as services:
            rows = await erase(
                services, workspace, user=user, session_id=session_id, by=local.local_user(), dry_run=dry_run
            )
        calls, events = counted(rows[CALLS], "call"), counted(rows[EVENTS], "hook event")
        usage = ", with the usage that clients reported" if rows[USAGE_GROUPS] else ""
        return f"{calls}, {events} and {counted(rows[REQUESTS], 'request')}{usage}"

    if dry_run:
        return click.echo(f"Would erase {asyncio.run(run(dry_run=True))}.")
    if not yes:
        click.confirm(f"Erase {asyncio.run(run(dry_run=True))} for good?", abort=True)
    click.echo(f"Erased {asyncio.run(run(dry_run=False))}.")
    return click.echo("`toolledger purge` clears them from the database's files too.", err=True)
