"""JSON, YAML, HCL and INI inside a string, whole or in part. Their members get labels as those of real JSON do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from toolledger.common.jsondoc import Json
from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import compile_pattern, utf8
from toolledger.rules.scanning.secrets.assignments import is_secret_under
from toolledger.rules.scanning.secrets.covered import is_covered_secret
from toolledger.rules.scanning.secrets.headings import SECRET_NAME
from toolledger.rules.scanning.secrets.labels import AMONG_SECRETS, NAME_KEYS, SENSITIVE, member_label
from toolledger.rules.scanning.secrets.names import Kind, kind_of
from toolledger.rules.scanning.secrets.rule import SAMPLE, Finder, Rank
from toolledger.rules.scanning.secrets.values import is_caption

_TRIGGER = compile_pattern(
    rf"""(?im)(?:name|key|label|id|type)["']? *[:=] *["']?[\w./:-]*{SECRET_NAME}["']?(?:,| ?\}}|\r?$| \w+=)"""
    rf"""|{SECRET_NAME}(?:["']? *(?:[:=]|=>) *(?:\{{|\[\s*\{{)|" \{{)|^\[\w*{SECRET_NAME}\]"""
    rf"""|^[ \t\d:-]*[\w.-]*(?:{SECRET_NAME}|auth):\r?$"""
    r"""|(?:sensitive|secret|masked|secured?|noecho)["']? *[:=] *["']?true|securestring|kind"?: "?secret|concealed"""
)
"""A secret's name that is itself a value or opens a block, or a mark."""

_QUOTED = rb"""(?:"[^"\n]*+"|'[^'\n]*+')"""
_WORD = rb"""[^\s,{}\[\]"'\x1e](?:[^\s,}\]\x1e]|[,}\]](?![\s,}\]"']))*+"""
_TOKEN = re.compile(
    rb"""(?x)
      \n \[ (?P<section>[\w .-]++) \] (?=\r?\n) | (?P<end> \n--- | \x1e )
    | (?P<line> \n [ \t]*+ (?:-[ ]++)*+ ) | (?<=\s) \#.*
    | (?P<open> \{ ) | (?P<close> \} )
    | (?<![:=][ ]) (?P<key> %(quoted)b | [\w./@-]++ ) [ \t]*+ (?: :(?=[\s"'{\[]) | =>?(?=[ ]*+[^\s=]) )
      (?: [ ]++[|>]-? (?=\r?\n) )?
    | (?P<block> %(quoted)b | \w++ ) (?=[ ]\{)
    | (?P<value> %(quoted)b | %(word)b (?: [ ] (?![\w"-]++[:="]|\#) %(word)b )*+ )
    """
    % {b"quoted": _QUOTED, b"word": _WORD}
)
_MAX_DEPTH = 32
_BRACED = 1 << 30
"""The column of an object that a brace opened, which no indentation closes."""


@dataclass
class _Object:
    parent: "_Object | None"
    key: str
    column: int
    members: dict[str, Json] = field(default_factory=dict)
    last_key: str = ""
    has_value: bool = False
    """The last key has one already."""

    @cached_property
    def label(self) -> str:
        return self.parent.label_of(self.key) if self.parent else ""

    def label_of(self, key: str) -> str:
        return member_label(self.members, key, self.label)


class _Outline:
    """Takes tokens in order, and never fails: a fragment gives the members that it has."""

    def __init__(self) -> None:
        self.values: list[tuple[_Object, str, int, int]] = []
        self._open = [_Object(None, "", -1)]
        self._line = b""
        """What the current line starts with: its indentation, and the dashes of a list."""

    def take(self, token: re.Match[bytes]) -> None:
        kind = token.lastgroup
        if kind == "line":
            self._line = token[kind][1:]
        elif kind in ("key", "block"):
            self._key(token[kind].strip(b"\"'").decode(errors="ignore"), is_first=self._is_first(token))
        elif kind == "value":
            self._value(token)
        elif kind == "open":
            self._push(_BRACED)
        elif kind == "close":
            while len(self._open) > 1 and self._open.pop().column != _BRACED:
                pass
        elif kind:
            self._open = [_Object(None, "", -1, last_key=(token["section"] or b"").decode())]

    def _is_first(self, token: re.Match[bytes]) -> bool:
        return token.string.endswith(b"\n" + self._line, 0, token.start())

    def _key(self, key: str, *, is_first: bool) -> None:
        if is_first and self._open[-1].column != _BRACED:
            column = len(self._line)
            while self._open[-1].column > column or (self._open[-1].column == column and b"-" in self._line):
                self._open.pop()
            if self._open[-1].column < column:
                self._push(column)
        top = self._open[-1]
        if key in NAME_KEYS and key in top.members:  # the next of a list that nothing else divides
            top = self._open[-1] = _Object(top.parent, top.key, top.column)
        top.last_key, top.has_value = key, False

    def _value(self, token: re.Match[bytes]) -> None:
        top, (start, end) = self._open[-1], token.span()
        is_quoted = token[0].startswith((b'"', b"'"))
        is_first = self._is_first(token)
        is_outside = is_first and len(self._line) <= top.column != _BRACED
        is_item = is_quoted or (is_first and b"-" in self._line)
        if top.last_key and not is_outside and (is_item or not top.has_value):
            top.has_value = True
            start, end = start + is_quoted, end - is_quoted
            top.members.setdefault(top.last_key, token.string[start:end][:SAMPLE].decode(errors="ignore"))
            self.values.append((top, top.last_key, start, end))

    def _push(self, column: int) -> None:
        if len(self._open) < _MAX_DEPTH:
            self._open.append(_Object(self._open[-1], self._open[-1].last_key, column))


def _hits(view: bytes) -> Iterator[Hit]:
    end = 0
    while found := _TRIGGER.search(view, end):
        start = max(view.rfind(b"\x1e", 0, found.start()), end)
        end = view.find(b"\x1e", found.end()) % (len(view) + 1)
        outline = _Outline()
        for token in _TOKEN.finditer(view, start, end):
            outline.take(token)
        for holder, key, first, last in outline.values:
            if (label := holder.label_of(key)) != key and (kind := _kind_of_secret(label, view[first:last][:SAMPLE])):
                yield Hit(first, last, kind.value, Rank.NAME)


def _kind_of_secret(label: str, text: bytes) -> Kind | None:
    if label in (AMONG_SECRETS, SENSITIVE):
        return Kind.SECRET if is_covered_secret(label, text) else None
    kind = kind_of(name := utf8(label))
    return kind if kind and not is_caption(text) and is_secret_under(name, kind, text, is_firm=True) else None


FINDER = Finder(_TRIGGER, _hits)
