"""A command's redirections."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tree_sitter import Node

from toolledger.rules.effects.gaps import UNKNOWN
from toolledger.rules.effects.shell.command import Command
from toolledger.rules.effects.shell.words import Words

if TYPE_CHECKING:
    from toolledger.rules.effects.shell.statements import Shell

REDIRECTS = {"file_redirect", "heredoc_redirect", "herestring_redirect"}


class Streams:
    def __init__(self, shell: "Shell", words: Words, stdin: str, redirects: Sequence[Node]) -> None:
        self.stdin = stdin
        self.arguments: list[Node] = []
        """Those that stand after a redirection."""
        self.following: list[Node] = []
        """The rest of the line after a here-document's start."""
        self._files = Command(shell, [], "")
        self._words = words
        self._outputs: list[tuple[str, bool, bool]] = []
        for redirect in redirects:
            self._add(redirect)

    def write(self, output: str) -> str:
        """Gives what is left for a pipe."""
        for path, is_stdout, appends in self._outputs:
            self._files.write(path, output if is_stdout else UNKNOWN, appends=appends)
        return "" if any(is_stdout for _, is_stdout, _ in self._outputs) else output

    def _add(self, redirect: Node) -> None:
        if redirect.type == "herestring_redirect":
            self.stdin = "".join(map(self._words.text, redirect.named_children[-1:])) + "\n"
        elif redirect.type == "heredoc_redirect":
            self.stdin = self._words.document(redirect)
            self.arguments += redirect.children_by_field_name("argument")
            self.following += (child for child in redirect.named_children if child.type == "pipeline")
            self.following += redirect.children_by_field_name("right")
            for inner in redirect.children_by_field_name("redirect"):
                self._add(inner)
        elif destinations := redirect.children_by_field_name("destination"):
            self.arguments += destinations[1:]
            self._add_file(redirect, self._words.text(destinations[0]))

    def _add_file(self, redirect: Node, path: str) -> None:
        first, second, *_ = redirect.children
        has_number = first.type == "file_descriptor"
        operator = (second if has_number else first).type
        if operator.endswith("&") and (path.isdigit() or path == "-"):
            return
        if operator == "<":
            self.stdin = self._files.read(path)
        else:
            is_stdout = not has_number or self._words.source(first) == "1"
            # The shell opens the file before the command can change folder.
            path = path if path.startswith("/") or not path else self._files.notes.path(path)
            self._outputs.append((path, is_stdout, operator.endswith(">>")))
