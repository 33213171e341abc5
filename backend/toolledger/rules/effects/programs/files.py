"""Programs that read, write or delete the files that they are given."""

import re
from dataclasses import dataclass
from typing import Literal

from toolledger.rules.effects.gaps import UNKNOWN
from toolledger.rules.effects.patches import note_patch
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options
from toolledger.rules.effects.vocabulary import Risk, Unknown

_DISKS = ("/dev/sd", "/dev/hd", "/dev/vd", "/dev/xvd", "/dev/nvme", "/dev/mmcblk", "/dev/disk", "/dev/rdisk")


@dataclass(frozen=True)
class Files:
    """How a program takes files. Each string lists options."""

    valued: str = ""
    operands: Literal["read", "write", "other"] = "read"
    leading: int = 0
    """So many operands come before the files, as a pattern or a mode does."""
    instead: str = ""
    """These take the place of the leading operand."""
    reads: str = ""
    writes: str = ""
    in_place: str = ""
    """With one of these it rewrites the files."""

    def __call__(self, command: Command) -> None:
        options = Options(command.arguments, f"{self.valued} {self.reads} {self.writes}")
        paths = options.operands[0 if options.has(self.instead) else self.leading :]
        for path in options.values(self.reads) + (paths if self.operands == "read" else []):
            command.read(path)
        rewrites = self.operands == "write" or options.has(self.in_place)
        for path in options.values(self.writes) + (paths if rewrites else []):
            command.write(path, command.printed())


def _cat(command: Command) -> None:
    options = Options(command.arguments)
    contents = [command.read(path) for path in options.operands or ["-"]]
    if not options.given:
        command.output = "".join(contents)


def _tee(command: Command) -> None:
    options = Options(command.arguments)
    for path in options.operands:
        command.write(path, command.stdin or UNKNOWN, appends=options.has("-a --append"))
    command.output = command.stdin


def _rm(command: Command) -> None:
    options = Options(command.arguments, "-n -s" if command.name == "shred" else "")
    is_tree = options.has("-r -R --recursive") or command.name in ("rimraf", "trash", "trash-put")
    for path in filter(None, options.operands):
        command.notes.delete(path, is_tree=is_tree)
        if command.name == "shred" and path.startswith(_DISKS):
            command.notes.risk(Risk.DESTROY_DATA)


def _mkdir(command: Command) -> None:
    for path in filter(None, Options(command.arguments, "-m --mode").operands):
        command.notes.write(path, is_folder=True)


def _change_mode(command: Command) -> None:
    """It leaves what the files hold as it was. A mode may look like an option, as `-x` does."""
    options = Options(command.arguments)
    for path in filter(None, options.operands[0 if options.has("-x -w -r --reference") else 1 :]):
        command.notes.write(path)


_SED = Files(
    "-e --expression -l",
    leading=1,
    instead="-e --expression -f --file",
    reads="-f --file",
    in_place="-i -I --in-place",
)
_SED_REACHES_OUT = re.compile(r"(?:^|[;{/|$\d\n]) ?[gp]{0,2}(?:[rRwW] |e(?: |;|$))")
"""A command or a flag that reads or writes a file of its own, or runs a program."""


def _sed(command: Command) -> None:
    """`-i` may have a suffix joined to it, or on macOS after it."""
    arguments: list[str] = []
    suffix = ""
    for word in command.arguments:
        if arguments[-1:] == ["-i"] and word in ("", ".bak", ".orig"):
            suffix = word
        elif word.startswith("-i."):
            arguments.append("-i")
            suffix = word[2:]
        else:
            arguments.append(word)
    command.arguments = arguments
    _SED(command)
    options = Options(arguments, f"{_SED.valued} {_SED.reads}")
    first_path = 0 if options.has(_SED.instead) else 1
    for path in options.operands[first_path:] if suffix else []:
        command.write(path + suffix)
    scripts = options.values("-e --expression") + options.operands[:first_path]
    if options.has(_SED.reads) or any(map(_SED_REACHES_OUT.search, scripts)):
        command.notes.unknown(Unknown.SCRIPT)


def _awk(command: Command) -> None:
    options = Options(command.arguments, "-F -v -f -i")
    operands = options.operands[0 if options.has("-f") else 1 :]
    paths = [operand for operand in operands if "=" not in operand]
    for path in options.values("-f") + paths:
        command.read(path)
    for path in paths if options.value("-i") == "inplace" else []:
        command.write(path)
    if options.has("-f") or any(word in "".join(options.operands[:1]) for word in ("system", "getline", '> "')):
        command.notes.unknown(Unknown.SCRIPT)


_JQ = Files("--indent -L", leading=1, instead="-f --from-file", reads="-f --from-file --slurpfile --rawfile")


