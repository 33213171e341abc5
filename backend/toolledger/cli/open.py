"""`toolledger open`."""

import asyncio
import sys
from pathlib import Path

import click

from toolledger.cli import local, options
from toolledger.cli.access import server_url
from toolledger.common.principal import Role


@click.command("open")
@options.data_dir
@options.workspace
@click.option("--user", show_default="your login name", help="Who to sign in as.")
@click.option("--role", type=click.Choice(["reviewer", "admin"]), default="admin", show_default=True)
@click.option("--browser/--no-browser", default=True, show_default="in a terminal", help="Open the link too.")
def command(data_dir: Path, workspace: str, user: str | None, role: str, browser: bool) -> None:
    """Print a link that signs one browser in to the console. For someone else, see `toolledger token invite`."""
    link = asyncio.run(local.sign_in_link(data_dir, server_url(data_dir), workspace, user=user, role=Role(role)))
    click.echo(link)
    if browser and sys.stdout.isatty():
        click.launch(link)
