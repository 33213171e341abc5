"""A word that is plainly generated is a secret when a secret is mentioned just before it, in whatever syntax."""

import re
from collections.abc import Iterator

from toolledger.scanning.findings import Hit
from toolledger.scanning.patterns import compile_pattern
from toolledger.scanning.pieces import LABEL_END
from toolledger.scanning.rules.labels import AMONG_SECRETS, SENSITIVE
from toolledger.scanning.rules.names import PASSWORD_WORDS, Kind, kind_of, names_no_secret
from toolledger.scanning.rules.rule import SAMPLE, Finder, Rank
from toolledger.scanning.rules.shapes import is_made_up, is_scrambled, is_token
from toolledger.scanning.rules.values import is_bare_password, is_code

_REACH = 120

_MENTION = rf"{PASSWORD_WORDS}|secret|token|key|credential|(?:recovery|backup) code"
_UNLIKE_A_NAME = r"[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}[a-z]|[A-Z][a-z][A-Z]|\d[!@#$%^&*]|[!@#$%^&*]\w*\d|[a-z]20\d\d"
_TRIGGER = compile_pattern(rf"(?i:{_MENTION})[^\n]*?(?:\n\W*\S*?)?(?:{_UNLIKE_A_NAME})")

_CHARACTER = r"[\w+/!@#$%^&*?~.-]"
_CANDIDATE = re.compile(
    rf"""(?<![^\s"'`=:,(\[>|*]){_CHARACTER}{{8,}}+(?<![.*])=*+(?=[\s"'`,;)\]<|\x1e]|\Z)"""
    rf"""|(?<=[\s"'`]){_CHARACTER}{{8,}}(?=\.\s)""".encode()
)
_is_unlike_a_name = re.compile(_UNLIKE_A_NAME.encode()).search
_MENTIONS = re.compile(rf"(?i)(?:[a-z]++ )?(?<![\w-])[\w-]{{0,40}}?(?:{_MENTION})[\w-]*+".encode())
_OWN_NAME = re.compile(rb"""(for (?:\w+ )?)?(?<![\w.-])([\w.-]{1,60}+)(["']? ?[:=>] ?| )\s*["'`(]?\Z""")
_HOLDS_ANYTHING = re.compile(rb"(?i)value|default|data|body|text")
_ANNOUNCES = re.compile(rb"(?:[\w)\]'\"]: |\bis |\bas |:\s*\n|^ ?\$ .*\n)[\W_]*\Z")
_NO_WORD_IN_LINE = re.compile(rb"(?:[^\w\x1e]|\n ?\d+[.)] )*+")
_ADDRESS = re.compile(rb"//|.*\.[a-z]{2,5}(?:/|\Z)|[\w-]+@[\d.^~]+\Z|[a-z]{2,8}_[A-Za-z0-9]{8,}\Z")


def _mentioned_hits(view: bytes) -> Iterator[Hit]:
    end = 0
    while found := _TRIGGER.search(view, end):
        end = _line_end(view, found.end())
        for word in _CANDIDATE.finditer(view, found.start(), end):
            if _is_unlike_a_name(word[0]) and (kind := _kind_before(view, word)):
                yield Hit(*word.span(), kind.value, Rank.NEARBY)
                if word.end() >= end - 1:
                    yield from _listed_below(view, word, kind)
        end = max(view.rfind(b"\n", found.start(), end), found.start() + 1) if b"\n" in found.group() else end


def _line_end(view: bytes, position: int) -> int:
    return view.find(b"\n", position) % (len(view) + 1)


def _kind_before(view: bytes, word: re.Match[bytes]) -> Kind | None:
    """What the text before the word calls it, if the word looks like one of those."""
    text = word[0][:SAMPLE]
    before = _lead(view[max(word.start() - _REACH, 0) : word.start()])
    if before.endswith(b"\n") and view[word.end() : _line_end(view, word.end())].strip(b" \r\"'`*|"):
        return None  # the line above speaks only of a word that stands alone
    mentions = _MENTIONS.findall(before)
    kind = mentions and (Kind.TOKEN if b" code" in mentions[-1] else kind_of(mentions[-1]))
    if not kind or _has_another_name(before) or _ADDRESS.match(text) or is_code(text):
        return None
    if is_scrambled(text):
        return kind if kind is not Kind.KEY or len(text) >= 20 else None
    if kind is Kind.PASSWORD and is_made_up(text):
        return kind
    is_announced = kind is not Kind.KEY and _ANNOUNCES.search(before)
    return kind if is_announced and is_token(text) else None


