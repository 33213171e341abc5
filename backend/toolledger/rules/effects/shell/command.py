"""One program with its arguments, and what the tables of programs can say about it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, TypeAlias

from toolledger.rules.effects.gaps import DOWNLOAD, FILE, UNKNOWN, has_gap, made_from
from toolledger.rules.effects.vocabulary import FileChange

if TYPE_CHECKING:
    from toolledger.rules.effects.shell.statements import Shell

_SOCKETS = ("/dev/tcp/", "/dev/udp/")


class Command:
    def __init__(self, shell: "Shell", words: list[str], stdin: str) -> None:
        self.shell = shell
        self.notes = shell.notes
        self.path = words[0] if words else ""
        self.name = self.path.rpartition("/")[2]
        self.arguments = words[1:]
        self.stdin = stdin
        self.output: str | None = None
        """What it prints, where a table knows."""
        self._sources = ""

    def printed(self) -> str:
        if self.output is not None:
            return self.output
        return made_from(self.stdin) + self._sources + FILE * (FILE in "".join(self.arguments))

    def prints_from(self, text: str) -> None:
        self._sources = made_from(self._sources + text)

    def read(self, path: str) -> str:
        """Gives what the file holds. That is known if this command line wrote it."""
        if path in ("-", "/dev/stdin"):
            return self.stdin
        if path in ("", "/dev/null"):
            return ""
        if path.startswith(_SOCKETS):
            self.notes.contact(path.split("/")[3])
            return DOWNLOAD
        content = self.shell.files.get(self.notes.read(path), FILE)
        self.notes.spend(len(content))
        self.prints_from(content)
        return content

    def attach(self, path: str) -> str:
        """Reads a file in order to send it. It counts as a file even if its text is known."""
        content = self.read(path)
        return content if path in ("", "-") or path.startswith("/dev/") else FILE

    def write(self, path: str, content: str = UNKNOWN, *, appends: bool = False) -> None:
        if path.startswith(_SOCKETS):
            self.notes.send(self.notes.contact(path.split("/")[3]), content)
        elif path not in ("", "-"):
            path = self.notes.write(path)
            is_known = not has_gap(content)
            if is_known:
                self.notes.changed(FileChange(path, "" if appends else None, content))
            self.shell.files[path] = content if is_known and not appends else made_from(content + FILE)

    def run(self, words: list[str], stdin: str | None = None) -> None:
        """It starts another program, and prints what that prints."""
        if words:
            self.output = self.shell.run(words, self.stdin if stdin is None else stdin)

    def run_script(self, script: str, arguments: list[str] | None = None, stdin: str | None = None) -> None:
        """It starts another shell. `arguments` begin with `$0`."""
        with self.shell.subshell():
            self.shell.variables.update((str(index), word) for index, word in enumerate(arguments or []))
            self.output = self.shell.script(script, self.stdin if stdin is None else stdin)

    @contextmanager
    def inside(self, folder: str | None) -> Iterator[None]:
        before = self.notes.cwd
        if folder:
            self.notes.cwd = self.notes.path(folder)
        yield
        self.notes.cwd = before

    @contextmanager
    def elsewhere(self, machine: Literal["remote", "container"]) -> Iterator[None]:
        before = self.notes.machine, self.notes.cwd, self.shell.files
        self.notes.machine, self.notes.cwd, self.shell.files = machine, UNKNOWN, {}
        yield
        self.notes.machine, self.notes.cwd, self.shell.files = before


Program: TypeAlias = Callable[[Command], None]
