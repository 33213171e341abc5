"""`toolledger import`."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from toolledger.cli import options
from toolledger.cli.servers import find_server
from toolledger.cli.uploading import Line, Tally, upload
from toolledger.cli.wording import counted, plain
from toolledger.common.errors import BadInput
from toolledger.common.principal import console_path
from toolledger.laptop import transcripts
from toolledger.laptop.transcripts import Damage, Entry, Transcript
from toolledger.laptop.transcripts.census import Census, Fate, Novelty
from toolledger.laptop.transcripts.imported_files import ImportedFiles
from toolledger.laptop.transcripts.places import locate
from toolledger.laptop.usage.meter import Meter
from toolledger.laptop.usage.reports import USAGE_ROUTE

MAX_FAULTS_SHOWN = 20


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--all", "reads_all", is_flag=True, help="Also read the files that are unchanged since the last import.")
@options.url
@options.token
@options.user
@options.workspace
@options.data_dir
def command(
    paths: tuple[Path, ...],
    reads_all: bool,
    url: str | None,
    token: str | None,
    user: str | None,
    workspace: str,
    data_dir: Path,
) -> None:
    """Import the clients' own history, newest first. Importing again doubles nothing.

    It reads that of Claude Code, Codex, Copilot CLI, Gemini CLI, OpenCode and Pi, with tokens and cost.

    PATHS are files or folders; without any, the clients' own folders are searched. The server and the user are those
    of `toolledger connect`.
    """
    places = paths or transcripts.usual_places(Path.home(), os.environ)
    console, census = Console(stderr=True), Census()
    faults, found_at = _Faults(console), time.time()
    if not (found := transcripts.find(places, lambda path, cause: faults.report(path, 0, cause))):
        raise BadInput(f"no transcripts in {', '.join(map(str, places))}")
    server = find_server(url, token, workspace, data_dir, user=user, lasting=False)
    url, offer = server.connection.url, server.offer
    imported = ImportedFiles(server.connection)
    due = [transcript for transcript in found if reads_all or transcript not in imported]
    click.echo(f"Importing {counted(len(due), 'file')} into {url} as {offer.user} in the workspace {offer.workspace}.")
    if unchanged := len(found) - len(due):
        click.echo(f"Passing over {counted(unchanged, 'file')} that the last import took whole; --all reads those too.")

    columns = TextColumn("Importing"), BarColumn(), DownloadColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        tally = upload(server.connection, _lines(due, progress, census, faults), faults.report)
    imported.save_with([transcript for transcript in due if transcript.path not in faults], found_at)
    click.echo(_summary(census, tally, faults.count, url + console_path(offer.workspace, "conversations")))
    if faults.count and not (tally.recorded or unchanged):
        raise BadInput("nothing could be imported")


class _Faults:
    def __init__(self, console: Console) -> None:
        self._console, self.count = console, 0
        self._in_file: dict[Path, int] = {}

    def __contains__(self, path: Path) -> bool:
        return path in self._in_file

    def report(self, path: Path, number: int, cause: str) -> None:
        self.count += 1
        self._in_file[path] = shown = self._in_file.get(path, 0) + 1
        if shown <= MAX_FAULTS_SHOWN + 1:
            cause = cause if shown <= MAX_FAULTS_SHOWN else "further faults in this file are only counted"
            place = f"{path}:{number}" if number else path
            self._console.out(plain(f"{place}: {cause}"), highlight=False)


def _lines(found: Sequence[Transcript], progress: Progress, census: Census, faults: _Faults) -> Iterator[Line]:
    task = progress.add_task("", total=sum(transcript.size for transcript in found))
    usual_places = transcripts.usual_places(Path.home(), os.environ)
    for transcript in found:
        is_own = any(map(transcript.path.absolute().is_relative_to, usual_places))
        try:
            meter = Meter(transcript.path)
            yield from _lines_of(transcript, meter, census, faults, is_own=is_own)
            for report in meter.take_news():
                locate(report.place, is_own=is_own)
                census.requests.update(request.id for request in report.requests)
                yield Line(transcript.path, 0, report.encoded(), route=USAGE_ROUTE)
        except OSError as error:
            faults.report(transcript.path, 0, f"cannot be read: {error.strerror}")
        except BadInput as error:
            faults.report(transcript.path, 0, str(error))
        progress.advance(task, transcript.size)


def _lines_of(transcript: Transcript, meter: Meter, census: Census, faults: _Faults, *, is_own: bool) -> Iterator[Line]:
    has_waited = False
    for number, item in transcripts.read(transcript, meter):
        if isinstance(item, Damage):
            faults.report(transcript.path, number, item.cause)
        elif not isinstance(item, Entry):
            census.left_out[item.what] += 1
        elif (novelty := census.count(item)) is not Novelty.COPY:
            # The server can put an original in the place of its copy only once it has the copy.
            waits = novelty is Novelty.ORIGINAL and not has_waited
            has_waited = has_waited or waits
            locate(item.hook, is_own=is_own)
            yield Line(transcript.path, number, item.encoded(), waits)


def _summary(census: Census, tally: Tally, faults: int, conversations_url: str) -> str:
    fates = census.fates()
    messages = fates.pop(Fate.MESSAGE, 0)
    lines = [
        f"Read {counted(fates.total(), 'tool call')} ({tally.new_calls:,} new to the ledger) "
        f"and {counted(messages, 'message')}."
    ]
    if fates:
        lines.append(f"Calls: {', '.join(f'{fates[fate]:,} {fate}' for fate in Fate if fates[fate])}.")
    if census.requests:
        lines.append(
            f"Read the tokens of {counted(len(census.requests), 'model request')} ({tally.new_requests:,} new)."
        )
    if census.copies:
        lines.append(f"Counted {counted(census.copies, 'copy', 'copies')} in forks and resumed sessions only once.")
    if tally.corrected:
        lines.append(f"Corrected or completed {counted(tally.corrected, 'earlier entry', 'earlier entries')}.")
    lines += [f"Left out {what}: {count:,}." for what, count in sorted(census.left_out.items())]
    lines += [f"Left out {counted(faults, 'line or file', 'lines or files')}, as listed above."] if faults else []
    return "\n".join([*lines, f"The conversations are at {conversations_url}"])
