"""`toolledger rescan`."""

import asyncio
from pathlib import Path

import click
from rich.console import Console

from toolledger.cli import local, options, upkeep
from toolledger.cli.wording import counted
from toolledger.common.errors import ToolledgerError
from toolledger.record.upkeep.rescan.redacted_bodies import Tally
from toolledger.record.upkeep.rescan.walk import rescan_all


@click.command("rescan")
@click.option("--dry-run", is_flag=True, help="Only count what would be redacted.")
@options.data_dir
@options.config
@options.database_url
def command(dry_run: bool, data_dir: Path, config_file: Path | None, database_url: str | None) -> None:
    """Redact from all stored data what today's rules and the config file's patterns find."""

    async def run() -> Tally:
        async with upkeep.open_for_upkeep(data_dir, config_file, database_url, changes=not dry_run) as services:
            with Console(stderr=True).status("Scanning") as status:

                def show(tally: Tally) -> None:
                    status.update(f"Scanned {tally.bodies_scanned:,} bodies")

                return await rescan_all(services, by=local.local_user(), dry_run=dry_run, on_progress=show)

    tally = asyncio.run(run())
    changed = f"{tally.bodies_changed:,} bodies and {tally.rows_changed:,} rows"
    click.echo(f"Scanned {tally.bodies_scanned:,} bodies. {'Would redact' if dry_run else 'Redacted'} {changed}.")
    if tally.bodies_failed:
        raise ToolledgerError(f"the scanner failed on {counted(tally.bodies_failed, 'body', 'bodies')}, listed above")
