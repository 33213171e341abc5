"""Parses with tree-sitter-bash, in time and memory that grow no faster than the text."""

import re
import threading

import tree_sitter_bash
from tree_sitter import Language, Node, Parser, Point

MAX_SCRIPT = 512 * 1024

_BASH = Language(tree_sitter_bash.language())
_NOT_PLAIN = re.compile(r"[^\t\n -~]")
_SHORT = 512
_CHUNK = 256
_PIPES = 128
_PIPE = re.compile(r"\|[|&]?")
_LIKE_A_PIPE = {"|": ";", "||": "&&", "|&": "; "}


class _Parsers(threading.local):
    def __init__(self) -> None:
        self.parser = Parser(_BASH)


_PARSERS = _Parsers()


def parse(script: str) -> tuple[Node, bool]:
    """The tree, whose offsets count characters, and whether it covers the whole script."""
    # One plain byte stands for each character. Words are read from the script itself.
    text = _NOT_PLAIN.sub(lambda found: " " if found[0] == "\r" else "_", script[:MAX_SCRIPT])
    if len(text) <= _SHORT:
        return _PARSERS.parser.parse(text.encode()).root_node, True
    data = _with_few_pipes(text).encode()
    # On some broken input the lexer goes back to read the same text again and again.
    reads_left = 1000 + 8 * len(data) // _CHUNK

    def read(offset: int, _: Point) -> bytes:
        nonlocal reads_left
        reads_left -= 1
        return data[offset : offset + _CHUNK] if reads_left > 0 else b""

    root = _PARSERS.parser.parse(read).root_node
    return root, reads_left > 0 and len(script) <= MAX_SCRIPT


def _with_few_pipes(text: str) -> str:
    """After an error, the parser's memory grows with the square of the pipes. Later ones only part their commands."""
    *_, rest = text.split("|", _PIPES)
    if text.count("|") <= _PIPES:
        return text
    rest = rest.lstrip("|&")
    return text[: len(text) - len(rest)] + _PIPE.sub(lambda found: _LIKE_A_PIPE[found[0]], rest)
