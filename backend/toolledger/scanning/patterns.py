"""Regular expressions that run in linear time and release the GIL."""

from collections.abc import Iterable
from typing import TypeAlias

import re2

Pattern: TypeAlias = "re2._Regexp[bytes]"

SET_MEMORY = 64 * 1024 * 1024
"""The most that a set's automaton may cache. In RE2's default 8 MiB, ordinary text keeps rebuilding it."""


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def _options() -> re2.Options:
    options = re2.Options()
    options.log_errors = False
    return options


def compile_pattern(source: str, setting: str = "pattern") -> Pattern:
    """Compile for UTF-8 bytes, or raise a ValueError that names the setting and the fault."""
    try:
        return re2.compile(utf8(source), _options())
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(f"{setting} is not a valid RE2 regular expression ({cause})") from None


class PatternSet:
    """Tells in one pass which of many patterns occur, so that only those are searched for."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        options = _options()
        options.max_mem = SET_MEMORY
        self._set = re2.Set.SearchSet(options)
        for pattern in patterns:
            self._set.Add(pattern.pattern)
        self._set.Compile()

    def occurring(self, data: bytes) -> list[int]:
        return sorted(self._set.Match(data) or ())  # type: ignore[arg-type]  # the stubs say bool
