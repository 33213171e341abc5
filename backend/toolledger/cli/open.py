"""`toolledger open`."""

import asyncio
import sys
from pathlib import Path

import click

from toolledger.cli import local, options
from toolledger.cli.access import server_url


@click.command("open")
@options.data_dir
@options.workspace
@click.option("--user", show_default="your login name", help="Who to sign in as.")
@click.option("--browser/--no-browser", default=True, show_default="in a terminal", help="Open the link too.")
def command(data_dir: Path, workspace: str, user: str | None, browser: bool) -> None:
    """Print a link that signs one browser in to the console, as an admin of the workspace."""
    link = asyncio.run(local.sign_in_link(data_dir, server_url(data_dir), workspace, user=user))
    click.echo(link)
    if browser and sys.stdout.isatty():
        click.launch(link)
