"""Values that are secret because of the name that they stand under."""

import re
import string
from functools import partial
from typing import NamedTuple

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.secrets import links
from toolledger.rules.scanning.secrets.names import OTHER_WORDS, PASSWORD_WORDS, Kind, kind_of
from toolledger.rules.scanning.secrets.rule import SAMPLE, Rank, Rule
from toolledger.rules.scanning.secrets.shapes import (
    DIGIT,
    is_inside_base64,
    is_made_up,
    is_scrambled,
    is_token,
    is_word_and_number,
)
from toolledger.rules.scanning.secrets.values import (
    Value,
    is_bare_password,
    is_caption,
    is_code,
    is_password,
    read_value,
)

_NAME_CHARACTERS = f"{string.ascii_letters}{string.digits}_.-".encode()
_WORD_BEFORE = re.compile(rb"(?<![A-Za-z])[A-Za-z]+ \Z")
_YAML_WORD = re.compile(rb"[a-z][a-z-]{5,40}\r?\n")

_CODE_GOES_ON = re.compile(rb"==|!=|= ?\[|\(|,\s|[\"'],|\A[^:=>]*\n(?!.*[:=])")
_OPENS_A_STRING = re.compile(rb"[\s,(:=]\"?[\"'`]\Z")
_ANOTHER_ASSIGNMENT = re.compile(rb"[A-Za-z_.-]+=[^=]")
_MORE_PARAMETERS = re.compile(rb"&\w+=")
_FALLBACK = re.compile(rb"""["'\])]* ?(?:\|\||\?\?|\?:|or|,) ?["']""")
"""What code takes where a variable of the environment is not set."""
_SHORT_DIGEST = re.compile(rb"[0-9a-f]{16}")
_TAG = re.compile(rb"</?[A-Za-z]+>")
_CELL_END = re.compile(rb"</[A-Z]{1,10}>|<(?i:br|t[dhr])>")
_SHORT_FOR_PASSWORD = re.compile(rb"(?i)(?:pass|pwd?)\Z")

_TOKEN_TEXT = re.compile(rb"(?:[\w+/=.~:|%*!#$^-]++|@(?![\w.-]+\.[a-z]{2,}\b))++(?![(\[])")
_LETTERS_AND_DIGITS = re.compile(rb"(?=.*[A-Za-z])(?=.*\d.*\d|.*[a-z]\d[a-z]|.*[A-Z]\d[A-Z])\S{8,}")


class _Assignment(NamedTuple):
    name: bytes
    text: bytes
    is_firm: bool
    is_quoted: bool
    is_setting: bool
    """Set as in an env file, a URL or an option, where no variable could stand for the value."""


def _read(head_pattern: re.Pattern[bytes], view: bytes, start: int) -> Hit | None:
    head = head_pattern.match(view, start, start + SAMPLE)
    if not head or not (link := head.lastgroup) or is_inside_base64(view, start):
        return None
    behind = view[max(start - 40, 0) : start]
    lead = behind.rstrip(_NAME_CHARACTERS)
    name = behind[len(lead) :] + view[start : head.start(link)]
    spoken = _WORD_BEFORE.search(lead[-16:]) if name.isalpha() else None
    kind = kind_of(spoken[0] + name if spoken else name)
    cell_end = _CELL_END.search(view, head.end(), head.end() + SAMPLE) if _TAG.search(head[link]) else None
    limit = cell_end.start() if cell_end else len(view)
    is_option = name.startswith(b"--") and head[link] in (b" ", b' "', b" '")
    is_constant = name.rpartition(b".")[2].isupper()
    first = head.end() - head[link].endswith((b'"', b"'")) if is_option or is_constant else head.end()
    value = kind and _value(view, first, link, min(first + SAMPLE, limit))
    if not kind or not value or not _is_a_link(view, lead, head[link], value):
        return None
    text = view[value.start : value.end]
    is_setting = _is_setting(view, lead, name, head[link], value) and not is_code(text)
    is_fallback = is_constant and bool(_FALLBACK.fullmatch(head[link]))
    is_setting = is_setting or is_fallback
    is_firm = link in links.FIRM or is_fallback or (is_option and (value.is_quoted or not text.startswith(b"-")))
    found = _Assignment(name, text, is_firm, value.is_quoted, is_setting)
    if not is_setting and is_caption(text):
        return None
    if _is_chosen(found, kind):
        end = (_value(view, first, link, limit) or value).end
    elif kind is not Kind.PASSWORD and (token := _token_in(found, kind)):
        end = (_value(view, first, link, limit) or value).end if token == text else value.start + len(token)
    else:
        return None
    return Hit(value.start, end, kind.value, Rank.NAME)


def is_secret_under(name: bytes, kind: Kind, text: bytes, *, is_firm: bool) -> bool:
    """For a value whose ends are known, such as a table's cell."""
    if not is_firm and b" " in text:
        return False
    found = _Assignment(name, text, is_firm, is_quoted=True, is_setting=False)
    return _is_chosen(found, kind) or (kind in (Kind.SECRET, Kind.TOKEN) and _token_in(found, kind) is not None)


