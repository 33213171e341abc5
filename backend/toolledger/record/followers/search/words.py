"""How text and searches become words. Pure.

A word is a run of letters and digits, or one character of a script that is written without spaces. A document is its
words in order, joined by spaces; a search term matches where its own words follow each other there. That is how
`app/loader.py`, `user_id` and `東京` are found.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from toolledger.common.errors import BadInput

MAX_SEARCH_CHARACTERS = 500
MAX_WORD_CHARACTERS = 64
MIN_PREFIX_CHARACTERS = 3

_WORDS_LOOKED_UP = 8
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_ASCII_GAPS = bytes(ord(character) if character.isalnum() else 32 for character in map(chr, range(128))) + b" " * 128
_WORD = re.compile(rf"[^\W_{_UNSPACED}]+|[{_UNSPACED}]")
_HUMP = re.compile(r"[A-Z](?<=[a-z]{2}[A-Z])(?=([a-z][A-Za-z0-9]{0,40}))")
_NOISE = re.compile(r"\\u001b\[[0-9;]*[A-Za-z]|\\u00[01][0-9a-f]")
_TERM = re.compile(r'"([^"]*)"|(\S+)')
_BREAK = " | "
"""Keeps a term from matching across two texts."""


def words_of(text: str) -> list[str]:
    if text.isascii():
        words = text.encode().translate(_ASCII_GAPS).decode().lower().split()
    else:
        words = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    if max(map(len, words), default=0) > MAX_WORD_CHARACTERS:
        return [word[:MAX_WORD_CHARACTERS] for word in words]
    return words


def document_of(texts: list[str]) -> str:
    """The tails of camelCase names are added as words, so that `UserById` finds `getUserById`."""
    texts = [_NOISE.sub(" ", text.replace("\x1b", "\\u001b")) for text in texts]
    tails = dict.fromkeys((hump[0] + hump[1]).lower() for text in texts for hump in _HUMP.finditer(text))
    parts = (" ".join(words_of(text)) for text in texts)
    return " " + _BREAK.join([*filter(None, parts), *tails, ""]).rstrip()


@dataclass(frozen=True, slots=True)
class Search:
    needles: tuple[str, ...]
    """A document matches if it contains them all. One that does not end in a space ends in the start of a word."""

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
                is_open = bare and len(words[-1]) >= MIN_PREFIX_CHARACTERS
                needles.append(" " + " ".join(words) + ("" if is_open else " "))
        return cls(tuple(dict.fromkeys(needles)))

    def matches(self, document: str) -> bool:
        """A search of punctuation alone has no needle, and finds nothing."""
        return bool(self.needles) and all(needle in document for needle in self.needles)

    def index_query(self, segments: Iterable[int]) -> str:
        """A tsquery for the documents that have the longest words, in any order. Words hold no quote or backslash."""
        lexemes = []
        for needle in self.needles:
            *whole, last = needle.split(" ")
            lexemes += [f"{word}'" for word in whole if word] + ([f"{last}':*"] if last else [])
        longest = sorted(set(lexemes), key=len)[-_WORDS_LOOKED_UP:]
        return " | ".join(" & ".join(f"'{segment}_{lexeme}" for lexeme in longest) for segment in segments)
