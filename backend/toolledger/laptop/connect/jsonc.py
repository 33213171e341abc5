"""Edits to JSON text, which may have comments and trailing commas, that leave every other character alone."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

from toolledger.common.jsondoc import Json

Keys = Sequence[str | int]

_STRING = r'("(?:[^"\\\n]|\\.)*+")'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*[\s\S]*?\*/")
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*[\]}])")
_PUNCTUATION = re.compile(r"[\s,:]*")
_INDENT = re.compile(r"[ \t]*")
_decode = json.JSONDecoder().raw_decode


class _Span(NamedTuple):
    """Where one member of an object or array lies."""

    key: str | int
    start: int
    value_start: int
    end: int


def parse(text: str) -> Json:
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def replace(text: str, path: Keys, value: Json) -> str:
    span = _locate(_plain(text), path)
    return text[: span.value_start] + _spelled(value, text, _indent_at(text, span.start)) + text[span.end :]


def add(text: str, path: Keys, value: Json) -> str:
    """Add a new key to an object, or put an item into an array at an index."""
    if not _plain(text).strip():
        text += "\n{}\n" if text.strip() else "{}\n"
    plain, key = _plain(text), path[-1]
    parent = _locate(plain, path[:-1])
    siblings = _members(plain, parent)
    outer = _indent_at(text, parent.start)
    on_one_line = bool(siblings) and "\n" not in text[parent.value_start : siblings[0].start]
    indent = _indent_at(text, siblings[-1].start) if siblings else outer + _indent_unit(text)
    gap = " " if on_one_line else "\n" + indent
    label = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
    member = label + _spelled(value, text, None if on_one_line else indent)
    if isinstance(key, int) and key < len(siblings):
        return _inserted(text, siblings[key].start, member + "," + gap)
    close = parent.end - 1
    last = len(text[:close].rstrip())  # after any comment, so that it stays beside the member that it describes
    if last > len(plain[:close].rstrip()) and "\n" in text[last:close]:
        gap = "\n" + indent
    if not siblings:
        return (
            text[:last] + gap + member + (text[last:close] if "\n" in text[last:close] else "\n" + outer) + text[close:]
        )
    if _comma_after(text, siblings[-1]) is not None:
        return _inserted(text, last, gap + member + ",")
    return _inserted(_inserted(text, last, gap + member), siblings[-1].end, ",")


def remove(text: str, path: Keys) -> str:
    plain = _plain(text)
    parent, span = _locate(plain, path[:-1]), _locate(plain, path)
    siblings = _members(plain, parent)
    start, comma = len(text[: span.start].rstrip()), _comma_after(text, span)
    after = text[span.end :] if comma is None else text[span.end : comma] + text[comma + 1 :]
    if span == siblings[0] and len(siblings) > 1:
        return text[: span.start] + after.lstrip()
    if len(siblings) == 1 and start == parent.value_start + 1 and after.lstrip().startswith(("}", "]")):
        return text[:start] + after.lstrip()
    before = text[:start]
    if not after.lstrip(" \t").startswith("\n") and "\n" in text[start : span.start]:
        before = text[: span.start]  # what follows on this line must not end up inside a comment on the line above
    if comma is None and len(siblings) > 1 and (previous := _comma_after(text, siblings[-2])) is not None:
        before = before[:previous] + before[previous + 1 :]
    return before + after


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)


def _plain(text: str) -> str:
    """Strict JSON with everything at the same offset."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at


def _members(plain: str, parent: _Span) -> list[_Span]:
    spans: list[_Span] = []
    end = parent.value_start + 1
    while plain[start := _skip(_PUNCTUATION, plain, end)] not in "]}":
        key, end = _decode(plain, start) if plain[parent.value_start] == "{" else (len(spans), start)
        value_start = _skip(_PUNCTUATION, plain, end)
        end = _decode(plain, value_start)[1]
        spans.append(_Span(key, start, value_start, end))
    return spans


def _locate(plain: str, path: Keys) -> _Span:
    start = _skip(_PUNCTUATION, plain, 0)
    span = _Span("", start, start, len(plain.rstrip()))
    for key in path:
        span = {member.key: member for member in _members(plain, span)}[key]
    return span


def _comma_after(text: str, span: _Span) -> int | None:
    rest = _blanked(_COMMENT, text[span.end :]).lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _inserted(text: str, at: int, new: str) -> str:
    return text[:at] + new + text[at:]


def _indent_at(text: str, at: int) -> str:
    line = text.rfind("\n", 0, at) + 1
    return text[line : _skip(_INDENT, text, line)]


def _indent_unit(text: str) -> str:
    first = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return first[0] if first else "  "


def _spelled(value: Json, text: str, indent: str | None) -> str:
    spelled = json.dumps(value, ensure_ascii=False, indent=None if indent is None else _indent_unit(text))
    return spelled.replace("\n", "\n" + (indent or ""))
