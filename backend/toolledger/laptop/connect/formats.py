"""The kinds of settings file. Each takes text to text, and keeps comments and layout."""

import io
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import reduce
from itertools import filterfalse
from operator import getitem
from pathlib import Path

import tomlkit
from dotenv.parser import parse_stream

from toolledger.common.jsondoc import Json
from toolledger.laptop.connect import jsonc
from toolledger.laptop.connect.jsonc import Keys

WHOLE_FILE = "text"
"""The one key of a file that has no parts, such as a plugin."""


@dataclass(frozen=True, slots=True)
class Format:
    parse: Callable[[str], Json]
    add: Callable[[str, Keys, Json], str]
    replace: Callable[[str, Keys, Json], str]
    remove: Callable[[str, Keys], str]


def _edit_toml(text: str, path: Keys, change: Callable[[Json, Json], object]) -> str:
    document: Json = tomlkit.parse(text)
    change(reduce(getitem, path[:-1], document), path[-1])
    # tomlkit adds blank lines of its own, and a table that it removes takes along the comments after it.
    before, after = text.split("\n"), tomlkit.dumps(document).split("\n")
    lines: list[str] = []
    for kind, old, old_end, new, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind == "equal":
            lines += before[old:old_end]
        else:
            lines += filter(_is_toml_code, after[new:new_end])
            lines += filterfalse(_is_toml_code, before[old:old_end])
    return _ending_like(text, "\n".join(lines))


def _is_toml_code(line: str) -> bool:
    return line.strip()[:1] not in ("", "#")


def _ending_like(original: str, text: str) -> str:
    return text.rstrip("\n") + (original[len(original.rstrip("\n")) :] if original else "\n")


def _add_toml(text: str, path: Keys, value: Json) -> str:
    if isinstance(path[-1], int):
        return _edit_toml(text, path, lambda array, index: array.insert(index, value))
    if isinstance(value, dict) and len(path) <= 2:
        # At the end it parts no comment from its table.
        table = tomlkit.dumps(reduce(lambda inner, key: {key: inner}, reversed(path), value))
        appended = _ending_like(text, text.rstrip("\n") + "\n\n" + table if text.strip() else table)
        with suppress(tomllib.TOMLDecodeError):  # an inline table cannot be added to from outside
            tomllib.loads(appended)
            return appended
    return _replace_toml(text, path, value)


def _replace_toml(text: str, path: Keys, value: Json) -> str:
    if isinstance(value, dict):
        value, members = tomlkit.inline_table(), value
        value.update(members)
    return _edit_toml(text, path, lambda table, key: table.__setitem__(key, value))


def _remove_toml(text: str, path: Keys) -> str:
    return _edit_toml(text, path, lambda parent, key: parent.__delitem__(key))


def _parse_env(text: str) -> Json:
    return {line.key: line.value for line in parse_stream(io.StringIO(text)) if line.key}


def _add_env(text: str, path: Keys, value: Json) -> str:
    return text + ("\n" if text and not text.endswith("\n") else "") + f"{path[0]}='{value}'\n"


def _rewrite_env(text: str, path: Keys, new: str) -> str:
    def rewritten(original: str) -> str:
        return original[: len(original) - len(original.lstrip("\n"))] + new

    lines = parse_stream(io.StringIO(text))
    return "".join(rewritten(line.original.string) if line.key == path[0] else line.original.string for line in lines)


_JSON = Format(jsonc.parse, jsonc.add, jsonc.replace, jsonc.remove)
_BY_ENDING = {
    "json": _JSON,
    "jsonc": _JSON,
    "toml": Format(tomllib.loads, _add_toml, _replace_toml, _remove_toml),
    "env": Format(
        _parse_env,
        _add_env,
        lambda text, path, value: _rewrite_env(text, path, _add_env("", path, value)),
        lambda text, path: _rewrite_env(text, path, ""),
    ),
}
_TEXT = Format(
    lambda text: {WHOLE_FILE: text} if text else {},
    lambda text, path, value: value,
    lambda text, path, value: value,
    lambda text, path: "",
)


def format_of(path: Path) -> Format:
    return _BY_ENDING.get(path.name.rpartition(".")[2], _TEXT)
