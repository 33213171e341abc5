"""What each program does with its arguments. Each module has a table for one family of programs."""

import re

from toolledger.rules.effects.gaps import has_gap, is_download
from toolledger.rules.effects.programs import (
    archives,
    builtins,
    containers,
    copies,
    databases,
    files,
    git,
    http,
    interpreters,
    packages,
    remote,
    searches,
    wrappers,
)
from toolledger.rules.effects.programs.subcommands import raise_risks
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.vocabulary import EffectKind, Risk, Unknown


def _by_name(*tables: dict[str, Program]) -> dict[str, Program]:
    return {name: program for table in tables for names, program in table.items() for name in names.split()}


_BUILTINS = _by_name(builtins.UNLISTED)
_TRANSPARENT = _by_name(
    *(archives.PROGRAMS, builtins.PROGRAMS, copies.PROGRAMS, files.PROGRAMS),
    *(http.PROGRAMS, searches.PROGRAMS, wrappers.PROGRAMS, interpreters.SHELLS),
)
"""Their arguments say what they do, or they say themselves where that is not so."""
_OPAQUE = _by_name(
    containers.PROGRAMS, databases.PROGRAMS, git.PROGRAMS, interpreters.PROGRAMS, packages.PROGRAMS, remote.PROGRAMS
)
_SUFFIX = re.compile(r"(?:(?<=python)|(?<=pip)|(?<=php)|(?<=ruby)|(?<=pypy))[\d.]+\Z|\.exe\Z|(?<=\Amkfs)\.\w+\Z")
_ASKS_FOR_HELP = (["--help"], ["--version"])


def run_program(command: Command) -> None:
    notes, name = command.notes, command.name
    if builtin := _BUILTINS.get(command.path):
        builtin(command)
        return
    if name in command.shell.functions:
        return
    if is_download(name):
        notes.risk(Risk.REMOTE_SCRIPT)
    if name:
        notes.effect(EffectKind.PROGRAM, name)
    if has_gap(name) or command.arguments in _ASKS_FOR_HELP:
        return
    if "/" in command.path and (written := command.shell.files.get(notes.path(command.path))):
        interpreters.run_file(command, written)
    name = command.name = _SUFFIX.sub("", name)
    raise_risks(command)
    if program := _TRANSPARENT.get(name):
        program(command)
        return
    notes.unknown(Unknown.SCRIPT)
    if program := _OPAQUE.get(name):
        program(command)
