"""`toolledger disconnect`."""

from pathlib import Path

import click

from toolledger.cli import managed as managed_settings
from toolledger.laptop.connect import PLANNERS, codex
from toolledger.laptop.connect.announcing import announce_disconnected
from toolledger.laptop.connect.changes import disconnecting, record_of
from toolledger.laptop.connect.summary import summary
from toolledger.rules.clients import CLIENTS


@click.command("disconnect")
@click.argument("client", type=click.Choice(list(PLANNERS)))
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@managed_settings.option
@managed_settings.root_option
def command(client: str, dry_run: bool, managed: bool, root: Path | None) -> None:
    """Undo `connect`, and keep whatever else has changed since. The server need not be running."""
    if root := managed_settings.root_of(managed, root):
        managed_settings.disconnect(client, root, dry_run=dry_run)
        return
    title, record = CLIENTS[client].title, record_of(client)
    if record is None:
        click.echo(f"{title} is not connected.")
        if not dry_run:
            restore_sessions(client)
        return
    change = disconnecting(client, record)
    for line in summary(change):
        click.echo(line)
    if not dry_run:
        change.save()
        restore_sessions(client)
        if not announce_disconnected(client):
            click.echo("\nThe server could not be told now, so it may report this machine as silent.")
    click.echo("\nNothing was changed." if dry_run else f"\n{title} is disconnected from its next start.")


def restore_sessions(client: str) -> None:
    if client == "codex" and (count := codex.restore_hidden_sessions()):
        click.echo(f"\n{count} session(s) that an earlier `connect --gateway` had set apart are in Codex's list again.")
