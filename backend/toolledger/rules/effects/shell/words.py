"""Turns a word's syntax into its text: quotes come off, and what is known of each expansion goes in."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from toolledger.rules.effects.gaps import GLOB, UNKNOWN, made_from
from toolledger.rules.effects.notes import MAX_WORDS, STEP

if TYPE_CHECKING:
    from toolledger.rules.effects.shell.statements import Shell

_SPECIAL = re.compile(r"\\(.)|[*?]", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\(?:([$`"\\])|\n)')
_ESCAPED_IN_DOCUMENT = re.compile(r"\\(?:([$`\\])|\n)")
_C_ESCAPE = re.compile(r"\\(x[2-7][0-9A-Fa-f]|[01][0-7]{2}|.)", re.DOTALL)
_C_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::?[-=?][^$`]*)?\}")
_BRACES = re.compile(r"\{([^{},]*,[^{}]*)\}")
_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_LITERAL = {"word", "number", "variable_name", "extglob_pattern", "regex", "test_operator"}
_SPLIT = {"simple_expansion", "expansion", "command_substitution"}


def unescaped(text: str) -> str:
    """With the escapes of `$'…'`, `printf` and `echo -e` undone."""

    def character(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) == 1:
            return _C_LETTERS.get(code, found[0])
        number = int(code[1:], 16) if code[0] == "x" else int(code, 8)
        return chr(number) if number >= ord("\t") else UNKNOWN

    return _C_ESCAPE.sub(character, text)


def _unquoted(found: re.Match[str]) -> str:
    return GLOB + found[0] if found[1] is None else found[1].strip("\n")


class Words:
    """Those of one script."""

    def __init__(self, shell: "Shell", script: str) -> None:
        self._shell = shell
        self._script = script

    def source(self, node: Node) -> str:
        return self._script[node.start_byte : node.end_byte]

    def between(self, first: Node, last: Node) -> str:
        return self._script[first.start_byte : min(last.end_byte, first.start_byte + 4 * MAX_WORDS)]

    def of(self, nodes: list[Node]) -> list[str]:
        words: list[str] = []
        end = -1
        for node in nodes:
            kind, text = node.type, self.text(node)
            if kind in _SPLIT:
                more = text.split()
            elif kind == "concatenation" and "," in text and any(self.source(part) == "{" for part in node.children):
                more = self._without_braces(text)
            else:
                more = [text]
            # The grammar ends a word at a continued line, and at some escapes. The shell does not.
            if words and more and node.start_byte - end in (0, 2) and self._script[end : node.start_byte] in "\\\n":
                words[-1] += more.pop(0)
            words += more
            end = node.end_byte
        return words

    def text(self, node: Node) -> str:
        kind = node.type
        if kind in _LITERAL or not node.is_named:
            text = _SPECIAL.sub(_unquoted, self.source(node))
        elif kind == "raw_string":
            text = self.source(node)[1:-1]
        elif kind == "string":
            text = self._filled(node, node.start_byte + 1, node.end_byte - 1, _ESCAPED_IN_QUOTES)
        elif kind in ("concatenation", "translated_string", "variable_assignment"):
            with self._shell.deeper:
                text = "".join(map(self.text, node.children))
        elif kind == "ansi_c_string":
            text = unescaped(self.source(node)[2:-1])
        else:
            text = self._expansion(node)
        self._shell.notes.spend(STEP + len(text))
        return text

    def document(self, redirect: Node) -> str:
        """The text of a here-document."""
        parts = {child.type: child for child in redirect.children}
        if not (body := parts.get("heredoc_body")) or "heredoc_start" not in parts:
            return UNKNOWN
        # The grammar leaves the blanks at the start out of the body.
        start = body.start_byte
        while start and self._script[start - 1].isspace():
            start -= 1
        start = self._script.find("\n", start, body.start_byte) + 1 or body.start_byte
        if self.source(parts["heredoc_start"]).startswith(("'", '"', "\\")):
            text = self._script[start : body.end_byte]
        else:
            text = self._filled(body, start, body.end_byte, _ESCAPED_IN_DOCUMENT)
        return _LEADING_TABS.sub("", text) if "<<-" in parts else text

    def _filled(self, node: Node, start: int, end: int, escapes: re.Pattern[str]) -> str:
        pieces = []
        for child in node.named_children:
            if child.type.endswith("_content"):
                continue
            # The grammar takes blanks into an expansion, and misses a backslash that opens a line.
            before = self._script[start : child.end_byte - len(self.source(child).lstrip())]
            if (len(before) - len(before.rstrip("\\"))) % 2 == 0:
                pieces += [escapes.sub(r"\1", before), self.text(child)]
                start = child.end_byte
        rest = self._script[start:end]
        return "".join(pieces) + (escapes.sub(r"\1", rest) if "\\" in rest else rest)

    def _expansion(self, node: Node) -> str:
        shell = self._shell
        if node.type == "command_substitution":
            return shell.substitute(node, self).rstrip("\n")
        if node.type == "process_substitution":
            path = f"/dev/fd/{node.start_byte + 10}"
            shell.files[path] = shell.substitute(node, self)
            return path
        if found := _VARIABLE.fullmatch(self.source(node).lstrip()):
            return shell.variable(found[1] or found[2])
        with shell.deeper:
            return made_from("".join(map(self.text, node.named_children)))

    def _without_braces(self, text: str) -> list[str]:
        words, waiting = [], [text]
        while waiting:
            word = waiting.pop()
            if found := _BRACES.search(word):
                choices = found[1].split(",")
                self._shell.notes.spend(len(choices) * (STEP + len(word)))
                waiting += (word[: found.start()] + choice + word[found.end() :] for choice in reversed(choices))
            else:
                words.append(word)
        return words