def _value(view: bytes, start: int, link: str, limit: int) -> Value | None:
    """The value, without a scheme such as `Bearer`."""
    value = read_value(view, start, is_member=link == "member", limit=limit)
    scheme = value and links.SCHEME.match(view, value.start)
    return read_value(view, scheme.end(), is_member=False, limit=limit) if scheme else value


def _is_a_link(view: bytes, lead: bytes, link: bytes, value: Value) -> bool:
    if _ANOTHER_ASSIGNMENT.match(view, value.start, value.end) and not link.strip():
        return False
    if link == b">":
        return value.end - value.start >= SAMPLE or view.startswith(b"</", value.end)
    if link.startswith(b", ") and not value.is_quoted:
        return False  # a variable among a call's arguments
    if lead.endswith(b"--- "):
        return False  # a test that passed
    if link == b":" and view.startswith(b":", value.start):
        return False  # a class and its member
    if lead.endswith(b"://") and link == b":":
        return False  # a URL's user, whose password another rule ends at the host
    if lead.endswith(b":") and link.startswith(b":") and b" " not in link:
        return False  # the middle of an ARN, or the like
    return value.is_quoted or bool(_OPENS_A_STRING.search(link)) or not _CODE_GOES_ON.search(link)


def _is_setting(view: bytes, lead: bytes, name: bytes, link: bytes, value: Value) -> bool:
    if link == b"=":
        if b"." in name:
            return lead.endswith((b"\n", b"--set ")) and not name.startswith((b"self.", b"this."))
        in_list = lead.endswith((b"\n", b"?", b"&", b";")) and not lead.endswith(b"&&")
        return in_list or name.isupper() or name.startswith(b"--")
    if link != b": ":
        return False
    text = view[value.start : value.end]
    if name.isupper() and b"_" in name and not lead.endswith(b"@"):  # not a doc comment's parameter
        return not (text.istitle() and text.isalpha())
    return (
        name.lower().endswith(b"password")
        and lead.rstrip(b" ").endswith(b"\n")
        and bool(_YAML_WORD.match(view, value.start))
    )


def _is_chosen(found: _Assignment, kind: Kind) -> bool:
    if kind is Kind.PASSWORD:
        return _is_password(found)
    if kind is Kind.SECRET and _is_chosen_secret(found):
        return True
    text = found.text
    looks_the_part = is_made_up(text) or (kind is not Kind.KEY and is_scrambled(text))
    if found.is_setting and b"PASSWORD" in found.name:
        looks_the_part = is_word_and_number(text) or is_made_up(text) or is_scrambled(text)
    return found.is_firm and looks_the_part and not is_code(text) and not _MORE_PARAMETERS.search(text)


def _is_password(found: _Assignment) -> bool:
    if found.is_firm:
        return is_password(found.text) if found.is_quoted or found.is_setting else is_bare_password(found.text)
    return is_bare_password(found.text) and (bool(DIGIT.search(found.text)) or is_scrambled(found.text, least=8))


def _is_chosen_secret(found: _Assignment) -> bool:
    """One that a person may have made up, so that it need not look random."""
    text = found.text
    if not found.is_firm or len(text) < 8 or b" " in text or not is_password(text):
        return False
    if found.is_setting:
        return True
    return bool(_LETTERS_AND_DIGITS.fullmatch(text)) and (
        found.is_quoted or (len(text) >= 12 and is_bare_password(text))
    )


def _token_in(found: _Assignment, kind: Kind) -> bytes | None:
    """The generated token that the value starts with."""
    match = _TOKEN_TEXT.match(found.text)
    if not match or (found.is_quoted and match[0] != found.text):
        return None
    token = match[0]
    if not found.is_firm and (_SHORT_FOR_PASSWORD.search(found.name) or _SHORT_DIGEST.fullmatch(token)):
        return None
    if not is_token(token) or is_code(token):
        return None
    if kind is Kind.KEY and not found.is_setting:
        # Most keys are those of maps and caches.
        return token if found.is_firm and len(token) >= 24 and is_scrambled(token) else None
    return token


_read_firm, _read_loose = partial(_read, links.head(links.FIRM)), partial(_read, links.head(links.LOOSE))

RULES = (
    Rule(links.trigger(PASSWORD_WORDS, links.FIRM, r"[^\x00-\x20]"), _read_firm),
    Rule(links.trigger(OTHER_WORDS, links.FIRM, r"[^\x00-\x20]{8}"), _read_firm),
    Rule(links.trigger(PASSWORD_WORDS, links.LOOSE, r"[!-~]{6}"), _read_loose),
    Rule(r"""(?i:pass(?:word|phrase) ["']\S)|SECRET[A-Z_]*["')\]]* ?(?:\|\||\?\?|or|,) ?["']\S{8}""", _read_loose),
    Rule(links.trigger(OTHER_WORDS, links.LOOSE, r"[\w+/=.~-]{16}"), _read_loose),
)
