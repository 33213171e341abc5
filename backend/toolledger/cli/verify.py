"""`toolledger verify`."""

import asyncio
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich.console import Console
from rich.markup import escape
from rich.progress import Progress

from toolledger.cli import local, options
from toolledger.common.errors import BadInput
from toolledger.common.signed_notes import Checkpoint, PublicKey

if TYPE_CHECKING:
    from toolledger.record.proof import verification

SECONDS_BETWEEN_LINES = 5
_FILE = click.Path(exists=True, dir_okay=False, allow_dash=False, path_type=Path)


@click.command("verify")
@click.option("--checkpoint", "checkpoints", type=_FILE, multiple=True, help="An earlier checkpoint to hold it to.")
@click.option("--evidence", type=_FILE, help="Check this evidence file instead, offline. It takes --key.")
@click.option("--key", "keys", multiple=True, metavar="KEY", help="A public key to trust, or a file that holds one.")
@options.data_dir
@options.database_url
def command(
    checkpoints: tuple[Path, ...],
    evidence: Path | None,
    keys: tuple[str, ...],
    data_dir: Path,
    database_url: str | None,
) -> None:
    """Check the store against its journal, and name what was changed, added or removed. The status is 1 if any was."""
    trusted = list(map(_key, keys))
    if evidence:
        if not trusted or checkpoints:
            raise click.UsageError("--evidence takes a --key, from the ledger's operator, and no --checkpoint")
        sound = _check_evidence(evidence, trusted)
    else:
        local.require_store(data_dir, database_url)
        notes = {str(file): _note_in(file) for file in checkpoints}
        sound = asyncio.run(check_store(data_dir, database_url, notes, trusted, with_tally=True))
    click.get_current_context().exit(0 if sound else 1)


def _key(given: str) -> PublicKey:
    is_file = len(given) < 255 and Path(given).is_file()
    return PublicKey.parse(Path(given).read_text(errors="replace") if is_file else given)


def _note_in(file: Path) -> str:
    note = file.read_text("utf-8-sig", "replace").strip() + "\n"
    if not Checkpoint.in_note(note):
        raise BadInput(f"{file} does not hold what `toolledger checkpoint` prints")
    return note


async def check_store(
    data_dir: Path,
    database_url: str | None,
    notes: Mapping[str, str] = {},
    keys: Collection[PublicKey] = (),
    *,
    with_tally: bool = False,
) -> bool:
    from toolledger.record.proof.verdicts import record_verdicts
    from toolledger.record.proof.verification import verify

    async with local.open_store(data_dir, database_url) as database:
        with _progress() as on_progress:
            found = await verify(database, notes, keys, on_progress)
        for line in (*(_tally(found) if with_tally else ()), *found.faults):
            click.echo(_plain(line))
        for key in found.unconfirmed_keys:
            click.echo(
                _plain(f"Warning: the key {key} also wrote to the journal. If it is not one of your nodes', ")
                + "someone else did. Name your nodes' keys with --key, and any other is a fault.",
                err=True,
            )
        click.echo(f"The store has {len(found.faults)} fault(s)." if found.faults else "The store is sound.")
        await record_verdicts(database, found.histories)
    return not found.faults


def _tally(found: "verification.Verification") -> Iterator[str]:
    from toolledger.record.proof.wording import tally_lines

    for history in found.histories:
        sealed = history.head.size if history.head else 0
        yield f"{history.workspace}: {history.entries:,} entries in the journal, {sealed:,} of them sealed"
        yield from (f"  {line}" for line in tally_lines(history.changes))
        if history.later_changes is not None:
            yield "  Since the checkpoint:" if history.later_changes else "  Nothing since the checkpoint."
            yield from (f"    {line}" for line in tally_lines(history.later_changes))


def _plain(line: str) -> str:
    """Names come from a database that may have been tampered with, and must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in line)


@contextmanager
def _progress() -> Iterator["verification.Progress"]:
    """A bar on a terminal, and elsewhere a line now and then."""
    console, printed = Console(stderr=True), time.monotonic()

    def show(doing: str, done: int, total: int) -> None:
        nonlocal printed
        bar.update(task, description=escape(_plain(doing)), completed=done, total=total)
        if not console.is_terminal and time.monotonic() > printed + SECONDS_BETWEEN_LINES:
            printed = time.monotonic()
            click.echo(f"{_plain(doing)}: {done / total:.0%}", err=True)

    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Verifying", total=None)
        yield show


def _check_evidence(file: Path, keys: Collection[PublicKey]) -> bool:
    from toolledger.record.proof.evidence.checking import check_evidence

    summary, faults = check_evidence(file.read_bytes(), keys)
    for line in faults or summary:
        click.echo(_plain(line))
    click.echo(f"The evidence has {len(faults)} fault(s)." if faults else "The evidence is sound.")
    return not faults
