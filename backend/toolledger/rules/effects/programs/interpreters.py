"""Programs that run code. A shell's is followed; of any other, only where it comes from is known."""

import re
from dataclasses import dataclass

from toolledger.rules.effects.gaps import FILE, is_download
from toolledger.rules.effects.hosts import is_url
from toolledger.rules.effects.shell import Command, Program
from toolledger.rules.effects.shell.options import Options
from toolledger.rules.effects.vocabulary import Risk, Unknown

_is_shell_script = re.compile(r"#!.{0,40}\b(?:ba|z|da)?sh\b").match
_has_suffix = re.compile(r"-[a-z0-9]*i\.").match
"""As `-pi.bak` has."""


def run_code(command: Command, code: str) -> None:
    command.notes.unknown(Unknown.SCRIPT)
    if is_download(code):
        command.notes.risk(Risk.REMOTE_SCRIPT)


def run_file(command: Command, content: str) -> None:
    """The command line wrote this file, and now starts it."""
    if _is_shell_script(content):
        command.run_script(content, [command.path, *command.arguments])
    else:
        run_code(command, content)


def _run_shell_code(command: Command, code: str, arguments: list[str], stdin: str) -> None:
    if not code or FILE in code[:3]:
        run_code(command, code)
    else:
        command.run_script(code, arguments, stdin)


def _shell(command: Command) -> None:
    arguments = ["-" + word[1:] if word in ("+e", "+x", "+o") else word for word in command.arguments]
    options = Options(arguments, "-o -O --rcfile --init-file", in_front=True)
    first, *rest = options.operands or ["-"]
    if options.has("-c"):
        command.run_script(first, rest)
    elif options.has("-n"):  # it only checks the syntax
        command.read(first)
    elif first in ("-", "/dev/stdin") or options.has("-s"):
        _run_shell_code(command, command.stdin, [], "")
    else:
        _run_shell_code(command, command.read(first), options.operands, command.stdin)


def _source(command: Command) -> None:
    if command.arguments:
        _run_shell_code(command, command.read(command.arguments[0]), command.arguments, "")


@dataclass(frozen=True)
class Interpreter:
    """Each string lists options."""

    inline: str
    valued: str = ""
    in_place: str = ""
    line_by_line: str = ""
    """With one of these it reads the files that follow."""
    verbs: tuple[str, ...] = ()
    """Words that may stand before the script."""

    def __call__(self, command: Command) -> None:
        arguments = [word.partition(".")[0] if _has_suffix(word) else word for word in command.arguments]
        if arguments and arguments[0] in self.verbs:
            del arguments[0]
        options = Options(arguments, f"{self.inline} {self.valued}", in_front=True)
        operands = options.operands
        if options.has(self.inline):
            run_code(command, "".join(options.values(self.inline)))
        elif operands and is_url(operands[0]):
            command.notes.contact(operands[0])
            command.notes.risk(Risk.REMOTE_SCRIPT)
        else:
            script, *operands = operands or ["-"]
            run_code(command, command.read(script) if script == "-" or "." in script or "/" in script else "")
        for path in operands if options.has(self.line_by_line) else []:
            command.read(path)
            if options.has(self.in_place):
                command.write(path)


_PYTHON = Interpreter("-c", "-W -X")


def _python(command: Command) -> None:
    options = Options(command.arguments, "-c -m -W -X", in_front=True, last="-m")
    if module := options.value("-m"):
        command.run([module, *options.operands])
    else:
        _PYTHON(command)


SHELLS: dict[str, Program] = {"sh bash zsh dash ksh ash fish": _shell, "source .": _source}
PROGRAMS: dict[str, Program] = {
    "python pypy py": _python,
    "node nodejs tsx ts-node": Interpreter(
        "-e -p --eval --print", "-r --require --import --loader --env-file", verbs=("watch",)
    ),
    "deno": Interpreter("--eval", "-c --config", verbs=("run",)),
    "perl": Interpreter("-e -E", "-I -M -m -F", in_place="-i", line_by_line="-p -n"),
    "ruby": Interpreter("-e", "-I -r", in_place="-i", line_by_line="-p -n"),
    "php": Interpreter("-r", "-d -c -S -t"),
    "lua luajit Rscript osascript julia": Interpreter("-e"),
    "pwsh powershell": Interpreter("-c -Command", "-ExecutionPolicy"),
    "iex Invoke-Expression": lambda command: run_code(command, "".join(command.arguments) or command.stdin),
}
