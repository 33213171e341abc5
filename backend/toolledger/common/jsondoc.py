"""JSON without loss: every digit, NUL and lone surrogate survives a round trip."""

import json
import re
from decimal import Decimal, InvalidOperation
from typing import Any, TypeAlias

import msgspec

from toolledger.common.errors import BadInput

Json: TypeAlias = Any
"""None, bool, int, float, Decimal, str, or a list or dict of these."""

MAX_DEPTH = 200
MAX_VALUES = 5_000_000
"""Tiny values take thirty times their size in memory, and nothing else runs while they are parsed."""

_SHALLOW_BYTES = 2 * MAX_DEPTH
_COUNTED_AT_ONCE = 1 << 20
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class PastLimit(BadInput):
    """The document may be valid JSON, but is more than is read at once."""


def _fraction(text: str) -> float | Decimal:
    number = float(text)
    return number if repr(number) == text else Decimal(text)


def _integer(text: str) -> int | Decimal:
    # Python converts long digit strings to int in quadratic time, and refuses those past 4,300 digits.
    return int(text) if len(text) < 4000 else Decimal(text)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


_decode = msgspec.json.Decoder(float_hook=_fraction).decode
_sorting_encoder = msgspec.json.Encoder(decimal_format="number", order="sorted")
_encoder = msgspec.json.Encoder(decimal_format="number")


def loads(data: bytes | str | msgspec.Raw) -> Json:
    """Parse one document, or raise BadInput with the cause."""
    if len(data) <= _SHALLOW_BYTES:  # such as an event of a stream
        try:
            return _decode(data)
        except (msgspec.DecodeError, UnicodeError, InvalidOperation, RecursionError):
            pass
    elif len(data) > MAX_VALUES:
        check_count(data.encode(errors="replace") if isinstance(data, str) else bytes(data))
    return loads_kept(data)


def loads_kept(data: bytes | str | msgspec.Raw) -> Json:
    """For a stored body, which may hold any number of values if it was read in slices."""
    try:
        try:
            value = _decode(data)
        except (msgspec.DecodeError, UnicodeError):
            # msgspec refuses lone surrogates, endless integers and byte-order marks, all of which clients send.
            text = data if isinstance(data, str) else bytes(data).decode("utf-8-sig")
            value = json.loads(text, parse_float=_fraction, parse_int=_integer, parse_constant=_refuse_constant)
    except RecursionError:
        raise _too_deep() from None
    except InvalidOperation:
        raise PastLimit("a number's exponent is out of range") from None
    except ValueError as error:
        raise BadInput(f"not valid JSON: {error}") from None
    if len(data) > _SHALLOW_BYTES:
        _check_depth(value)
    return value


def loads_mended(data: bytes | memoryview) -> Json:
    """For what `loads` refused: NaN becomes a string, broken UTF-8 U+FFFD, and a string may hold control characters."""
    try:
        return loads(dumps(json.loads(str(data, "utf-8", "replace"), parse_constant=str, strict=False)))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"not valid JSON: {error}") from None


def values_at_most(data: bytes) -> int:
    """Each value but the outermost follows a comma or an opening bracket. Those within strings are counted too."""
    return data.count(b",") + data.count(b"[") + data.count(b"{")


def check_count(data: bytes) -> None:
    """Raise BadInput for too many values, without parsing any."""
    if len(data) <= MAX_VALUES or values_at_most(data) <= MAX_VALUES:
        return
    data, values, in_string = data.replace(b"\\\\", b"").replace(b'\\"', b""), 0, 0
    for start in range(0, len(data), _COUNTED_AT_ONCE):
        stretches = data[start : start + _COUNTED_AT_ONCE].split(b'"')
        values += values_at_most(b"".join(stretches[in_string::2]))
        in_string = (in_string + len(stretches) - 1) % 2
        if values > MAX_VALUES:
            raise PastLimit(f"JSON holds more than {MAX_VALUES:,} values")


def _too_deep() -> PastLimit:
    return PastLimit(f"JSON is nested deeper than {MAX_DEPTH} levels")


def _check_depth(value: Json) -> None:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(MAX_DEPTH):
        level = [
            child
            for node in level
            for child in (node.values() if type(node) is dict else node)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise _too_deep()


def canonical(value: Json) -> bytes:
    """The one spelling that digests are taken of: UTF-8, sorted keys, no white space."""
    return _encode(value, _sorting_encoder)


def dumps(value: Json) -> bytes:
    """Like `canonical`, with keys left in their order."""
    return _encode(value, _encoder)


def _encode(value: Json, encoder: msgspec.json.Encoder) -> bytes:
    try:
        return encoder.encode(value)
    except UnicodeEncodeError:
        return _encode_with_surrogates(value, encoder)


def _encode_with_surrogates(value: Json, encoder: msgspec.json.Encoder) -> bytes:
    if isinstance(value, str):
        return _SURROGATE.sub(_escape, json.dumps(value, ensure_ascii=False)).encode()
    if isinstance(value, dict):
        keys = sorted(value) if encoder.order else value
        members = (_encode(key, encoder) + b":" + _encode_with_surrogates(value[key], encoder) for key in keys)
        return b"{" + b",".join(members) + b"}"
    if isinstance(value, list | tuple):
        return b"[" + b",".join(_encode_with_surrogates(item, encoder) for item in value) + b"]"
    return encoder.encode(value)


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def printable(text: str) -> str:
    """Text that PostgreSQL and UTF-8 can hold: NUL and lone surrogates become visible escapes."""
    return text if text.isascii() and "\0" not in text else _UNSTORABLE.sub(_escape, text)


def pointer_to(parent: str, key: str | int) -> str:
    """The JSON Pointer of a member of the node at `parent`."""
    return f"{parent}/{str(key).replace('~', '~0').replace('/', '~1')}"
