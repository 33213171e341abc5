"""`toolledger import`."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from toolledger import transcripts
from toolledger.cli import options
from toolledger.cli.servers import find_server
from toolledger.cli.uploading import Line, Tally, upload
from toolledger.cli.wording import counted, plain
from toolledger.errors import BadInput
from toolledger.principal import console_path
from toolledger.transcripts import Entry, Transcript

MAX_FAULTS_SHOWN = 20


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@options.url
@options.token
@options.user
@options.workspace
@options.data_dir
def command(
    paths: tuple[Path, ...], url: str | None, token: str | None, user: str | None, workspace: str, data_dir: Path
) -> None:
    """Import Claude Code's and Codex's transcripts, newest first. Importing again adds only what is new.

    PATHS are files or folders; without any, the clients' own folders are searched. The server and the user are those
    of `toolledger connect`.
    """
    places = paths or transcripts.usual_places(Path.home(), os.environ)
    if not (found := transcripts.find(places)):
        raise BadInput(f"no transcripts in {', '.join(map(str, places))}")
    server = find_server(url, token, workspace, data_dir, user=user, lasting=False)
    url, offer = server.connection.url, server.offer
    click.echo(
        f"Importing {counted(len(found), 'file')} into {url} as {offer.user} in the workspace {offer.workspace}."
    )

    console = Console(stderr=True)
    columns = TextColumn("Importing"), BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        faults = _Faults(console)
        tally = upload(server.connection, _lines(found, progress, faults), faults.report)
    click.echo(_summary(tally, faults.count, url + console_path(offer.workspace, "conversations")))
    if faults.count and not (tally.runs or tally.others):
        raise BadInput("nothing could be imported")


class _Faults:
    def __init__(self, console: Console) -> None:
        self._console, self.count = console, 0
        self._in_file: dict[Path, int] = {}

    def report(self, path: Path, number: int, cause: str) -> None:
        self.count += 1
        self._in_file[path] = shown = self._in_file.get(path, 0) + 1
        if shown <= MAX_FAULTS_SHOWN + 1:
            cause = cause if shown <= MAX_FAULTS_SHOWN else "further faults in this file are only counted"
            place = f"{path}:{number}" if number else path
            self._console.out(plain(f"{place}: {cause}"), highlight=False)


def _lines(found: Sequence[Transcript], progress: Progress, faults: _Faults) -> Iterator[Line]:
    task, done = progress.add_task("", total=sum(transcript.size for transcript in found)), 0
    for transcript in found:
        try:
            with transcript.path.open("rb") as file:
                for number, item in transcripts.read(transcript.unpacked(file)):
                    if isinstance(item, Entry):
                        yield Line(transcript.path, number, item.encoded(), item.is_run)
                    else:
                        faults.report(transcript.path, number, item.cause)
                    if file.seekable():
                        progress.update(task, completed=done + file.tell())
        except OSError as error:
            faults.report(transcript.path, 0, f"cannot be read: {error.strerror}")
        done += transcript.size


def _summary(tally: Tally, faults: int, conversations_url: str) -> str:
    lines = [
        f"Read {counted(tally.runs, 'tool call')} ({tally.new_calls:,} new to the ledger) "
        f"and {counted(tally.others, 'message')}."
    ]
    lines += [f"Left out {counted(faults, 'line or file', 'lines or files')}, as listed above."] if faults else []
    return "\n".join([*lines, f"The conversations are at {conversations_url}"])