def _lead(before: bytes) -> bytes:
    """The line so far or, where it has no words yet, the last line that has."""
    *above, line = before.rpartition(b"\x1e")[2].replace(LABEL_END.encode(), b":\n").split(b"\n")
    if not _NO_WORD_IN_LINE.fullmatch(b"\n" + line):
        return line
    return next((one + b"\n" for one in reversed(above) if not _NO_WORD_IN_LINE.fullmatch(one)), b"")


def _has_another_name(before: bytes) -> bool:
    """As in `token refreshed request_id=…`. In `password for root: …`, the name only says whose it is."""
    own = _OWN_NAME.search(before)
    if not own or own[1] or kind_of(own[2]) or _HOLDS_ANYTHING.fullmatch(own[2]):
        return False
    is_member = own[3].strip() not in (b"", b":") or before[: own.start()].rstrip().endswith((b",", b"{"))
    return is_member or names_no_secret(own[2])


def _listed_below(view: bytes, word: re.Match[bytes], kind: Kind) -> Iterator[Hit]:
    """More of the same length, one a line, such as recovery codes."""
    end = word.end()
    while (gap := _NO_WORD_IN_LINE.match(view, end, end + 20)) and (more := _CANDIDATE.match(view, gap.end())):
        if len(more[0]) != len(word[0]) or not _is_unlike_a_name(more[0]):
            return
        yield Hit(*more.span(), kind.value, Rank.NEARBY)
        end = more.end()


_COVERED = compile_pattern(f"(?:{re.escape(AMONG_SECRETS)}|{re.escape(SENSITIVE)})\f=\n")
_COVERED_LINE = re.compile(
    rb"""(?m)^[ \t+-]*+(?:(?:export )?["']?([\w.-]++)["']?[ \t]*+[:=][ \t]*+)?["']?([^\s"'\0\x1e]++)["']?,?[ \r]*+$"""
)
_SLUG = re.compile(rb"[a-z]+(?:[.-][a-z\d]+){2,}")
_PUBLIC_ARMOUR = re.compile(rb"BEGIN (?:CERTIFICATE|PUBLIC|PGP P)")


def is_covered_secret(label: str, text: bytes) -> bool:
    """For the whole of a value under one of the two labels that structure gives."""
    if b" " in text or is_code(text):
        return False
    is_generated = is_scrambled(text) or is_made_up(text) or (len(text) >= 24 and is_token(text))
    is_chosen = len(text) >= 8 and is_bare_password(text.rstrip(b"=")) and not _SLUG.fullmatch(text)
    return is_generated or (label == SENSITIVE and is_chosen)


def _covered_hits(view: bytes) -> Iterator[Hit]:
    """In text that stands among secrets, such as a credential file, a value needs no telling name of its own."""
    for label in _COVERED.finditer(view):
        start, end = label.end(), view.find(b"\n\x1e", label.end()) % (len(view) + 1)
        is_one_line = b"\n" not in view[start:end].strip()
        is_public = _PUBLIC_ARMOUR.search(view, start, end)
        for line in _COVERED_LINE.finditer(view, start, end):
            name, text = line[1], line[2][:SAMPLE]
            if name:
                is_secret = not names_no_secret(name) and is_covered_secret(AMONG_SECRETS, text)
            elif is_one_line:
                is_secret = is_covered_secret(label.group().decode().removesuffix(LABEL_END), text)
            else:
                is_secret = not is_public and is_scrambled(text)
            if is_secret:
                yield Hit(*line.span(2), Kind.SECRET.value, Rank.NEARBY)


FINDERS = (Finder(_TRIGGER, _mentioned_hits), Finder(_COVERED, _covered_hits))
