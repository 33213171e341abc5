"""The text of an input or a result, as a person reads it on a page. Pure."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, without
from toolledger.rules.artifacts.results import TYPE_KEY

_BLOCK_BOOKKEEPING = ("type", "byte_len", "blob_byte_len")
_DEEPEST_DECODING = 4
_STARTS_LIKE_JSON = re.compile(r'\s*[\[{"]')
_ESCAPE = re.compile(
    r'\\(?:u([dD][89abAB][0-9a-fA-F]{2})\\+u([dD][c-fC-F][0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|["\\/bfnrt])'
)
_HIDES_A_WORD = re.compile(r"\\(?:[bfnrt]\w|u[0-9a-fA-F]{4})")
_MEANINGS = dict(zip('"\\/bfnrt', '"\\/\b\f\n\r\t', strict=True))


def texts_in(value: Json, limit: int) -> list[str]:
    """Its first `limit` characters of strings and numbers, and the keys among them. JSON in a string is decoded."""
    keys: dict[str, None] = {}
    lines, room = [], limit
    for leaf in _leaves(_contents(value), keys, 0):
        lines.append(leaf[:room])
        if (room := room - len(leaf) - 1) <= 0 or len(keys) > limit:
            break
    return [*both_readings("\n".join(lines)), "\n".join(keys)[:limit]]


def both_readings(text: str) -> list[str]:
    r"""`\n` may be a line's end in a piece of JSON, or part of `C:\new`. So such a line is also given unescaped."""
    readings = [text]
    while "\\" in readings[-1] and len(readings) <= _DEEPEST_DECODING:
        readings.append(unescaped("\n".join(filter(_HIDES_A_WORD.search, readings[-1].split("\n")))))
    return readings


def unescaped(text: str) -> str:
    """Without one level of JSON's escapes."""
    return _ESCAPE.sub(_meaning, text)


def _meaning(escape: re.Match[str]) -> str:
    if units := "".join(escape.groups("")):
        return bytes.fromhex(units).decode("utf-16-be", errors="replace")
    return _MEANINGS[escape[0][1]]


def _contents(value: Json) -> Json:
    """Without the keys that every result has, as they are ours and not the tool's."""
    if type(member(value, "blocks")) is not list or "tool_name" not in value:
        return without(value, TYPE_KEY)
    blocks = (without(block, *_BLOCK_BOOKKEEPING) for block in value["blocks"])
    contents = [list(block.values()) if type(block) is dict else block for block in blocks]
    return [*contents, *(value.get(key) for key in ("structured_content", "meta", "extra"))]


def _leaves(value: Json, keys: dict[str, None], decoded: int) -> Iterator[str]:
    if type(value) is dict:
        for key, child in value.items():
            keys[key] = None
            yield from _leaves(child, keys, decoded)
    elif type(value) is list:
        for child in value:
            yield from _leaves(child, keys, decoded)
    elif type(value) is str:
        # Without an escape, JSON has the same words decoded as it has as text.
        if "\\" in value and decoded < _DEEPEST_DECODING and _STARTS_LIKE_JSON.match(value):
            with suppress(BadInput):
                yield from _leaves(jsondoc.loads(value.encode(errors="replace")), keys, decoded + 1)
                return
        if value:
            yield value
    elif type(value) is bool:
        yield str(value).lower()
    elif type(value) in (int, float, Decimal):
        yield str(value)
