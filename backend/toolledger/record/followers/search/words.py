"""How text and searches become words. Pure.

A word is a run of letters and digits, or one character of a script that is written without spaces. A document is its
words in order; a needle, which is one term of a search, matches where its own words follow each other there. That is
how `app/loader.py`, `user_id` and `東京` are found.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from toolledger.common.errors import BadInput

MAX_SEARCH_CHARACTERS = 500
MAX_WORD_CHARACTERS = 64
MIN_PREFIX_CHARACTERS = 3
BREAK = b"|"
"""Stands between two texts, and keeps a needle from matching across them."""

_WORDS_LOOKED_UP = 8
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_ASCII_WORDS = bytes(code if bytes([code]).isalnum() else 32 for code in range(256)).lower()
_ALL_ALIKE = bytes(32 if code == 32 else 120 for code in range(256))
_TOO_LONG = b"x" * (MAX_WORD_CHARACTERS + 1)
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_HUMP = re.compile(r"([A-Z])(?<=[a-z]{2}[A-Z])(?=([a-z][A-Za-z0-9]{0,40}))")
_NOISE = re.compile(r"\\u001b\[[0-9;]*[A-Za-z]|\\u00[01][0-9a-f]")
_TERM = re.compile(r'"([^"]*)"|(\S+)')


class Document(NamedTuple):
    id: UUID
    conversation_id: UUID | None
    """Of a message."""
    words: list[bytes]


@dataclass(frozen=True, slots=True)
class Documents:
    """They are made as they are taken, so take them in a thread or in another process."""

    make: Callable[[], Iterator[Document]]
    size: int
    """The bytes of the bodies that it holds."""

    def __iter__(self) -> Iterator[Document]:
        return self.make()


class Term(NamedTuple):
    """What the index is asked for: any word from `low` up to, and not including, `high`."""

    low: bytes
    high: bytes
    before: bytes | None
    after: bytes | None
    """The words that must stand next to it."""


def words_of(text: str) -> list[bytes]:
    if text.isascii():
        spaced = text.encode().translate(_ASCII_WORDS)
    else:
        spaced = " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold())).encode()
    if _TOO_LONG in spaced.translate(_ALL_ALIKE):
        return [word[:MAX_WORD_CHARACTERS].encode() for word in spaced.decode().split()]
    return spaced.split()


def document_of(texts: list[str]) -> list[bytes]:
    """The tails of camelCase names are added as words, so that `UserById` finds `getUserById`."""
    words: list[bytes] = []
    tails: set[str] = set()
    for text in texts:
        if "\x1b" in text or "\\u00" in text:
            text = _NOISE.sub(" ", text.replace("\x1b", "\\u001b"))
        words += words_of(text)
        words.append(BREAK)
        tails.update(map("".join, _HUMP.findall(text)))
    for tail in tails:
        words += tail.lower().encode(), BREAK
    return words


@dataclass(frozen=True, slots=True)
class Search:
    needles: tuple[bytes, ...]
    """Words with a space before each. One that does not end in a space ends in the start of a word."""

    @classmethod
    def of(cls, text: str | None) -> "Search | None":
        """None where there is nothing to search for."""
        if text is None or not text.strip():
            return None
        if len(text) > MAX_SEARCH_CHARACTERS:
            raise BadInput(f"a search is limited to {MAX_SEARCH_CHARACTERS} characters")
        needles = []
        for quoted, bare in _TERM.findall(text):
            if words := words_of(quoted or bare):
                is_open = bare and len(words[-1].decode()) >= MIN_PREFIX_CHARACTERS
                needles.append(b" " + b" ".join(words) + (b"" if is_open else b" "))
        return cls(tuple(dict.fromkeys(needles)))

    def matches(self, document: list[bytes]) -> bool:
        """A search of punctuation alone has no needle, and finds nothing."""
        text = b" " + b" ".join(document)
        return bool(self.needles) and all(needle in text for needle in self.needles)

    @property
    def terms(self) -> list[Term]:
        """Those of its longest words. A document that matches has them all."""
        terms: list[Term] = []
        for needle in self.needles:
            words = needle.split()
            ends = [b"\0"] * (len(words) - 1) + [b"\0" if needle.endswith(b" ") else b"\xff"]
            terms += map(Term, words, map(bytes.__add__, words, ends), [None, *words], [*words[1:], None])
        return sorted(dict.fromkeys(terms), key=lambda term: len(term.low))[-_WORDS_LOOKED_UP:]

    @property
    def is_plain(self) -> bool:
        """Whether a document that has the terms is sure to match."""
        return len(self.needles) <= _WORDS_LOOKED_UP and all(len(needle.split()) == 1 for needle in self.needles)
