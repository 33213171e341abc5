"""Keeps a page small whatever the body holds, and remembers what was drawn and what did not fit."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import as_text, member
from toolledger.rules.artifacts.summaries import counted

MAX_NODES = 20_000
MAX_CHARACTERS = 200_000
MAX_LABEL = 500
MAX_PASSAGE = 64_000

# These show as nothing, or reorder the text around them, and so would hide what a result really says.
_INVISIBLE = re.compile(
    r"[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u2028-\u202e"
    r"\u2060-\u206f\u3164\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e0fff]|\r(?!\n)"
    # Emoji and several scripts are spelled with a joiner or a selector after a character of their own.
    r"|(?<![^\x00-\x7f\u200c\u200d])[\u200c\u200d]|(?<![^\x00-\x7f\ufe00-\ufe0f])[\ufe00-\ufe0f](?!\u20e3)"
)

T = TypeVar("T")


class Budget:
    def __init__(self) -> None:
        self.nodes = MAX_NODES
        self.characters = MAX_CHARACTERS
        self._omitted: Counter[str] = Counter()
        # By the id of a node of the body, which outlives the budget.
        self._drawn_keys: defaultdict[int, set[str | int]] = defaultdict(set)
        self._cut_at: dict[int, int] = {}
        self._drawn_texts: set[str] = set()

    def take(self, items: Collection[T], noun: str, *, nodes: int = 1, limit: int = MAX_NODES) -> Iterator[T]:
        """The leading items that there is room for, at `nodes` elements each."""
        for index, item in enumerate(items):
            if index >= limit or self.characters <= 0 or not self.spend(nodes):
                self.omit(noun, len(items) - index)
                self._cut_at[id(items)] = index
                return
            yield item

    def spend(self, nodes: int) -> bool:
        if nodes > self.nodes:
            return False
        self.nodes -= nodes
        return True

    def clip(self, text: str, limit: int = MAX_PASSAGE) -> str:
        room = max(0, min(limit, self.characters))
        self.characters -= min(room, len(text))
        if len(text) <= room:
            return text
        self.omit("character", len(text) - room)
        return text[:room] + "…"

    def text(self, value: Json, limit: int = MAX_LABEL) -> str:
        """Any value as text to show; nothing for null."""
        if value is None:
            return ""
        if type(value) is not str:
            value = as_text(value, limit + 1)
            if len(value) > limit:
                self.omit("value ending", 1)
                value = value[: limit - 1] + "…"
        return visible(self.clip(value, limit))

    def field(self, node: Json, key: str, limit: int = MAX_LABEL) -> str:
        """A member as text to show."""
        self.account_for(node, key)
        return self.text(member(node, key), limit)

    def account_for(self, node: Json, *keys: str | int) -> None:
        """All that these members hold is drawn, or counted as left out."""
        self._drawn_keys[id(node)].update(keys)

    def account_for_texts(self, texts: Iterable[str]) -> None:
        """Likewise for these texts, wherever the body has them. Clients report one text under several names."""
        self._drawn_texts.update(texts)

    def unaccounted(self, node: Json) -> Iterator[tuple[str | int, Json]]:
        drawn = self._drawn_keys.get(id(node), ())
        for key, child in islice(node.items() if type(node) is dict else enumerate(node), self._cut_at.get(id(node))):
            if key not in drawn and not (type(child) is str and child in self._drawn_texts):
                yield key, child

    def omit(self, noun: str, count: int) -> None:
        if count > 0:
            self._omitted[noun] += count

    def left_out(self) -> str:
        parts = [counted(count, noun) for noun, count in self._omitted.items()]
        return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def visible(text: str) -> str:
    return _INVISIBLE.sub(_spelled, text)


def _spelled(found: re.Match[str]) -> str:
    code = ord(found[0])
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\u{{{code:x}}}"
