"""Screening a body a slice at a time. The bytes and the findings are those that screening it whole would give."""

from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain
from typing import NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json, canonical, pointer_to
from toolledger.rules.artifacts import strip_media
from toolledger.rules.artifacts.slices import Outline, Sliced
from toolledger.rules.scanning import Finding, ScanFailed, Scanner, Spread
from toolledger.rules.scanning.allowance import Allowance
from toolledger.rules.scanning.findings import Listing, Scanned
from toolledger.rules.scanning.secrets.labels import as_header, member_label
from toolledger.rules.scanning.secrets.tables import lead_in

SEAM_CHARACTERS = 16 * 1024
SEAM_LINES = 256
"""How far to each side of a cut a secret is looked for that would span it."""

_HOLE = b"\0"  # canonical JSON has none of its own

_Scan = Callable[[Json], Scanned]


class _Omitted:
    """In the place of a stand-in. The scanner passes over it, though it may rename the keys that lead to it."""

    def __init__(self, sliced: Sliced, token: Json) -> None:
        self.sliced, self.token = sliced, token


class _Place(NamedTuple):
    omitted: _Omitted
    holder: Json
    slot: str | int
    pointer: str
    label: str


def screen_sliced(
    scanner: Scanner, outline: Outline, body: Json, spread: Spread
) -> tuple[Json, bytes, tuple[Finding, ...]]:
    """The redacted body with stand-ins for its long parts, the canonical bytes of all of it, and its findings."""
    try_out = partial(scanner.scan, allowance=Allowance())  # what is tried at a cut must teach the spread nothing
    scan = partial(try_out, spread=spread)
    scanned = scan([_without_stand_ins(outline, body)])
    root, output = scanned.value, BytesIO()
    findings = Listing()
    for finding in scanned.findings:
        findings.add(replace(finding, pointer=finding.pointer.removeprefix("/0")))
    places = list(_places(root, 0, "", ""))
    for place in places:
        place.holder[place.slot] = Raw(_HOLE)
    first, *between = canonical(root[0]).split(_HOLE)
    output.write(first)
    try:
        for place, following in zip(places, between, strict=True):
            place.holder[place.slot] = _write(scan, place, _safely_cut(try_out, place), output, findings)
            output.write(following)
    except BadInput as error:
        raise ScanFailed(f"a part of the result could not be read: {error}") from None
    return root[0], output.getvalue(), findings.redacted_first()


def _without_stand_ins(outline: Outline, node: Json) -> Json:
    if sliced := outline.behind(node):
        return _Omitted(sliced, "" if sliced.is_text else node[-1:])
    if type(node) is dict:
        return {key: _without_stand_ins(outline, child) for key, child in node.items()}
    return [_without_stand_ins(outline, item) for item in node] if type(node) is list else node


def _places(holder: Json, slot: str | int, pointer: str, label: str) -> Iterator[_Place]:
    """In the order of the canonical bytes."""
    node = holder[slot]
    if type(node) is _Omitted:
        yield _Place(node, holder, slot, pointer, label)
    elif type(node) is dict:
        for key in sorted(node):
            yield from _places(node, key, pointer_to(pointer, key), member_label(node, key))
    elif type(node) is list:
        for index in range(len(node)):
            yield from _places(node, index, pointer_to(pointer, index), label)


def _write(scan: _Scan, place: _Place, pieces: Iterator[Json], output: BytesIO, findings: Listing) -> Json:
    """Write the redacted slices as one string or array, and return a redacted stand-in for it."""
    is_text = place.omitted.sliced.is_text
    stand_in, done = None, 0
    lead: Json = "" if is_text else []
    output.write(b'"' if is_text else b"[")
    for piece in pieces:
        redacted, found = _screened(scan, place.label, lead + piece)
        redacted = redacted[len(lead) :]
        for finding in found:
            if not (lead and finding.pointer.split("/")[2:3] == ["0"]):
                findings.add(replace(finding, pointer=place.pointer + _shifted(finding.pointer, done - len(lead))))
        if not (lead or is_text) and type(piece[0]) is list:
            lead = [piece[0] if as_header(piece[0]) else []]  # so that later slices have this header, or none
        output.write(b"," if done and not is_text else b"")
        output.write(memoryview(canonical(redacted))[1:-1])
        done += len(piece)
        stand_in = redacted + place.omitted.token if stand_in is None else stand_in
    output.write(b'"' if is_text else b"]")
    return stand_in


def _screened(scan: _Scan, label: str, piece: Json) -> tuple[Json, tuple[Finding, ...]]:
    scanned = scan({label: strip_media(piece)})
    [redacted] = scanned.value.values()
    return redacted, scanned.findings


def _shifted(pointer: str, rows_before: int) -> str:
    """A pointer into `{label: slice}` as one into the whole array or string."""
    _, _label, *steps = pointer.split("/")
    return "/".join(["", str(int(steps[0]) + rows_before), *steps[1:]]) if steps else ""


def _safely_cut(scan: _Scan, place: _Place) -> Iterator[Json]:
    """The slices, joined wherever cutting between two would change what is redacted."""
    is_text = place.omitted.sliced.is_text
    reach = SEAM_CHARACTERS if is_text else SEAM_LINES

    def redacted(piece: Json) -> Json:
        return _screened(scan, place.label, piece)[0]

    def is_safe(before: Json, after: Json) -> bool:
        if type(before[-1]) is not str or type(after[0]) is not str:
            return True
        after = after[:reach]
        return bool(redacted(before + after) == redacted(before) + redacted(after))

    def joined(pieces: list[Json]) -> Json:
        return "".join(pieces) if is_text else list(chain.from_iterable(pieces))

    held: list[Json] = []
    tail: Json = None
    open_table = ""
    for piece in place.omitted.sliced:
        was_open = open_table
        open_table = lead_in((open_table or tail or "") + piece) if is_text else ""
        if held and not (was_open or open_table) and is_safe(tail, piece):
            yield joined(held)
            held = []
        tail = (tail + piece[-reach:] if held else piece)[-reach:]
        held.append(piece)
    yield joined(held)
