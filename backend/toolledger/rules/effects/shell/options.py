"""Splits arguments into options and operands, as getopt does."""

from functools import cache


@cache
def names_in(listed: str) -> frozenset[str]:
    """Tables list names in one string, with spaces between them."""
    return frozenset(listed.split())


class Options:
    """`valued` lists the options that take a value.

    With `in_front`, the first operand ends the options. So does the short option `last`, as `-m` does for Python.
    """

    def __init__(self, arguments: list[str], valued: str = "", *, in_front: bool = False, last: str = "") -> None:
        self.given: list[tuple[str, str]] = []
        self.operands: list[str] = []
        self.after_end_mark: list[str] = []
        """The operands that follow `--`."""
        takes_value = names_in(valued)
        words = iter(arguments)
        for word in words:
            if word == "--":
                self.after_end_mark = list(words)
                self.operands += self.after_end_mark
            elif len(word) < 2 or word[0] != "-":
                self.operands.append(word)
                if in_front:
                    self.operands += words
            elif word[1] == "-" or (len(word) > 2 and word in takes_value):
                name, equals, value = word.partition("=")
                self.given.append((name, next(words, "") if name in takes_value and not equals else value))
            else:
                for end, letter in enumerate(word[1:32], 2):
                    if (name := f"-{letter}") in takes_value:
                        self.given.append((name, word[end:] or next(words, "")))
                        self.operands += words if name == last else ()
                        break
                    self.given.append((name, ""))

    def values(self, names: str) -> list[str]:
        wanted = names_in(names)
        return [value for name, value in self.given if name in wanted]

    def value(self, names: str) -> str | None:
        values = self.values(names)
        return values[-1] if values else None

    def has(self, names: str) -> bool:
        return bool(self.given and self.values(names))
