"""The shape of a rule."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import Pattern, compile_pattern

SAMPLE = 256
"""A candidate is judged by this many bytes, so that rejecting one takes constant time."""

_REACH = 4096
_TRIGGER_TAIL = 16
"""A trigger reads this far into a value, where the next one may start."""


class Rank(IntEnum):
    """How well a rule knows where its secret starts and ends."""

    FORMAT = 0
    OPERATOR = 1
    CARRIER = 2
    NAME = 3
    CATALOGUE = 4
    NEARBY = 5
    KNOWN = 6


class Finder(NamedTuple):
    trigger: Pattern
    """Text without it has no hits. One pass tells which triggers occur."""
    hits: Callable[[bytes], Iterable[Hit]]


class Rule(NamedTuple):
    trigger: str
    """An RE2 expression that finds candidates."""
    read: Callable[[bytes, int], Hit | None]
    """Looks at the view where the trigger starts."""

    def finder(self) -> Finder:
        trigger = compile_pattern(self.trigger)

        def hits(view: bytes) -> Iterator[Hit]:
            position = 0
            while candidate := trigger.search(view, position):
                start, end = candidate.span()
                if hit := self.read(view, start):
                    yield hit
                position = max(start + 2, hit.end if hit else end - _TRIGGER_TAIL)

        return Finder(trigger, hits)


def captured(name: str, rank: Rank, trigger: str, pattern: bytes, accept: Callable[[bytes], bool]) -> Rule:
    """A rule whose secret is the last group that `pattern` matches, from the trigger's start."""
    compiled = re.compile(pattern)

    def read(view: bytes, start: int) -> Hit | None:
        sample = compiled.match(view, start, start + _REACH)
        if not sample or not accept(sample[sample.lastindex or 0][:SAMPLE]):
            return None
        match = compiled.match(view, start) or sample
        return Hit(*match.span(match.lastindex or 0), name, rank)

    return Rule(trigger, read)
