"""Text that stands among secrets, such as a credential file. A value there needs no telling name of its own."""

import re
from collections.abc import Iterator

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import compile_pattern
from toolledger.rules.scanning.pieces import LABEL_END
from toolledger.rules.scanning.secrets.labels import AMONG_SECRETS, SENSITIVE
from toolledger.rules.scanning.secrets.names import Kind, names_no_secret
from toolledger.rules.scanning.secrets.nearby import CHARACTER, candidates
from toolledger.rules.scanning.secrets.rule import SAMPLE, Finder, Rank
from toolledger.rules.scanning.secrets.shapes import is_made_up, is_scrambled, is_token
from toolledger.rules.scanning.secrets.values import is_bare_password, is_code, is_password

_TRIGGER = compile_pattern(f"(?:{re.escape(AMONG_SECRETS)}|{re.escape(SENSITIVE)}){LABEL_END}")
_ASSIGNMENT = re.compile(
    rb"""(?m)^[ \t+-]*+(?:\S++ )?["']?([\w.@-]++)["']?[ \t]*+[:=][ \t]*+["']?([^\s"'\0\x1e]++)["']?,?[ \r]*+$"""
)
_LONE_WORD = re.compile(rb"""\s*+["']?([^\s"'\0]++)["']?\s*+""")
_NAMED = re.compile(rb"[A-Za-z_][\w.-]{0,40}=[^=]")
_WORD = re.compile(rf"(?:{CHARACTER}|[=:])+".encode())
_SLUG = re.compile(rb"[a-z]+(?:[.-][a-z\d]+){2,}")
_PUBLIC_ARMOUR = re.compile(rb"BEGIN (?:CERTIFICATE|PUBLIC|PGP P)")


def is_covered_secret(label: str, text: bytes) -> bool:
    """For the whole of a value under one of the two labels that structure gives."""
    if b" " in text or is_code(text):
        return False
    if is_scrambled(text) or is_made_up(text) or (len(text) >= 24 and is_token(text) and _WORD.fullmatch(text)):
        return True
    return label == SENSITIVE and len(text) >= 8 and is_bare_password(text.rstrip(b"=")) and not _SLUG.fullmatch(text)


def _hits(view: bytes) -> Iterator[Hit]:
    for found in _TRIGGER.finditer(view):
        label = found.group().decode().removesuffix(LABEL_END)
        start, end = found.end(), view.find(b"\n\x1e", found.end()) % (len(view) + 1)
        for span in _secrets_in(view, start, end, label):
            yield Hit(*span, Kind.SECRET.value, Rank.NEARBY)


def _secrets_in(view: bytes, start: int, end: int, label: str) -> Iterator[tuple[int, int]]:
    if (lone := _LONE_WORD.fullmatch(view, start, end)) and not _NAMED.match(lone[1]):
        if is_covered_secret(label, lone[1][:SAMPLE]):
            yield lone.span(1)
        return
    for line in _ASSIGNMENT.finditer(view, start, end):
        name, text = line[1], line[2][:SAMPLE]
        is_sign_in = b"@" in name and is_password(text)
        if is_sign_in or (not names_no_secret(name) and is_covered_secret(AMONG_SECRETS, text)):
            yield line.span(2)
    if label == SENSITIVE and not _PUBLIC_ARMOUR.search(view, start, end):
        words = candidates(view, start, end)
        yield from (word.span() for word in words if is_scrambled(word[0][:SAMPLE]) or is_made_up(word[0][:SAMPLE]))


FINDER = Finder(_TRIGGER, _hits)
