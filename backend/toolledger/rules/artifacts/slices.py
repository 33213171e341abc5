"""A large result, parsed a slice at a time.

Parsed whole, a table of small rows takes ten times its size, and text with one emoji four times. So the bulk of a large
message stays in its bytes. In a result's `Outline`, each long array or string is a stand-in: its start and a token.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import msgspec
from msgspec import Raw

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json

WHOLE_BYTES = 2 * 1024 * 1024
"""A message up to this size is parsed whole."""
SLICE_BYTES = 256 * 1024
HEAD_BYTES = 16 * 1024

_HOLDERS = ("result", "ending")
_BULK = ("content", "structuredContent")
_DEEPEST_OUTLINE = 16
_DEEPEST_ROW = 24
_TOKEN_LENGTH = 26

_members = msgspec.json.Decoder(dict[str, Raw]).decode
_items = msgspec.json.Decoder(list[Raw]).decode


def _row_pattern() -> bytes:
    string = rb'"(?:[^"\\]++|\\.)*+"'
    nested = b"(?!)"
    for _ in range(_DEEPEST_ROW):
        nested = rb'[\[{](?:[^"\[\]{}]++|%b|%b)*+[\]}]' % (string, nested)
    return rb'(?:[^"\[\]{},]++|%b|%b)++,' % (string, nested)


# Never inside an escape, a character or base64, wrapped or not.
_GAP = rb"[ ,\xc2-\xf4]|(?<!\\)\\(?:u(?![dD][c-fC-F])|(?<![A-Za-z0-9+/=]{60}\\)(?<!\\r\\)[rn])"


def loads_lazily(data: bytes | memoryview) -> Json:
    """Like `jsondoc.loads`, but the bulk of a large result stays `Raw`. Encoding puts such bytes back as they are."""
    if len(data) > WHOLE_BYTES:
        try:
            return _holder(data)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            pass  # a batch, a lone surrogate or a fault, all of which the ordinary parser knows
    return jsondoc.loads(bytes(data))


def _holder(data: bytes | memoryview | Raw, name: str = "") -> Json:
    def parsed(key: str, raw: Raw) -> Json:
        if len(raw) > SLICE_BYTES and key in _BULK and name == "result":
            return raw
        return _holder(raw, key) if len(raw) > SLICE_BYTES and key in _HOLDERS else jsondoc.loads(raw)

    return {key: parsed(key, raw) for key, raw in _members(data).items()}


@dataclass(frozen=True)
class Sliced:
    """A long array or string. Between two of its bounds are whole items and a comma, or whole characters."""

    data: memoryview
    bounds: list[int]
    is_text: bool

    def __iter__(self) -> Iterator[Json]:
        return (_parse(self._document(start, end)) for start, end in pairwise(self.bounds))

    def _document(self, start: int, end: int) -> bytes:
        parts = (b'"', self.data[start:end], b'"') if self.is_text else (b"[", self.data[start : end - 1], b"]")
        return b"".join(parts)

    @cached_property
    def count(self) -> int:
        return sum(len(_items(self._document(start, end))) for start, end in pairwise(self.bounds))


class Outline:
    """A CallToolResult of which some parts may be `Raw`. Raises BadInput, as do the slices when they are read."""

    def __init__(self, result: Json) -> None:
        self.sliced: dict[str, Sliced] = {}
        self.stand_ins: list[Json] = []
        self.value = result
        if type(result) is dict and (bulk := [key for key in _BULK if isinstance(result.get(key), Raw)]):
            self.value = result | {key: self._outline(result[key], key, 0) for key in bulk}

    def behind(self, node: Json) -> Sliced | None:
        """What this node stands in for, if anything."""
        last = node[-1] if type(node) is list and node else node
        sliced = self.sliced.get(last[-_TOKEN_LENGTH:]) if self.sliced and type(last) is str else None
        return sliced if sliced and sliced.is_text == (type(node) is str) else None

    def count(self, rows: list[Json]) -> int:
        return sliced.count if (sliced := self.behind(rows)) else len(rows)

    def _outline(self, raw: Raw, key: str, depth: int) -> Json:
        data = memoryview(raw)
        if len(data) <= SLICE_BYTES or depth > _DEEPEST_OUTLINE:
            return _parse(raw)
        opening = bytes(data[:6])
        if opening.startswith(b"{"):
            members = _members(raw)
            is_block = key == "content" and depth == 1
            if "blob" in members or (is_block and _parse(members.get("type", b"null")) not in ("text", "resource")):
                return _parse(raw)  # media goes on to the client whole
            return {name: self._outline(child, name, depth + 1) for name, child in members.items()}
        if opening.startswith(b"["):
            is_blocks = key == "content" and depth == 0  # each block is stored in a form of its own
            if is_blocks or len(bounds := _row_bounds(data)) == 2:
                return [self._outline(item, key, depth + 1) for item in _items(raw)]
            return self._stand_in(Sliced(data, bounds, is_text=False))
        if opening.startswith(b'"') and opening != b'"data:' and len(bounds := _text_bounds(data)) > 2:
            return self._stand_in(Sliced(data, bounds, is_text=True))
        return _parse(raw)

    def _stand_in(self, sliced: Sliced) -> Json:
        token = " \ue000" + os.urandom(_TOKEN_LENGTH // 2 - 1).hex()
        self.sliced[token] = sliced
        self.stand_ins.append(next(iter(sliced)) + (token if sliced.is_text else [token]))
        return self.stand_ins[-1]


def _parse(data: bytes | Raw) -> Json:
    try:
        return jsondoc.loads(data)
    except BadInput:  # skipping over the bytes did not check that they are UTF-8
        return jsondoc.loads(bytes(data).decode(errors="replace"))


def _row_bounds(data: memoryview) -> list[int]:
    """The first slice is small, as it stays in the outline. An array that starts with a long item is not sliced."""
    row = _row_pattern()
    one, many = re.compile(row), re.compile(b"(?:%b)++" % row)
    bounds = [1]
    found = many.match(data, 1, HEAD_BYTES) or one.match(data, 1, SLICE_BYTES)
    while found:
        bounds.append(start := found.end())
        found = many.match(data, start, start + SLICE_BYTES) or one.match(data, start)
    return [*bounds, len(data)]


def _text_bounds(data: memoryview) -> list[int]:
    gap, end = re.compile(_GAP), len(data) - 1
    bounds, step = [1], HEAD_BYTES * 4
    while found := gap.search(data, bounds[-1] + step, end - HEAD_BYTES):
        bounds.append(found.start())
        step = SLICE_BYTES
    return [*bounds, end]
