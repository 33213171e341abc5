"""Programs that copy or move files, on this machine or between machines."""

import posixpath
from dataclasses import dataclass

from toolledger.rules.effects.gaps import DOWNLOAD, FILE, UNKNOWN
from toolledger.rules.effects.hosts import is_remote
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options


def _landing(source: str, target: str, *, is_folder: bool) -> str:
    """Whether the target is a folder shows only in its spelling."""
    if is_folder or target.endswith("/") or posixpath.basename(target) in (".", "..", "~"):
        return posixpath.join(target, posixpath.basename(source.rpartition(":")[2]))
    return target


def copy_here(command: Command) -> None:
    """cp, mv, ln and install."""
    is_install = command.name == "install"
    options = Options(command.arguments, "-t --target-directory -S" + " -m -o -g --mode" * is_install)
    sources, folder = list(filter(None, options.operands)), options.value("-t --target-directory")
    if is_install and options.has("-d"):
        for path in sources:
            command.notes.write(path, is_folder=True)
        return
    target = folder or (sources.pop() if len(sources) > 1 else ".")
    for source in sources:
        if command.name in ("cp", "install"):
            command.read(source)
        elif command.name == "mv":
            command.notes.delete(source)
        landing = _landing(source.rstrip("/"), target, is_folder=bool(folder) or len(sources) > 1)
        written = command.notes.write(landing)
        command.shell.files[written] = command.shell.files.get(command.notes.path(source), FILE)


def transfer(command: Command, places: list[str], *, service: str | None = None) -> None:
    """From the first places to the last. With `service`, a remote place names a bucket or a pod at that host."""
    if len(places) < 2:
        return
    *sources, target = places

    def host_of(place: str) -> str | None:
        return service if service and not place.startswith("http") else command.notes.contact(place)

    for source in sources:
        if is_remote(source):
            host_of(source)
            content = DOWNLOAD
        else:
            content = command.attach(source)
        if is_remote(target):
            command.notes.send(host_of(target), content)
        elif target == "-":
            command.prints_from(content)
        else:
            command.write(_landing(source, target, is_folder=len(sources) > 1), content)


@dataclass(frozen=True)
class _Transfer:
    valued: str

    def __call__(self, command: Command) -> None:
        options = Options(command.arguments, self.valued)
        places = options.operands
        if command.name == "rsync" and options.has("-n --dry-run --list-only"):
            for place in filter(is_remote, places):
                command.notes.contact(place)
            return
        transfer(command, places)
        deletes = any(name.startswith("--del") for name, _ in options.given)
        if deletes and len(places) > 1 and not is_remote(places[-1]):
            command.notes.delete(f"{places[-1]}/{UNKNOWN}")


PROGRAMS: dict[str, Program] = {
    "cp mv ln install": copy_here,
    "scp": _Transfer("-P -i -o -F -J -l -c -S"),
    "rsync": _Transfer(
        "-e --rsh -f --filter --exclude --include --exclude-from --include-from --files-from --port --bwlimit"
        " --rsync-path --chmod --chown --timeout --link-dest --backup-dir --log-file"
    ),
}
