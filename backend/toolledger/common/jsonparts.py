"""What can be saved of a JSON object that is past a limit of size, nesting or count.

Each member that is too much gives way to a stand-in: a string of a marker and then the strings that it held.
"""

import os
import re
from functools import reduce

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json

MAX_STAND_IN_BYTES = 4 * 1024 * 1024
LEFT_OUT = "[left out: past a limit]"

_LEVELS = 6
"""Reports have their own fields within this many levels of objects and lists of objects."""
_MEMBERS = 1000
_DROPS = 8

# These read a document whose escaped quotes are masked.
_STRING = rb'"[^"]*+"'
_FLAT = rb'(?:[^"\[\]{}]++|%b)' % _STRING
_SHALLOW = reduce(lambda inner, _: rb"(?:%b|[\[{]%b*+[\]}])" % (_FLAT, inner), range(8), _FLAT)
_BRACKETS = re.compile(rb"%b*+([\[{]++|[\]}]++)" % _SHALLOW)
"""The next run of brackets, after all values of up to eight levels. Passing those one by one in Python is slow."""
_KEY = re.compile(rb"\s*+[{,]\s*+(%b)\s*+:\s*+" % _STRING)
_SCALAR = re.compile(rb"%b|[^,}\s]++" % _STRING)
_ITEM = re.compile(rb"\s*+[\[,]\s*+(?={)")
_END = re.compile(rb"\s*+[\]}]\s*+")
_NEXT_STRING = re.compile(rb'[^"]*+(?:"([^"]*+)"|\Z)')
_NEXT_WORD = re.compile(rb'",\s?"')
_LONGEST_ESCAPE = len(r"\u0000")


def marker_of(nonce: bytes) -> str:
    """A report's nonce is unknown to its tool, which therefore cannot forge a stand-in."""
    return f"[cut {nonce.hex()}]\n"


def within_limits(data: bytes, marker: str, max_bytes: int) -> bytes:
    """Raises BadInput for anything but an object with an ordinary number of members."""
    return _Cutter(marker, max_bytes).fitted(data, 0)


def loads_what_fits(data: bytes, max_bytes: int) -> Json:
    """An object, with a note in the place of each member that is past a limit. Raises BadInput."""
    marker = marker_of(os.urandom(16))
    return without_stand_ins(jsondoc.loads(within_limits(data, marker, max_bytes)), marker)


def without_stand_ins(value: Json, marker: str, levels: int = _LEVELS) -> Json:
    """Their strings have lost the names that would show a secret, so they are for judging only."""
    if isinstance(value, dict) and levels:
        return {key: without_stand_ins(member, marker, levels - 1) for key, member in value.items()}
    if isinstance(value, list) and levels and len(value) <= _MEMBERS:
        return [without_stand_ins(item, marker, levels - 1) for item in value]
    return LEFT_OUT if isinstance(value, str) and value.startswith(marker) else value


class _Cutter:
    def __init__(self, marker: str, max_bytes: int) -> None:
        self._marker, self._max_bytes = marker, max_bytes

    def fitted(self, data: bytes, depth: int) -> bytes:
        if not (fault := self._fault(data, depth)):
            return data
        is_list = depth > 0 and data.startswith(b"[")
        if depth < _LEVELS and (members := _members_of(data, _ITEM if is_list else _KEY)):
            values = {key: self.fitted(value, depth + 1) for key, value in members.items()}
            for largest in sorted(values, key=lambda key: -len(values[key]))[:_DROPS]:
                parts = values.values() if is_list else (b"%b:%b" % member for member in values.items())
                whole = (b"[%b]" if is_list else b"{%b}") % b",".join(parts)
                if not self._fault(whole, depth):
                    return whole
                values[largest] = self._stand_in(values[largest])
        if depth == 0:
            raise fault
        return self._stand_in(data)

    def _fault(self, data: bytes, depth: int) -> BadInput | None:
        if len(data) > self._max_bytes:
            return jsondoc.PastLimit(f"JSON is over {self._max_bytes:,} bytes")
        try:
            jsondoc.loads(b"[" * depth + data + b"]" * depth)
        except jsondoc.PastLimit as fault:
            return fault
        return None

    def _stand_in(self, data: bytes) -> bytes:
        """A string a line, and then again with the strings of each array on one line."""
        data = data.replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
        if len(data) > (room := min(MAX_STAND_IN_BYTES, self._max_bytes // 16) // 2):
            data = _start_and_end(data, room // 2)
        forms = dict.fromkeys((data, _NEXT_WORD.sub(b" ", data)))
        text = b"".join(_NEXT_STRING.sub(rb"\1\\n", form) for form in forms).decode(errors="replace")
        return jsondoc.dumps(self._marker)[:-1] + text.encode() + b'"'


def _start_and_end(masked: bytes, size: int) -> bytes:
    """About `size` bytes of each, with the strings that are cut closed again."""
    escape = masked.rfind(b"\\", size - _LONGEST_ESCAPE, size)
    start, end = masked[: size if escape < 0 else escape], masked[-size:]
    return start + b'"' * (start.count(b'"') % 2 + end.count(b'"') % 2) + end


def _members_of(data: bytes, before_value: re.Pattern[bytes]) -> dict[bytes, bytes] | None:
    """The text of each key and value, found without parsing them. In a list of objects, the keys are their places."""
    masked, members, at = data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), {}, 0
    for place in range(_MEMBERS):
        if not (key := before_value.match(masked, at)) or (end := _end_of_value(masked, key.end())) is None:
            break
        name = data[key.start(1) : key.end(1)] if key.lastindex else b"%d" % place
        members[name], at = data[key.end() : end], end
    return members if _END.fullmatch(masked, at) else None


def _end_of_value(masked: bytes, at: int) -> int | None:
    if not masked.startswith((b"[", b"{"), at):
        return scalar.end() if (scalar := _SCALAR.match(masked, at)) else None
    depth, at = 1, at + 1
    while run := _BRACKETS.match(masked, at):
        if run[1][0] in b"[{":
            depth += len(run[1])
        elif len(run[1]) >= depth:
            return run.start(1) + depth
        else:
            depth -= len(run[1])
        at = run.end()
    return None
