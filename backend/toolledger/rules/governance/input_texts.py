"""The texts of an input in which rules are searched."""

import re
from collections.abc import Iterator

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import parsed
from toolledger.rules.scanning.patterns import utf8

_CONTINUED_LINE = re.compile(rb"\\\r?\n")
_BLANKS = re.compile(rb"[ \t]{2,}|\t")
_PROGRAM_KEYS = ("command", "cmd", "program", "executable")
_ARGUMENT_KEYS = ("args", "argv", "arguments")


def nodes_of(value: Json) -> Iterator[Json]:
    yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from nodes_of(child)


def texts_of(value: Json) -> Iterator[bytes]:
    """Each string and each command line, as it is and as a shell would read its lines."""
    for node in _with_quoted_json(value):
        for text in [node] if isinstance(node, str) else _command_lines(node):
            data = utf8(text)
            yield from {data, _trimmed(data), _trimmed(_BLANKS.sub(b" ", _CONTINUED_LINE.sub(b"", data)))}


def _with_quoted_json(value: Json) -> Iterator[Json]:
    """A tool that calls other tools often takes their arguments as a string of JSON."""
    for node in nodes_of(value):
        yield node
        if isinstance(node, str) and node.startswith(("{", "[")):
            yield from nodes_of(parsed(node))


def _trimmed(data: bytes) -> bytes:
    return b"\n".join(map(bytes.strip, data.splitlines()))


def _command_lines(node: Json) -> Iterator[str]:
    """An argument array is one, and so is a program with its arguments beside it."""
    if isinstance(node, list) and len(node) > 1 and isinstance(node[0], str):
        yield _joined(node)
    elif isinstance(node, dict):
        for program in (node[key] for key in _PROGRAM_KEYS if key in node):
            yield from (_joined([program, node[key]]) for key in _ARGUMENT_KEYS if key in node)


def _joined(words: list[Json]) -> str:
    flat = (word for item in words for word in (item if isinstance(item, list) else [item]))
    return " ".join(str(word) for word in flat if not isinstance(word, dict | list))
