"""The walks over a value: to read its strings, and to rewrite them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from toolledger.common.jsondoc import Json, pointer_to
from toolledger.rules.scanning.findings import Finding, Listing
from toolledger.rules.scanning.lines import Lines, are_lines
from toolledger.rules.scanning.patterns import utf8
from toolledger.rules.scanning.pieces import PIECE_END, WINDOW, Piece
from toolledger.rules.scanning.redaction import Located
from toolledger.rules.scanning.secrets.labels import (
    LABEL_CHARACTERS,
    LABELLED_OTHERWISE,
    covers,
    labelled_items,
    member_label,
)
from toolledger.rules.scanning.secrets.names import Kind, kind_of

_WITHOUT_TEXT = frozenset((int, float, bool, type(None)))
_ARRAYS = (list, tuple)


class Reading(NamedTuple):
    """A piece after its scan. The findings have no pointer yet."""

    text: str
    findings: Located


def _reads_as_text(label: str, node: Json) -> bool:
    """Under a secret's name or a table's header, each item is a value of its own."""
    return type(label) is str and are_lines(node) and kind_of(utf8(label)) is None


@lru_cache(4096)
def _names_a_password(key: str) -> bool:
    return kind_of(utf8(key[-LABEL_CHARACTERS:])) is Kind.PASSWORD


def _is_numeric_password(key: str, child: Json) -> bool:
    return type(child) is int and 1000 <= child < 10**20 and len(key) <= LABEL_CHARACTERS and _names_a_password(key)


def joined_strings(value: Json) -> Iterator[str]:
    """All strings and keys without their labels, a window's worth at a time. A long string comes alone, uncopied."""
    waiting, lines, size = [value], [], 0
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict):
            waiting += (*node, *node.values())
        elif isinstance(node, _ARRAYS):
            waiting += [Lines(node).text] if are_lines(node) else node
        elif isinstance(node, str) and len(node) > WINDOW:
            yield node
        elif isinstance(node, str):
            lines.append(node)
            if (size := size + len(node) + len(PIECE_END)) > WINDOW:
                yield PIECE_END.join(lines)
                lines, size = [], 0
    yield PIECE_END.join(lines)


class Gatherer:
    """Hands over a value's strings and keys, about a window's worth at a time, without repeats or cleared ones."""

    def __init__(self, read: Callable[[list[Piece]], None], cleared: defaultdict[str, set[str]]) -> None:
        self._read, self._cleared, self._has_cleared_keys = read, cleared.get, cleared[""].issuperset
        self._pieces: dict[Piece, None] = {}
        self._size = 0

    def gather(self, label: str, value: Json) -> None:
        self._visit(label, value)
        self._flush()

    def _visit(self, label: str, node: Json, *, is_row: bool = False) -> None:
        if isinstance(node, dict):
            self._object(label, node)
        elif isinstance(node, str):
            self._add(label, node)
        elif not is_row and _reads_as_text(label, node):
            lines = Lines(node)
            self._add(label, lines.text, lines.separator)
        elif isinstance(node, _ARRAYS):
            for item_label, item in labelled_items(node, label):
                if type(item) is not str or len(item) > WINDOW or item not in self._cleared(item_label, ()):
                    self._visit(item_label, item, is_row=True)

    def _object(self, outer: str, node: dict[str, Json]) -> None:
        if not self._has_cleared_keys(node):
            for key in node:
                self._add("", key)
        is_covered = covers(outer)
        for key, child in node.items():
            if type(child) not in _WITHOUT_TEXT:
                is_own = not is_covered and key not in LABELLED_OTHERWISE
                label = key[-LABEL_CHARACTERS:] if is_own else member_label(node, key, outer)
                if type(child) is not str or len(child) > WINDOW or child not in self._cleared(label, ()):
                    self._visit(label, child)
            elif _is_numeric_password(key, child):
                self._add(key, str(child))

    def _add(self, label: str, text: str, separator: str = "") -> None:
        if len(text) > WINDOW:
            self._read([(label, text, separator)])
        elif text not in self._cleared(label, ()) and (piece := (label, text, separator)) not in self._pieces:
            self._pieces[piece] = None
            self._size += len(label) + len(text) + 8
            if self._size > WINDOW:
                self._flush()

    def _flush(self) -> None:
        if self._pieces:
            self._read(list(self._pieces))
        self._pieces, self._size = {}, 0


class Rewriter:
    """Copies only the containers that hold a change, and places each finding."""

    def __init__(self, readings: Mapping[Piece, Reading]) -> None:
        self._readings = readings
        self._path: list[str | int] = []
        self.findings = Listing()

    def rewrite(self, label: str, node: Json, *, is_row: bool = False) -> Json:
        if isinstance(node, str):
            reading = self._readings.get((label, node, ""))
            if reading is None:
                return node
            self._place_all(reading)
            return node if reading.text == node else reading.text
        if isinstance(node, dict):
            return self._object(label, node)
        if not is_row and _reads_as_text(label, node):
            return self._lines(label, node)
        if isinstance(node, _ARRAYS):
            return self._array(label, node)
        return node

    def _lines(self, label: str, node: list[str]) -> Json:
        lines = Lines(node)
        reading = self._readings.get((label, lines.text, lines.separator))
        if reading is None:
            return node
        places = lines.places()
        for line, finding in reading.findings:
            self._place(finding, places[line])
        return node if reading.text == lines.text else lines.split(reading.text)

    def _array(self, label: str, node: list[Json] | tuple[Json, ...]) -> Json:
        copy = None
        for index, (item_label, item) in enumerate(labelled_items(node, label)):
            self._path.append(index)
            if (rewritten := self.rewrite(item_label, item, is_row=True)) is not item:
                copy = copy or list(node)
                copy[index] = rewritten
            self._path.pop()
        return copy or node

    def _object(self, outer: str, node: dict[str, Json]) -> Json:
        members: dict[str, Json] = {}
        changed = False
        alike: dict[str, int] = {}
        for key, child in node.items():
            reading = self._readings.get(("", key, ""))
            name = key if reading is None or reading.text == key else _free_name(reading.text, alike, node, members)
            self._path.append(name)
            if reading:
                self._place_all(reading)
            is_spelled_out = _is_numeric_password(key, child) and (key, str(child), "") in self._readings
            members[name] = self.rewrite(member_label(node, key, outer), str(child) if is_spelled_out else child)
            self._path.pop()
            changed = changed or name is not key or members[name] is not child
        return members if changed else node

    def _place_all(self, reading: Reading) -> None:
        for _, finding in reading.findings:
            self._place(finding)

    def _place(self, finding: Finding, *steps: int) -> None:
        if self.findings.has_room_for(finding):
            pointer = "".join(pointer_to("", step) for step in (*self._path, *steps))
            self.findings.add(replace(finding, pointer=pointer))


def _free_name(wanted: str, alike: dict[str, int], *taken: Mapping[str, Json]) -> str:
    """Keys that redact alike are numbered, so that no member is lost."""
    name = wanted
    while any(name in names for names in taken):
        alike[wanted] = alike.get(wanted, 1) + 1
        name = f"{wanted} ({alike[wanted]})"
    return name
