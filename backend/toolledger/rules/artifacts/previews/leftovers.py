"""Whatever a view did not draw, folded beneath it. So no view can drop a value by not knowing of it."""

from collections.abc import Iterator
from itertools import islice

import htpy as h

from toolledger.common.jsondoc import Json, pointer_to
from toolledger.common.jsonfields import as_text
from toolledger.rules.artifacts.previews.budget import Budget, visible
from toolledger.rules.artifacts.previews.parts import folded, muted
from toolledger.rules.artifacts.summaries import counted

MAX_LEFTOVERS = 300
MAX_LEFTOVER_TEXT = 2000

_ROOM = 50_000
_MAX_POINTER = 200
_NAMED = 8


def leftovers_view(budget: Budget, body: Json) -> h.Node:
    """It has room of its own, and marks each cut in place: a notice at the top would seem to be about the view."""
    undrawn = _undrawn(budget, body, "", "")
    names: dict[str, None] = {}
    entries: list[h.Node] = []
    room = _ROOM
    for pointer, name, value in islice(undrawn, MAX_LEFTOVERS):
        text = value if type(value) is str else as_text(value, _ROOM)
        shown = text[: min(room, MAX_LEFTOVER_TEXT)]
        room -= len(shown)
        cut = len(shown) < len(text) and h.small[f"… and {counted(len(text) - len(shown), 'more character')}"]
        entries += h.dt[visible(pointer[:_MAX_POINTER])], h.dd[visible(shown), cut]
        names[visible(name[:40])] = None
    if not entries:
        return None
    more = sum(1 for _ in undrawn)
    summary = "Other fields: " + ", ".join(islice(names, _NAMED)) + ", …" * (len(names) > _NAMED)
    return folded(summary, [h.dl(".leftovers")[entries], muted(f"… and {counted(more, 'more value')}" if more else "")])


def _undrawn(budget: Budget, node: Json, pointer: str, name: str) -> Iterator[tuple[str, str, Json]]:
    if type(node) in (dict, list):
        for key, child in budget.unaccounted(node):
            yield from _undrawn(budget, child, pointer_to(pointer, key), key if type(key) is str else name)
    elif node is not None and node != "":
        yield pointer, name, node
