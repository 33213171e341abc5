"""`--managed`, for `connect` and `disconnect`."""

import stat
import sys
from pathlib import Path

import click

from toolledger.common.errors import BadInput
from toolledger.laptop.connect import MANAGED_PLANNERS
from toolledger.laptop.connect.changes import own_program
from toolledger.laptop.connect.managed import managed_record, managing, save_managed, save_unmanaged, unmanaging
from toolledger.laptop.connect.server import checked_url
from toolledger.laptop.connect.summary import summary
from toolledger.rules.clients import CLIENTS

option = click.option("--managed", is_flag=True, help="Work on the system-wide hooks, which all users get.")
root_option = click.option(
    "--root",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    help="With --managed: work under this folder instead of /, to make a package.",
)


def connect(client: str | None, url: str | None, root: Path, *, dry_run: bool, ask: bool) -> None:
    if client and client not in MANAGED_PLANNERS:
        raise BadInput(f"{client} has no system-wide settings to write; {', '.join(MANAGED_PLANNERS)} do")
    url, program = url and checked_url(url), own_program()
    plans = [managing(name, root) for name in ([client] if client else MANAGED_PLANNERS)]
    lines = [line for _, change in plans for line in summary(change)]
    click.echo("\n".join(lines) or "The settings need no change.")
    for note in (note for draft, _ in plans for note in draft.notes):
        click.echo(f"\nNote: {note}")
    if fault := _unfit_for_all(Path(program), Path(sys.executable)):
        click.secho(f"\nNote: All users' hooks will run this installation, but {fault}.", bold=True)
    if dry_run:
        return click.echo("\nNothing was changed.")
    if lines and ask:
        click.confirm("\nMake these changes?", default=True, abort=True)
    save_managed([change for _, change in plans], root, program, url)
    sign_in = "toolledger connect" if url else "toolledger connect --url URL"
    return click.echo(f"\nThe hooks are written under {root}. They record a person once they have run `{sign_in}`.")


def _unfit_for_all(*programs: Path) -> str | None:
    for path in (path for program in programs for path in (program.resolve(), *program.resolve().parents)):
        if (found := path.stat()).st_uid != 0:
            return f"{path} is not root's, so its owner can change them. Install the client under /usr/local"
        if not found.st_mode & stat.S_IXOTH:
            return f"{path} is closed to them, so theirs will fail. Install the client under /usr/local"
    return None


def disconnect(client: str, root: Path, *, dry_run: bool) -> None:
    title = CLIENTS[client].title
    if (record := managed_record(client, root)) is None:
        return click.echo(f"{title} has no managed hooks under {root}.")
    change = unmanaging(client, record, root)
    for line in summary(change):
        click.echo(line)
    if not dry_run:
        save_unmanaged(change, root)
    return click.echo("\nNothing was changed." if dry_run else f"\n{title}'s managed hooks are removed.")


def root_of(managed: bool, root: Path | None) -> Path | None:
    """None for a user's own settings."""
    if root and not managed:
        raise click.UsageError("--root goes with --managed")
    return (root or Path("/")) if managed else None
