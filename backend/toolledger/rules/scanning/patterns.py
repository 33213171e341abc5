"""Regular expressions that run in linear time and release the GIL."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TypeAlias

import re2

Pattern: TypeAlias = "re2._Regexp[bytes]"

SET_MEMORY = 16 * 1024 * 1024
"""The most that one group's automaton may cache. In RE2's default 8 MiB, ordinary text keeps rebuilding it."""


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
    """Tells which of many patterns occur, so that only those are searched for.

    Each group takes one pass. In one automaton, the states of patterns that stay alive for long would multiply.
    """

    def __init__(self, *groups: Sequence[Pattern]) -> None:
        self._sets = list(zip(accumulate(map(len, groups), initial=0), map(_set_of, groups), strict=False))

    def occurring(self, data: bytes) -> list[int]:
        """Their places in all the groups, in order."""
        # The stubs say that Match gives a bool.
        return sorted([first + index for first, one in self._sets for index in one.Match(data) or ()])  # type: ignore[union-attr]


def _set_of(patterns: Sequence[Pattern]) -> re2.Set:
    options = _options()
    options.max_mem = SET_MEMORY
    patterns_set = re2.Set.SearchSet(options)
    for pattern in patterns:
        patterns_set.Add(pattern.pattern)
    patterns_set.Compile()
    return patterns_set
