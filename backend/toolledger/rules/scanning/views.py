"""Text as a reader would read it. A view undoes one way of spelling, and maps what is found in it back."""

import re
from base64 import urlsafe_b64decode
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property
from html import unescape
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import compile_pattern, utf8


class Spelling(NamedTuple):
    pattern: re.Pattern[bytes]
    reads_as: Callable[[re.Match[bytes]], bytes]


class View:
    def __init__(self, data: bytes, source: "tuple[View, Spelling] | None" = None) -> None:
        self.data, self._source = data, source

    def undoing(self, spelling: Spelling) -> "View":
        data = spelling.pattern.sub(spelling.reads_as, self.data)
        return self if data == self.data else View(data, (self, spelling))

    def in_original(self, hit: Hit) -> Hit:
        """The secret stays as it reads here, so that it has one fingerprint however it is spelled."""
        if not self._source:
            return hit
        start, end = self.span_in_original(hit.start, hit.end)
        return hit._replace(start=start, end=end, secret=hit.secret or self.data[hit.start : hit.end])

    def span_in_original(self, start: int, end: int) -> tuple[int, int]:
        if not self._source:
            return start, end
        return self._source[0].span_in_original(self._origin(start)[0], self._origin(end - 1)[1])

    def _origin(self, offset: int) -> tuple[int, int]:
        """The stretch of the source that reads as this byte."""
        _, end, source_start, source_end = self._changes[bisect_right(self._changes, (offset + 1,)) - 1]
        return (source_start, source_end) if offset < end else (at := source_end + offset - end, at + 1)

    @cached_property
    def _changes(self) -> list[tuple[int, int, int, int]]:
        """Each stretch whose length changed, here and in the source. Most views have no hit, and never need it."""
        assert self._source
        source, spelling = self._source
        changes = [(0, 0, 0, 0)]
        for match in spelling.pattern.finditer(source.data):
            if (length := len(spelling.reads_as(match))) != len(match[0]):
                start = changes[-1][1] + match.start() - changes[-1][3]
                changes.append((start, start + length, *match.span()))
        return changes


def _escape(match: re.Match[bytes]) -> bytes:
    if match[1]:
        return match[1].translate(_ESCAPED)
    return utf8(chr(int(match[2], 16))).replace(b"\0", b"\n")


def _string(match: re.Match[bytes]) -> bytes:
    """A string of several lines reads as a text of its own."""
    return b"\n" + match[1] + b"\x1e" * len(match[2]) if _HAS_LINES.search(match[1]) else match[0]


_ESCAPED = bytes.maketrans(b"nrt", b"\n\r\t")
_HAS_LINES = re.compile(rb"\\n.")
_STRINGS = Spelling(re.compile(rb'"(?<!\\")((?:[^"\\\n]++|\\.)*+)("?)'), _string)
# Each further level of quoting doubles the backslashes, so one pass undoes them all.
_ESCAPES = Spelling(re.compile(rb"""\\\\{0,7}+(?:([nrt"'/])|u([0-9A-Fa-f]{4}))"""), _escape)
_TERMINAL_CODES = Spelling(re.compile(rb"\x1b(?:\[[\d;:?]*+[ -/]*+[@-~]|\(B)"), lambda _: b"")


def plain(data: bytes) -> View:
    """Without the escapes of JSON and other strings, and without a terminal's colours."""
    view = View(data)
    if b"\\" in data:
        view = (view.undoing(_STRINGS) if b"\\n" in data else view).undoing(_ESCAPES)
    return view.undoing(_TERMINAL_CODES) if b"\x1b" in view.data else view


GUTTER = r" *\d{1,6}(?:\t|→|\| |: )|[\w./-]*:?(?<![^:\n])\d{1,6}:|[\w./-]+-\d{1,6}-(?= )".encode()
"""The number that `cat -n`, `grep -n` or an agent's file reader puts before a line."""

_GUTTERS = Spelling(re.compile(rb"\n(?:%b)" % GUTTER), lambda _: b"\n")
_DIFF_MARK = re.compile(rb"\n[+-]")
_HUNKS = Spelling(
    re.compile(rb"\n(?:@@|\*\*\* (?:Add|Update) File).*+(?:\n(?:[ +\\-].*+)?)++"),
    lambda hunk: _DIFF_MARK.sub(b"\n ", hunk[0]),
)
HAS_MARGIN = compile_pattern(r"\n(?: *\d+(?:\t|→|\| |:)|[\w./-]+[:-]\d+[:-]|@@|\*\*\* [AU])")


def without_margin(view: View) -> View:
    """Without line numbers and diff marks. A table's first column can look the same, so both readings count."""
    return view.undoing(_HUNKS).undoing(_GUTTERS)


def _entity(match: re.Match[bytes]) -> bytes:
    return utf8(unescape(match[0].decode()))


_PERCENT = Spelling(re.compile(rb"%(?:25)?([2-7][0-9A-Fa-f]|0[AaDd])"), lambda code: unquote_to_bytes(b"%" + code[1]))
_ENTITIES = Spelling(re.compile(rb"&(?:quot|apos|lt|gt|amp|#\d\d|#x[23]\w);"), _entity)
HAS_WEB_CODES = compile_pattern(r"%(?:25)?(?i:2[02f7]|3[ad]|40|0a)|&(?:quot|apos|lt|#3[49]|#x2[27]);")


def without_web_codes(view: View) -> View:
    """Without percent-encoding and HTML's entities. A password may hold such a code, so both readings count."""
    return view.undoing(_ENTITIES).undoing(_PERCENT)


_BACKSLASHES = Spelling(re.compile(rb"\\\\*+([ -/:-@[\]^`{-~]?)"), lambda escape: escape[1] or b"\\")


def without_backslashes(view: View) -> View:
    """As a shell reads it: a backslash before a symbol goes, and several before anything else are one."""
    return view.undoing(_BACKSLASHES) if b"\\" in view.data else view


_ASCII_GROUP = r"[CDI-Za-f][ACDEFGHQSTUVWXgijklmnwyz0-3][ABEFIJMNQRUVYZcdghklopstwx014589][\w+/-]"
HAS_BASE64 = compile_pattern(f"(?:{_ASCII_GROUP}){{4}}")
"""Base64 spells three characters of ASCII in only a tenth of its groups of four, so hashes and media pass unread."""

_BASE64_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/_-"
_BASE64_RUN = re.compile(rb"(?:[\w+/-]{60,80}+\r?\n *+(?=[\w+/-]++=*+(?!\S)))*+[\w+/-]++={0,2}")
_CONTROL_BYTES = bytes(range(32)).translate(None, b"\t\n\r\x1b")
_BASE64_REACH = 4096


def base64_texts(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """Where each run of base64 that holds text starts and ends, and the text."""
    end = 0
    while found := HAS_BASE64.search(data, end):
        before = data[max(found.start() - _BASE64_REACH, end) : found.start()]
        start = found.start() - (len(before) - len(before.rstrip(_BASE64_CHARACTERS))) // 4 * 4
        run = _BASE64_RUN.match(data, start)
        assert run
        end, digits = run.end(), run[0].translate(None, b"= \r\n")
        text = urlsafe_b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + b"==")
        if len(text.translate(None, _CONTROL_BYTES)) > 0.98 * len(text):  # random bytes have one in nine
            yield start, end, text
