"""Checked reading of what a client reports."""

from decimal import Decimal
from typing import Any

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json

_LONGEST_DURATION_MS = 10**12


def milliseconds(value: Json) -> float | None:
    """A measured duration. A value that cannot be one counts as not measured."""
    return float(value) if type(value) in (int, float, Decimal) and 0 <= value < _LONGEST_DURATION_MS else None


class Fields:
    """Strict reading: a member may be absent or null, but one of the wrong type is refused by name."""

    def __init__(self, document: dict[str, Json]) -> None:
        self._document = document

    def value(self, *path: str) -> Json:
        value: Json = self._document
        for depth, key in enumerate(path):
            if value is None:
                break
            if not isinstance(value, dict):
                raise BadInput(f"{'.'.join(path[:depth])} must be an object")
            value = value.get(key)
        return value

    def text(self, *path: str) -> str | None:
        return self._typed(path, str, "a string") or None

    def required_text(self, *path: str) -> str:
        if text := self.text(*path):
            return text
        raise BadInput(f"{'.'.join(path)} is missing")

    def items(self, *path: str) -> list[Json]:
        return self._typed(path, list, "an array") or []

    def _typed(self, path: tuple[str, ...], kind: type, described: str) -> Any:
        value = self.value(*path)
        if value is not None and not isinstance(value, kind):
            raise BadInput(f"{'.'.join(path)} must be {described}")
        return value
