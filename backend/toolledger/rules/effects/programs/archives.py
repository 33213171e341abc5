"""Programs that pack and unpack files."""

from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options
from toolledger.rules.effects.vocabulary import Unknown

_SUFFIXES = {"gzip": ".gz", "pigz": ".gz", "bzip2": ".bz2", "xz": ".xz", "zstd": ".zst"}
_UNPACKERS = {"gunzip": "gzip", "bunzip2": "bzip2", "unxz": "xz", "unzstd": "zstd"}


def _unpack(command: Command, folder: str | None) -> None:
    """The archive's own names are unknown."""
    command.notes.unknown(Unknown.NOT_LITERAL)
    if folder:
        command.notes.write(folder, is_folder=True)


def _tar(command: Command) -> None:
    arguments = command.arguments
    if arguments and arguments[0].isalpha():  # the old spelling, in which values follow all the letters
        letters, values = arguments[0], iter(arguments[1:])
        arguments = [
            word for one in letters for word in ([f"-{one}", next(values, "")] if one in "fC" else [f"-{one}"])
        ]
        arguments += values
    options = Options(arguments, "-f --file -C --directory -T -X -I --exclude --strip-components --transform")
    archive, folder = options.value("-f --file") or "-", options.value("-C --directory")
    if options.has("-c --create -r --append -u --update"):
        with command.inside(folder):
            for path in options.operands:
                command.read(path)
        command.write(archive, command.printed())
        return
    command.read(archive)
    if options.has("-x --extract --get") and not options.has("-O --to-stdout"):
        _unpack(command, folder)


def _zip(command: Command) -> None:
    arguments = command.arguments
    before_exclusions = arguments[: arguments.index("-x")] if "-x" in arguments else arguments
    archive, *paths = Options(before_exclusions, "-P -b -n").operands or ["-"]
    for path in paths:
        command.read(path)
    command.write(archive, command.printed())


def _unzip(command: Command) -> None:
    options = Options(command.arguments, "-d -P")
    command.read(next(iter(options.operands), "-"))
    if not options.has("-l -p -t -v -Z -c"):
        _unpack(command, options.value("-d"))


def _seven_zip(command: Command) -> None:
    verb, archive, *paths = [word for word in command.arguments if not word.startswith("-")] + ["", ""]
    for path in paths if verb in ("a", "u") else [archive]:
        command.read(path)
    if verb in ("a", "u"):
        command.write(archive, command.printed())
    elif verb in ("x", "e"):
        _unpack(command, Options(command.arguments, "-o -p").value("-o"))


def _compress(command: Command) -> None:
    options = Options(command.arguments, "-S -T -o")
    packer = _UNPACKERS.get(command.name, command.name)
    unpacks = packer != command.name or options.has("-d --decompress")
    for path in options.operands:
        command.read(path)
        if path != "-" and not options.has("-c --stdout -t --test -l --list"):
            target = path.removesuffix(_SUFFIXES[packer]) if unpacks else path + _SUFFIXES[packer]
            command.write(options.value("-o") or target, command.printed())
            if packer != "zstd" and not options.has("-k --keep"):
                command.notes.delete(path)


PROGRAMS: dict[str, Program] = {
    "tar gtar bsdtar": _tar,
    "zip": _zip,
    "unzip": _unzip,
    "7z 7za 7zz": _seven_zip,
    " ".join([*_SUFFIXES, *_UNPACKERS]): _compress,
}