def _jq(command: Command) -> None:
    """Some options take a name and then a value."""
    arguments = []
    words = iter(command.arguments)
    for word in words:
        if word in ("--args", "--jsonargs"):
            break
        if word in ("--arg", "--argjson", "--slurpfile", "--rawfile"):
            _, value = next(words, ""), next(words, "")
            command.prints_from(value)
            arguments += [word, value] * word.endswith("file")
        else:
            arguments.append(word)
    command.arguments = arguments
    _JQ(command)


def _yq(command: Command) -> None:
    leading = 1 + (command.arguments[:1] in (["e"], ["eval"], ["ea"], ["eval-all"]))
    Files("-o -p -I", leading=leading, in_place="-i --inplace")(command)


def _first_to_second(valued: str) -> Program:
    def convert(command: Command) -> None:
        source, target, *_ = [*Options(command.arguments, valued).operands, "-", "-"]
        command.read(source)
        command.write(target, command.printed())

    return convert


def _dd(command: Command) -> None:
    operands = dict(word.partition("=")[::2] for word in command.arguments)
    command.read(operands.get("if", "-"))
    command.write(target := operands.get("of", "-"), command.printed())
    if target.startswith(_DISKS):
        command.notes.risk(Risk.DESTROY_DATA)


def _openssl(command: Command) -> None:
    options = Options(command.arguments, "-in -out -keyout -connect")
    for path in options.values("-in"):
        command.read(path)
    for path in options.values("-out -keyout"):
        command.write(path)
    for address in options.values("-connect"):
        command.notes.send(command.notes.contact(address), command.stdin.strip())


def _patch(command: Command) -> None:
    command.notes.unknown(Unknown.NOT_LITERAL)
    options = Options(command.arguments, "-p -i -d -o --input")
    for path in options.values("-i --input") + options.operands[1:]:
        command.read(path)
    for path in [] if options.has("--dry-run") else options.operands[:1]:
        command.write(path)


def _apply_patch(command: Command) -> None:
    note_patch(command.notes, next(iter(command.arguments), command.stdin))


_GREP_VALUED = "-e --regexp -A -B -C -m -d -D --max-count --include --exclude --exclude-dir --context"
_RG_VALUED = "-g --glob --iglob -t --type -T --type-not -r --replace -j -M -E --max-depth --color --sort --type-add"

PROGRAMS: dict[str, Program] = {
    "cat": _cat,
    "tee": _tee,
    "rm rmdir unlink shred rimraf trash trash-put": _rm,
    "mkdir": _mkdir,
    "chmod chown chgrp chattr": _change_mode,
    "sed gsed": _sed,
    "awk gawk mawk": _awk,
    "jq": _jq,
    "yq": _yq,
    "dd": _dd,
    "openssl": _openssl,
    "patch": _patch,
    "apply_patch applypatch": _apply_patch,
    "uniq": _first_to_second("-f -s -w"),
    "xxd": _first_to_second("-l -s -c -g -o"),
    "tac rev less more wc file cmp comm zcat bzcat xzcat zstdcat zless md5 md5sum sha1sum sha256sum sha512sum"
    " b2sum cksum": Files(),
    "head tail": Files("-n -c --lines --bytes --pid"),
    "bat batcat": Files("-l -r -H --language --line-range --style"),
    "nl": Files("-b -n -s -v -w -i"),
    "cut": Files("-d -f -c -b --delimiter --fields"),
    "paste": Files("-d"),
    "join": Files("-t -1 -2 -j -o -a -e -v"),
    "column": Files("-s -c -o -N"),
    "fold fmt expand unexpand": Files("-w -t"),
    "od hexdump": Files("-A -t -N -j -n -s -e"),
    "strings": Files("-n -t -e"),
    "shasum": Files("-a"),
    "base64 base32": Files("-w -b --wrap", writes="-o"),
    "diff colordiff": Files("-U -C -x -I -W --exclude --label"),
    "sort": Files("-k -t -S -T", writes="-o --output"),
    "shuf": Files("-n -i", writes="-o"),
    "iconv": Files("-f -t", writes="-o"),
    "grep egrep fgrep zgrep": Files(_GREP_VALUED, leading=1, instead="-e --regexp -f --file", reads="-f --file"),
    "rg ag ack": Files(f"{_GREP_VALUED} {_RG_VALUED}", leading=1, instead="-e --regexp -f --files", reads="-f"),
    "touch": Files("-d -t -r --date", operands="write"),
    "truncate": Files("-s -r --size", operands="write"),
    "sponge dos2unix unix2dos": Files(operands="write"),
    "vi vim nvim nano emacs": Files("-c -u --cmd"),
    "ssh-keygen": Files("-t -b -C -N -P -f -R -F", operands="other"),
}
