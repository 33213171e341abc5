"""Private keys in armour, whole or cut short, and however their lines are indented, numbered or quoted."""

import re

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.secrets.randomness import is_random
from toolledger.rules.scanning.secrets.rule import Rank, Rule, captured

_KIND = r"(?:[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?|OpenVPN Static key V1) ?-{4,5}"
_LINE = r"[A-Za-z0-9+/=]"
_BEGIN = re.compile(f"-{{4,5}} ?BEGIN {_KIND}".encode())
_END = re.compile(f"[^\0\x1e]{{0,120}}?-{{4,5}} ?END {_KIND}".encode())
_GAP = r"(?!----)[^\0\x1e]"
_BREAK = r"(?:\s|(?<=\f)=)"
_FIRST_LINE = re.compile(
    rf"(?>{_GAP}){{0,200}}?({_LINE}{{32,}}+)|{_BREAK}++({_LINE}{{4,}}+)(?=\n?\x1e|\s*+\Z)".encode()
)
_NEXT_LINE = re.compile(rf"(?>{_GAP}){{1,80}}?({_LINE}{{40,}}+|(?<=\n)[0-9a-f]{{32}})".encode())
_SHORT_LAST_LINE = re.compile(rf"\r?\n[ \t]*+{_LINE}++(?![ \t]+\w)".encode())
_MAX_TAIL = 4096


def _from_begin(view: bytes, start: int) -> Hit | None:
    begin = _BEGIN.match(view, start)
    line = begin and _FIRST_LINE.match(view, begin.end())
    if not line or (line[1] and not is_random(line[1][:64])):
        return None
    lines = []
    while line:
        lines.append(line[line.lastindex or 0])
        end = line.end()
        line = _NEXT_LINE.match(view, end)
    last = _END.match(view, end) or _SHORT_LAST_LINE.match(view, end)
    return Hit(start, last.end() if last else end, "private-key", Rank.FORMAT, b"\n".join(lines))


def _from_end(view: bytes, start: int) -> Hit | None:
    """The last lines alone, as `tail` prints them."""
    first = start
    while first > start - _MAX_TAIL:
        above = view.rfind(b"\n", max(first - 80, 0), max(first - 1, 0)) + 1
        least = 1 if first == start else 60
        if first - above <= least or not _WHOLE_LINE.fullmatch(view, above, first):
            break
        first = above
    return Hit(first, start - 1, "private-key", Rank.CARRIER) if start - first > 60 else None


_WHOLE_LINE = re.compile(rb"[A-Za-z0-9+/=]{1,76}\r?\n")

_PUTTY = rb"Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]+\s+)*[A-Za-z0-9+/=]+)(?=\s)"

RULES = (
    Rule(f"-{{4,5}} ?BEGIN {_KIND}", _from_begin),
    Rule(f"-----END {_KIND}", _from_end),
    captured("private-key", Rank.CARRIER, r"Private-Lines: \d", _PUTTY, is_random),
)
