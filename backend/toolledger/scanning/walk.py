"""The two walks over a value: one that reads its strings, and one that rewrites them."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from toolledger.jsondoc import Json, pointer_to
from toolledger.scanning.findings import Finding, Listing
from toolledger.scanning.labels import LABEL_CHARACTERS, LABELLED_OTHERWISE, labelled_items, member_label
from toolledger.scanning.views import WINDOW, Piece

_WITHOUT_TEXT = frozenset((int, float, bool, type(None)))
_ARRAYS = (list, tuple)


class Reading(NamedTuple):
    """A piece after its scan. The findings have no pointer yet."""

    text: str
    findings: list[Finding]


class Gatherer:
    """Hands over a value's strings and keys, about a window's worth at a time, without repeats or cleared ones."""

    def __init__(self, read: Callable[[list[Piece]], None], cleared: defaultdict[str, set[str]]) -> None:
        self._read, self._cleared, self._has_cleared_keys = read, cleared.get, cleared[""].issuperset
        self._pieces: dict[Piece, None] = {}
        self._size = 0

    def gather(self, value: Json) -> None:
        self._visit("", value)
        self._flush()

    def _visit(self, label: str, node: Json) -> None:
        if isinstance(node, dict):
            if not self._has_cleared_keys(node):
                for key in node:
                    self._visit("", key)
            for key, child in node.items():
                if type(child) not in _WITHOUT_TEXT:
                    label = member_label(node, key) if key in LABELLED_OTHERWISE else key[-LABEL_CHARACTERS:]
                    if type(child) is not str or len(child) > WINDOW or child not in self._cleared(label, ()):
                        self._visit(label, child)
        elif isinstance(node, str):
            if len(node) > WINDOW:
                self._read([(label, node)])
            elif node not in self._cleared(label, ()) and (piece := (label, node)) not in self._pieces:
                self._pieces[piece] = None
                self._size += len(label) + len(node) + 8
                if self._size > WINDOW:
                    self._flush()
        elif isinstance(node, _ARRAYS):
            for item_label, item in labelled_items(node, label):
                if type(item) is not str or len(item) > WINDOW or item not in self._cleared(item_label, ()):
                    self._visit(item_label, item)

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

    def rewrite(self, label: str, node: Json) -> Json:
        if isinstance(node, str):
            reading = self._readings.get((label, node))
            if reading is None:
                return node
            self._place(reading)
            return node if reading.text == node else reading.text
        if isinstance(node, dict):
            return self._object(node)
        if isinstance(node, _ARRAYS):
            return self._array(label, node)
        return node

    def _array(self, label: str, node: list[Json] | tuple[Json, ...]) -> Json:
        copy = None
        for index, (item_label, item) in enumerate(labelled_items(node, label)):
            self._path.append(index)
            if (rewritten := self.rewrite(item_label, item)) is not item:
                copy = copy or list(node)
                copy[index] = rewritten
            self._path.pop()
        return copy or node

    def _object(self, node: dict[str, Json]) -> Json:
        members: dict[str, Json] = {}
        changed = False
        alike: dict[str, int] = {}
        for key, child in node.items():
            reading = self._readings.get(("", key))
            name = key if reading is None or reading.text == key else _free_name(reading.text, alike, node, members)
            self._path.append(name)
            if reading:
                self._place(reading)
            members[name] = rewritten = self.rewrite(member_label(node, key), child)
            self._path.pop()
            changed = changed or name is not key or rewritten is not child
        return members if changed else node

    def _place(self, reading: Reading) -> None:
        for finding in reading.findings:
            if self.findings.has_room_for(finding):
                pointer = "".join(pointer_to("", step) for step in self._path)
                self.findings.add(replace(finding, pointer=pointer))


def _free_name(wanted: str, alike: dict[str, int], *taken: Mapping[str, Json]) -> str:
    """Keys that redact alike are numbered, so that no member is lost."""
    name = wanted
    while any(name in names for names in taken):
        alike[wanted] = alike.get(wanted, 1) + 1
        name = f"{wanted} ({alike[wanted]})"
    return name
