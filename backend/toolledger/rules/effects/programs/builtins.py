"""The shell's own commands, and programs that open no file of the caller's choosing."""

import posixpath
import re

from toolledger.rules.effects.gaps import FILE, UNKNOWN, has_gap, made_from
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options
from toolledger.rules.effects.shell.words import unescaped

_ECHO_OPTION = re.compile(r"-[neE]+")
_FORMAT = re.compile(r"%[-+ #0-9.]{0,8}[a-zA-Z]")


def _nothing(command: Command) -> None:
    pass


def _silent(command: Command) -> None:
    command.output = ""


def _cd(command: Command) -> None:
    variables = command.shell.variables
    folder = "-" if command.name == "popd" else next(iter(Options(command.arguments).operands), "~")
    before = command.notes.cwd
    command.notes.cwd = variables.get("OLDPWD", UNKNOWN) if folder == "-" else command.notes.path(folder)
    variables["OLDPWD"] = UNKNOWN if command.name == "popd" else before or "."
    command.output = ""


def _read(command: Command) -> None:
    """A line that has gaps stands for all the lines, as that of `find` does."""
    line = command.stdin.strip()
    for name in Options(command.arguments, "-d -n -N -p -t -u").operands:
        command.shell.variables[name] = line if has_gap(line) and "\n" not in line else made_from(line)


def _eval(command: Command) -> None:
    command.output = command.shell.script(" ".join(command.arguments), command.stdin)


def _trap(command: Command) -> None:
    if len(command.arguments) > 1 and not command.arguments[0].startswith("-"):
        command.run_script(command.arguments[0])


def _echo(command: Command) -> None:
    words = command.arguments
    options = words[0] if words and _ECHO_OPTION.fullmatch(words[0]) else ""
    text = " ".join(words[bool(options) :])
    command.output = (unescaped(text) if "e" in options else text) + "\n" * ("n" not in options)


def _printf(command: Command) -> None:
    template, *values = command.arguments or [""]
    slots = _FORMAT.findall(template)
    if template.startswith("-") or "%%" in template or set(slots) - {"%s"} or (values and not slots):
        command.prints_from("".join(values))
        return
    first, *pieces = unescaped(template).split("%s")
    command.notes.spend(len(template) * len(values))
    rounds = (values[start : start + len(pieces)] for start in range(0, len(values) or 1, len(pieces) or 1))
    command.output = "".join(
        first + "".join(value + piece for value, piece in zip(some + [""] * len(pieces), pieces, strict=False))
        for some in rounds
    )


def _pwd(command: Command) -> None:
    command.output = command.shell.variable("PWD")


def _mktemp(command: Command) -> None:
    options = Options(command.arguments, "-p --suffix")
    template = next(iter(options.operands), None)
    beside_template = None if template is None or options.has("-t --tmpdir") else posixpath.dirname(template) or "."
    command.output = f"{options.value('-p --tmpdir') or beside_template or '/tmp'}/{UNKNOWN}"


def _prints_local_data(command: Command) -> None:
    command.prints_from(FILE)


UNLISTED: dict[str, Program] = {
    "cd pushd popd": _cd,
    "read": _read,
    "eval": _eval,
    "trap": _trap,
    ": true false test [ set shopt unset shift exit return break continue wait local export umask ulimit": _silent,
    "alias unalias hash disown": _silent,
}
"""They steer the shell, and are no programs to a reviewer."""

PROGRAMS: dict[str, Program] = {
    "echo": _echo,
    "printf": _printf,
    "pwd": _pwd,
    "mktemp": _mktemp,
    "printenv history": _prints_local_data,
    "ls tree stat du df which whereis type basename dirname realpath readlink date sleep seq yes expr bc tr"
    " whoami id hostname uname uptime nproc free ps pgrep lsof ss netstat jobs clear": _nothing,
}
