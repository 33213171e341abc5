"""A word that is plainly generated is a secret when a secret is mentioned just before it, in whatever syntax."""

import re
from collections.abc import Iterator

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.patterns import compile_pattern
from toolledger.rules.scanning.pieces import LABEL_END
from toolledger.rules.scanning.secrets.names import PASSWORD_WORDS, Kind, kind_of, names_no_secret
from toolledger.rules.scanning.secrets.rule import SAMPLE, Finder, Rank
from toolledger.rules.scanning.secrets.shapes import is_made_up, is_scrambled, is_token, is_word_and_number
from toolledger.rules.scanning.secrets.values import is_code

_REACH = 120
"""Bytes before a word in which a mention counts."""

_HOLDER = r"(?i:value|default|data|body|text|content|string\(\d+\))"
_TAKES_A_SECRET = r"(?:recovery|backup) code|key content|bcrypt\.\w+\(|jwt\.\w+\(|fernet\(|add-mask|\bencrypt ="
_MENTION = rf"{_TAKES_A_SECRET}|{PASSWORD_WORDS}|secret|token|key|credential"
_UNLIKE_A_NAME = r"[A-Za-z]\d+[A-Za-z]|[a-z][A-Z]{2}[a-z]|[A-Z][a-z][A-Z]|\d[!@#$%^&*]|[!@#$%^&*]\w*\d|[a-z]{4}\d\d"
_NEXT_LINE = rf"\n\W*(?:\d+[.)]\W+|(?:\w+ )?{_HOLDER}\W+)?\S*?"
_TRIGGER = compile_pattern(rf"(?i:{_MENTION})[^\n]*?(?:{_NEXT_LINE})?(?:{_UNLIKE_A_NAME})")

CHARACTER = r"[\w+/!@#$%^&*?~.-]"
_CANDIDATE = re.compile(
    rf"""(?<![^\s"'`=:,(\[>|])(?!\*\*){CHARACTER}{{8,}}+(?<!\.)=*+(?=[\s"'`,;)\]<|\x1e]|\Z)"""
    rf"""|(?<=[\s"'`]){CHARACTER}{{8,}}(?=\.\s)|(?<=\*\*){CHARACTER}{{8,}}(?=\*\*)""".encode()
)
_is_unlike_a_name = re.compile(_UNLIKE_A_NAME.encode()).search
_MENTIONS = re.compile(rf"(?i)(?:[a-z]{{2,}}+ )?(?<![\w-])[\w-]{{0,40}}?(?:{_MENTION})[\w-]*+".encode())
_takes_a_secret = re.compile(f"(?i){_TAKES_A_SECRET}".encode()).search
_OWN_NAME = re.compile(rb"""(for (?:\w+ )?)?(?<![\w.-])-*+(\w[\w.-]{0,60}+)(["']? ?[:=] ?|>| )\s*["'`(]?\Z""")
_holds_anything = re.compile(_HOLDER.encode()).fullmatch
_ANNOUNCES = re.compile(rb"""(?:[\w)\]'"] *: |\bis |\bas |:\s*\n|^ ?\$ .*\n|(?:\(|, )b?["']|> |\xe2\x80\xba)[\W_]*\Z""")
_NO_WORD_IN_LINE = re.compile(rb"(?:\n *\d+[.)] |(?:\w+ )?%b(?!\w)|[^\w\x1e])*+" % _HOLDER.encode())
_ADDRESS_OR_ID = re.compile(
    rb"//|.*\.[a-z]{2,5}(?:/|\Z)|[\w-]+@[\d.^~]+\Z|[a-z]{2,8}_(?![a-z]+\d+[a-z]?\Z)[A-Za-z0-9]{8,}\Z"
)
_MOST_TELLING_FIRST = list(Kind).index


def candidates(view: bytes, start: int, end: int) -> Iterator[re.Match[bytes]]:
    """Words that could be secrets, and that nothing calls something else."""
    for word in _CANDIDATE.finditer(view, start, end):
        text = word[0][:SAMPLE]
        is_other = not _is_unlike_a_name(text) or _ADDRESS_OR_ID.match(text) or is_code(text)
        if not is_other and not _has_another_name(_lead(view, word.start())):
            yield word


def _hits(view: bytes) -> Iterator[Hit]:
    end = 0
    while found := _TRIGGER.search(view, end):
        end = line_end(view, found.end())
        for word in candidates(view, found.start(), end):
            if kind := _kind_before(view, word):
                yield Hit(*word.span(), kind.value, Rank.NEARBY)
                yield from _listed_below(view, word, kind)
        if b"\n" in found.group():  # that next line may mention a secret itself
            end = view.rfind(b"\n", 0, end)


def line_end(view: bytes, position: int) -> int:
    return view.find(b"\n", position) % (len(view) + 1)


def _kind_before(view: bytes, word: re.Match[bytes]) -> Kind | None:
    """What the text before the word calls it, if the word looks like one of those."""
    text, before = word[0][:SAMPLE], _lead(view, word.start())
    if before.endswith(b"\n") and view[word.end() : word.end() + _REACH].partition(b"\n")[0].strip(b" \r\"'`*|"):
        return None  # the line above speaks only of a word that stands alone
    kinds = list(map(_kind_mentioned, _MENTIONS.findall(before)))
    if not kinds or not kinds[-1]:
        return None
    kind = min(filter(None, kinds), key=_MOST_TELLING_FIRST)
    if kind is Kind.KEY:
        return kind if len(text) >= 20 and is_scrambled(text) else None
    if is_scrambled(text) or is_made_up(text):
        return kind
    looks_the_part = is_token(text) or (kind is Kind.PASSWORD and (is_word_and_number(text) or is_scrambled(text, 8)))
    return kind if looks_the_part and _ANNOUNCES.search(before) else None


def _kind_mentioned(mention: bytes) -> Kind | None:
    if _takes_a_secret(mention):
        return Kind.PASSWORD
    return None if is_scrambled(mention) else kind_of(mention)


def _lead(view: bytes, position: int) -> bytes:
    """The line so far or, where it has no words yet, the last line that has."""
    before = view[max(position - _REACH, 0) : position].rpartition(b"\x1e")[2]
    *above, line = before.replace(LABEL_END.encode(), b":\n").split(b"\n")
    if not _NO_WORD_IN_LINE.fullmatch(b"\n" + line):
        return line
    return next((one + b"\n" for one in reversed(above) if not _NO_WORD_IN_LINE.fullmatch(one)), b"")


def _has_another_name(before: bytes) -> bool:
    """As in `token refreshed request_id=…`. In `password for root: …`, the name only says whose it is."""
    if before.endswith(b";base64,"):
        return True
    own = _OWN_NAME.search(before)
    if not own or own[1] or kind_of(own[2]) or _holds_anything(own[2]) or _takes_a_secret(own[0]):
        return False
    is_member = own[3].strip() not in (b"", b":") or before[: own.start()].rstrip().endswith((b",", b"{"))
    return is_member or names_no_secret(own[2])


def _listed_below(view: bytes, word: re.Match[bytes], kind: Kind) -> Iterator[Hit]:
    """More of the same length, one a line, such as recovery codes."""
    end = word.end()
    while (gap := _NO_WORD_IN_LINE.match(view, end, end + 20)) and b"\n" in gap[0]:
        more = _CANDIDATE.match(view, gap.end())
        if not more or len(more[0]) != len(word[0]) or not _is_unlike_a_name(more[0]):
            return
        yield Hit(*more.span(), kind.value, Rank.NEARBY)
        end = more.end()


FINDER = Finder(_TRIGGER, _hits)
