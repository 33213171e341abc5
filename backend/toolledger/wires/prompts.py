"""Telling what a person typed from what their client put around it, or sent in their name."""

import re
from typing import NamedTuple

from toolledger.wires.dialogue import Message, Speaker
from toolledger.wires.injected import INJECTIONS, Injection

MAX_INJECTIONS = 256
"""In one message. What follows them counts as typed."""

_QUOTATION = "```"
_INTERRUPTION = "[Request interrupted by user"
_RULES = [(re.compile(one.opening), re.compile(one.closing), one) for one in INJECTIONS]
_ANY_OPENING = "|".join([_QUOTATION, *(f"(?:{one.opening})" for one in INJECTIONS)])
_OPENS_HERE = re.compile(rf"\s*+(?={_ANY_OPENING})")
_OPENS_A_LINE = re.compile(rf"\n[ \t]*+(?={_ANY_OPENING})")
_OPENS_A_NOTICE = re.compile("|".join(f"^(?:{one.opening})" for one in INJECTIONS if one.only_first), re.MULTILINE)


class Parts(NamedTuple):
    typed: str = ""
    injected: str = ""


def split(text: str) -> Parts:
    """Each character is in one of the parts, but for white space at their seams."""
    typed, injected = "", []
    taken = at = 0
    unclosed: set[Injection] = set()
    for _ in range(MAX_INJECTIONS):
        if not (found := (at == taken and _OPENS_HERE.match(text, at)) or _OPENS_A_LINE.search(text, at)):
            break
        start, before = found.end(), text[taken : found.end()]
        if text.startswith(_QUOTATION, start):  # a person who quotes a notice has typed it
            closing = text.find(_QUOTATION, start + len(_QUOTATION))
            at = max(closing, start) + len(_QUOTATION)
        elif injection := _injection_at(text, start, unclosed, is_first=not (typed or before.strip())):
            taken, spelled = injection
            typed += (before.rstrip() if not spelled else before) + spelled
            injected.append(text[start:taken].strip())
            at = taken
        else:
            at = start + 1
    return Parts((typed + text[taken:]).strip(), "\n".join(injected))


def _injection_at(text: str, start: int, unclosed: set[Injection], *, is_first: bool) -> tuple[int, str] | None:
    """Where it ends, and what was typed to get it. A closing that is missing is looked for only once."""
    for opening, closing, rule in _RULES:
        if (is_first or not rule.only_first) and rule not in unclosed and (opened := opening.match(text, start)):
            if closed := closing.search(text, opened.end()):
                return closed.end(), opened.expand(rule.typed)
            unclosed.add(rule)
    return None


def may_be_injected(start: str) -> bool:
    """Whether a text that begins so may hold something injected in that beginning."""
    return bool(_OPENS_HERE.match(start) or _OPENS_A_LINE.search(start))


def parts_of(message: Message) -> Parts:
    """Text beside tool results is the client's, unless it follows an interruption."""
    if message.speaker is not Speaker.USER:
        return Parts()
    if not message.results:
        return split(message.text)
    _, marker, rest = message.text.partition(_INTERRUPTION)
    if marker:
        return split(marker + rest)
    notice = _OPENS_A_NOTICE.search(message.text)  # such as a request to compact, and not a mere reminder
    return Parts(injected=message.text[notice.start() :].strip() if notice else "")
