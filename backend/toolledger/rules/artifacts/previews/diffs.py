"""Edits and patches as diffs."""

import difflib
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import htpy as h

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member
from toolledger.rules.artifacts.previews.budget import Budget, visible
from toolledger.rules.artifacts.previews.code import MAX_LINES
from toolledger.rules.artifacts.previews.parts import badge, empty, panel

# Comparing takes cubic time at worst. Longer sides are shown as all removed, then all added.
_MAX_COMPARED_LINES = 300
_HUNK = re.compile(r"@@ -(\d{1,9})(?:,\d+)? \+(\d{1,9})")
_FILE_LINE = re.compile(r"\*\*\* (?:(?:Add|Update|Delete) File|Move to): ")
_FRAME = ("*** Begin Patch", "*** End Patch", "*** End of File")
_CLASSES = {"+": "added", "-": "removed", "@": "hunk", "\\": "hunk"}
_SIGNS = {"added": "+", "removed": "-", "same": " "}


class NumberedLine(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    text: str


def replacement(old: str, new: str) -> list[str]:
    """The diff of two passages, without line numbers: their place in the file is not known."""
    before, after = (side.removesuffix("\n").split("\n") if side else [] for side in (old, new))
    if before == after:  # the last line break is all that can have changed
        before, after = old.split("\n"), new.split("\n")
    if max(len(before), len(after)) > _MAX_COMPARED_LINES:
        return [f"-{line}" for line in before] + [f"+{line}" for line in after]
    return list(difflib.unified_diff(before, after, n=_MAX_COMPARED_LINES, lineterm=""))[3:]


def hunk_lines(hunks: list[Json]) -> list[str]:
    """Claude Code's `structuredPatch`."""
    lines = []
    for hunk in hunks:
        old, new = member(hunk, "oldStart"), member(hunk, "newStart")
        lines.append(f"@@ -{old} +{new} @@" if type(old) is int and type(new) is int else "@@")
        lines += [line for line in array(hunk, "lines") if type(line) is str]
    return lines


def patch_lines(patch: str) -> list[str]:
    """A unified diff of one file without its header, or Codex's patch without its frame."""
    if not patch.lstrip().startswith("***") and (first_hunk := patch.find("\n@@")) >= 0 and patch[:2] != "@@":
        patch = patch[first_hunk + 1 :]
    return [line for line in patch.removesuffix("\n").split("\n") if line.rstrip("\r") not in _FRAME]


def numbered(lines: Iterable[str]) -> Iterator[NumberedLine]:
    """The lines without their signs. They have numbers from a hunk's heading on."""
    old = new = None
    for line in lines:
        kind = "file" if _FILE_LINE.match(line) else _CLASSES.get(line[:1], "same")
        if kind in ("file", "hunk"):
            if not line.startswith("\\"):
                hunk = _HUNK.match(line)
                old, new = (int(hunk[1]), int(hunk[2])) if hunk else (None, None)
            yield NumberedLine(kind, None, None, line.removeprefix("*** "))
            continue
        text = line.removeprefix(_SIGNS[kind])
        yield NumberedLine(kind, None if kind == "added" else old, None if kind == "removed" else new, text)
        if old is not None and new is not None:
            old, new = old + (kind != "added"), new + (kind != "removed")


def diff_view(budget: Budget, title: str, lines: list[str]) -> h.Node:
    added, removed = (sum(line.startswith(sign) for line in lines) for sign in "+-")
    name = budget.text(title) or "Changes"
    # A carriage return is worth showing only where some lines lack it.
    is_crlf = all(line.endswith("\r") for line in lines if line.startswith(("+", "-")))
    taken = budget.take(lines, "line", nodes=5, limit=MAX_LINES)
    rows = []
    for kind, old, new, text in numbered(
        visible(budget.clip(line.removesuffix("\r") if is_crlf else line, 2000)) for line in taken
    ):
        if kind in ("file", "hunk"):
            rows.append(h.tr(class_=kind)[h.td(colspan="4")[text]])
        else:
            numbers = [h.td(".at")[old], h.td(".at")[new]]
            rows.append(h.tr(class_=kind)[numbers, h.td(".sign")[_SIGNS[kind]], h.td[text]])
    content = h.table(".diff")[h.tbody[rows]] if lines else empty("No change")
    return panel(name, content, badge(f"+{added:,}", "good"), badge(f"−{removed:,}", "bad"))
