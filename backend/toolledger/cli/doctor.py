"""`toolledger doctor`."""

import asyncio
from itertools import groupby
from pathlib import Path

import click

from toolledger.cli import options
from toolledger.laptop.connect.checkup import Health, check_connection

_COLOURS = {Health.OK: "green", Health.OFF: None, Health.WARNING: "yellow", Health.BROKEN: "red"}


@click.command("doctor")
@click.option("--store", is_flag=True, help="Check the store instead, as `toolledger verify` does.")
@options.data_dir
@options.database_url
def command(store: bool, data_dir: Path, database_url: str | None) -> None:
    """Say which vantage points work, and how to mend the rest. The status is 1 if anything is broken."""
    sound = _check_store(data_dir, database_url) if store else _check_vantage_points()
    click.get_current_context().exit(0 if sound else 1)


def _check_store(data_dir: Path, database_url: str | None) -> bool:
    from toolledger.cli.verify import check_store  # a laptop may not have the server's side

    return asyncio.run(check_store(data_dir, database_url))


def _check_vantage_points() -> bool:
    sound = True
    for section, checks in groupby(check_connection(), key=lambda check: check.section):
        click.secho(section, bold=True)
        for check in checks:
            health = click.style(f"{check.health:<8}", fg=_COLOURS[check.health])
            click.echo(f"  {check.subject:<9}{health} {check.detail}")
            sound &= check.health is not Health.BROKEN
    return sound
