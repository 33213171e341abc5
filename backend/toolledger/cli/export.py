"""`toolledger export`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import quote

import click
from rich.console import Console
from rich.progress import FileSizeColumn, Progress, SpinnerColumn, TextColumn

from toolledger.cli import options
from toolledger.cli.access import get_access
from toolledger.cli.conditions import filter_of, where_option
from toolledger.cli.downloading import download
from toolledger.common import jsondoc
from toolledger.common.atomic_files import atomic_write
from toolledger.common.errors import BadInput
from toolledger.common.principal import Role


@click.command("export")
@click.argument("list_name", metavar="[LIST]", default="tool-calls")
@click.option(
    "--format", "form", type=click.Choice(["jsonl", "csv"]), help="[default: csv for a .csv file, else jsonl]"
)
@where_option
@click.option("--bodies", is_flag=True, help="Include inputs, and results of up to 1 MiB.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="[default: standard output]")
@options.workspace
@options.data_dir
@options.url
@options.token
def command(
    list_name: str,
    form: str | None,
    where: tuple[str, ...],
    bodies: bool,
    output: Path | None,
    workspace: str,
    data_dir: Path,
    url: str | None,
    token: str | None,
) -> None:
    """Write a list as JSON Lines or CSV, newest first.

    LIST is tool-calls (the default), artifacts, findings, secrets, requests, or any other list of the API.

    \b
    toolledger export --where user=dev-1 --where state=UNATTESTED -o calls.csv
    toolledger export --where project=github.com/acme/app --where effect.kind=HOST
    toolledger export artifacts --where showAll=true --where since=2027-01-01T00:00:00Z --bodies
    """
    form = form or ("csv" if output and output.suffix.lower() == ".csv" else "jsonl")
    query = {
        "format": form,
        "bodies": str(bodies).lower(),
        "filter": jsondoc.dumps(filter_of(where)).decode(),
    }
    access = get_access(data_dir, Role.REVIEWER, workspace, url=url, token=token)
    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("Exporting"), FileSizeColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not (output and console.is_terminal))
    with destination(output) as file, progress:
        task = progress.add_task("", total=None)
        for chunk in download(access, f"/api/export/{quote(list_name, safe='')}", query):
            file.write(chunk)
            progress.advance(task, len(chunk))


@contextmanager
def destination(output: Path | None) -> Iterator[IO[bytes]]:
    """A file gets its name only when it is whole."""
    if output is None:
        yield sys.stdout.buffer
        return
    try:
        is_device = output.exists() and not output.is_file()
        with output.open("wb") if is_device else atomic_write(output) as file:
            yield file
    except OSError as error:
        raise BadInput(f"cannot write {output}: {error.strerror}") from None
