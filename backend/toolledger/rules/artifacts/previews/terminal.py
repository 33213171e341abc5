"""A shell command and its output, with the colours that it asked for."""

import re
from collections.abc import Iterator

import htpy as h
from rich.ansi import AnsiDecoder
from rich.style import Style
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from toolledger.rules.artifacts.framing import Framed
from toolledger.rules.artifacts.previews.budget import Budget, visible
from toolledger.rules.artifacts.previews.code import MAX_LINES
from toolledger.rules.artifacts.previews.parts import badge, muted, panel

_PALETTE = [(113, 113, 122), (248, 113, 113), (74, 222, 128), (250, 204, 21)]
_PALETTE += [(129, 140, 248), (232, 121, 249), (34, 211, 238), (228, 228, 231)]
_THEME = TerminalTheme((9, 9, 11), (228, 228, 231), _PALETTE)
# Only colours are obeyed. Whatever could move the cursor or overwrite text is spelled out.
_STYLE = re.compile(r"(\x1b\[[0-9;]{0,79}m)(?:\x1b\[K)?")


def terminal(budget: Budget, title: str, result: Framed, *, command: str = "", errors: str = "") -> h.Node:
    output, frame, exit_code = result
    screen = h.pre(".terminal")[
        command and h.span(".command")[budget.text(command, 8000)],
        list(_coloured(budget, output)),
        errors and h.span(".stderr")[list(_coloured(budget, errors))],
        not (output or errors) and h.span(".faint")["No output"],
    ]
    status = exit_code is not None and badge(f"exit {budget.text(exit_code)}", "bad" if exit_code else "good")
    return panel(budget.text(title) or "Terminal", [screen, muted(budget.text(frame.strip(), 2000))], status)


def without_colours(text: str) -> str:
    return _STYLE.sub("", text)


def _coloured(budget: Budget, output: str) -> Iterator[h.Node]:
    decoder = AnsiDecoder()
    lines = budget.clip(output).replace("\r\n", "\n").removesuffix("\n").split("\n") if output else []
    for line in budget.take(lines, "line", limit=MAX_LINES):
        pieces = _STYLE.split(line)
        pieces[::2] = map(visible, pieces[::2])
        yield from _spans(budget, decoder.decode_line("".join(pieces)))
        yield "\n"


def _spans(budget: Budget, line: Text) -> Iterator[h.Node]:
    plain, done = line.plain, 0
    for start, end, style in line.spans:
        if isinstance(style, Style) and budget.spend(3):
            yield plain[done:start]
            yield h.span(style=_css(style))[plain[start:end]]
            done = end
    yield plain[done:]


def _css(style: Style) -> str:
    rules = (
        style.color and f"color:{style.color.get_truecolor(_THEME).hex}",
        style.bgcolor and f"background:{style.bgcolor.get_truecolor(_THEME, foreground=False).hex}55",
        style.bold and "font-weight:600",
        style.dim and "opacity:.7",
        style.italic and "font-style:italic",
        style.underline and "text-decoration:underline",
    )
    return ";".join(rule for rule in rules if isinstance(rule, str))
