"""An array of strings as the one text that it stands for: a patch's or a notebook's lines, or a command's arguments."""

import re
from itertools import islice, pairwise
from typing import TypeGuard

from toolledger.common.jsondoc import Json
from toolledger.rules.scanning.pieces import ARGUMENT_END

_OPTION = re.compile(r"--?[A-Za-z][\w-]*(?:\Z|=)|-p\S+\Z")
_DIFF_MARKS = {" ", "+", "-", "\\", ""}
_MAX_ARGUMENTS = 200


def are_lines(node: Json) -> TypeGuard[list[str]]:
    return type(node) is list and len(node) > 1 and type(node[0]) is str and set(map(type, node)) == {str}


class Lines:
    """Each item is read without a diff's mark or its own line break, and an option's value as if it were quoted."""

    def __init__(self, items: list[str]) -> None:
        self._items = items
        marks = {item[:1] for item in items}
        has_options = "-" in marks and len(items) <= _MAX_ARGUMENTS and any(map(_OPTION.match, items))
        self._is_diff = marks <= _DIFF_MARKS and not (has_options and len(marks) == 1)
        self.separator = ARGUMENT_END if has_options and not self._is_diff else "\n"
        self._bare = self._read = [item[self._is_diff :].removesuffix("\n") for item in items]
        if self.separator == ARGUMENT_END:
            self._read = [_quoted(item, before) for before, item in pairwise(["", *self._bare])]
        self.text = self.separator.join(self._read)

    def split(self, redacted: str) -> list[str]:
        """The items of a redacted `text`, which still has all its separators."""
        parts, items = iter(redacted.split(self.separator)), []
        for item, bare, read in zip(self._items, self._bare, self._read, strict=True):
            new = self.separator.join(islice(parts, read.count(self.separator) + 1))
            new = new if read == bare else new.removeprefix('"').removesuffix('"')
            items.append(item[: self._is_diff] + new + item[self._is_diff + len(bare) :])
        return items

    def places(self) -> list[int]:
        """For each stretch of `text` between two separators, the item that it is in."""
        return [place for place, read in enumerate(self._read) for _ in range(read.count(self.separator) + 1)]


def _quoted(argument: str, before: str) -> str:
    return f'"{argument}"' if before.startswith("--") and " " in argument and "\n" not in argument else argument
