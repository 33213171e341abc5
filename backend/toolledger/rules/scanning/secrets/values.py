"""Reads the value after a name, and judges whether it is a password."""

import re
from typing import NamedTuple

from toolledger.rules.scanning.secrets.randomness import is_random
from toolledger.rules.scanning.secrets.rule import SAMPLE
from toolledger.rules.scanning.secrets.shapes import DIGIT, is_placeholder, is_scrambled, is_word_and_number


class Value(NamedTuple):
    start: int
    end: int
    is_quoted: bool


_WHOLE_MEMBER = re.compile(rb"([^\n\x1e]{1,%d})\n+(?:\x1e|\Z)" % SAMPLE)
# A quote that a word follows is part of the value: it was escaped before the view undid that.
_QUOTED = re.compile(rb"""[bru@]?(["'`])(?!\1)([^\n]{1,%d}?)\1(?![\w\\!@#$%%^])""" % SAMPLE)
APP_PASSWORD = re.compile(rb"[a-z]{4}(?: [a-z]{4}){3}(?![ \w])")
"""As Google shows one. It is the only password with spaces that people leave unquoted."""
_OPENING = re.compile(rb"""(?:"{3}|'{3}|["'`])|\xe2\x80[\x98\x9c]|""")
_BARE = re.compile(
    rb"""(?x)(?:
        [^\s"'`\\\0\x1b\x1e,;&<\xe2\xe3\xef]++
      | \xe2 (?![\x80\x94]) | \xe3 (?!\x80) | \xef (?!\xbc)
      | [,;] (?! [\s"'\\] | [a-z]{4,}+\.[A-Za-z] | [A-Za-z_]{2,}+[\w ]{0,20}[=:] | \Z )
      | & (?! [a-z_]{2,}+\w{0,20}= | amp; | quot; | & )
      | < (?! /[a-z] | br\b )
      | \\ (?! [\\\s] )
    )++"""
)
_CLOSERS = {ord(")"): b"(", ord("]"): b"[", ord("}"): b"{", ord(">"): b"<"}


def read_value(view: bytes, start: int, *, is_member: bool, limit: int) -> Value | None:
    """A bare value is read no further than `limit`."""
    if is_member and (member := _WHOLE_MEMBER.match(view, start)):
        return Value(*member.span(1), True)
    if quoted := _QUOTED.match(view, start):
        return Value(*quoted.span(2), True)
    if spaced := APP_PASSWORD.match(view, start):
        return Value(*spaced.span(), False)
    opening = _OPENING.match(view, start)
    bare = _BARE.match(view, opening.end() if opening else start, limit)
    return bare and Value(bare.start(), _without_punctuation(view, *bare.span()), False)


def _without_punctuation(view: bytes, start: int, end: int) -> int:
    for _ in range(4):
        last = view[end - 1]
        is_stray = last in _CLOSERS and view.find(_CLOSERS[last], start, end) < 0
        if end - start < 2 or not (is_stray or last in b".,;:"):
            break
        end -= 1
    return end


_NO_PASSWORD = re.compile(
    rb"""(?xi)
      [\s,;)+] .* \s .* | .*\s | \W+ | --[a-z-]+ | 0x[0-9a-f]{1,8} | string\? | \?\w+
    | (?: (?:my|the|new|old|current|some|a|an|no|db|user|test|fake|dummy|wrong|bad|secret|top|proxy|app|client)
          [\ _-]? )*
      (?: pass(?:word|wd|phrase)? | pwd? | secret | token | (?:api[_-]?)?key | user(?:name)? | test ) s? [:.]?
    | true | false | null | none | nil | undefined | yes | off | string | str | text | bool(?:ean)? | number | bytes
    | required | optional | hidden | masked | empty | unset | default | enabled | disabled | prompt | value | auto
    | change[_-]?(?:me|it|this) | todo | tbd | n/a | foo | bar | baz | xxx+
    | invalid | wrong | incorrect | (?:required|nullable|confirmed|sometimes|min|max)\w*[:|].*
    | base\d\d | b64(?:enc|dec)\w* | sha-?\d+(?:sum)? | md5(?:sum)? | argon2\w* | pbkdf2\w*
    | utf-?\d+ | u?int\d+ | oauth2 | x-oauth-basic | same-origin | include | omit
    """
)
_ABOUT_PASSWORDS = re.compile(rb"(?i)[a-z_. -]*(?:passw|passphrase)[a-z_. -]*|(?-i:[A-Z]+(?:_[A-Z]+)+)")
_SENTENCE = re.compile(
    rb"(?i)(?:^| )(?:the|a|an|to|of|for|is|are|not|be|or|in|if|must|with|de|du|la|enter|use)(?= )"
    rb"|[.:?] |[a-z][.:?]\Z|^[\x80-\xff]|\w\(.*\)"
)


def is_password(value: bytes, least: int = 4) -> bool:
    """For a place where anything but a placeholder or a description is the password."""
    if len(value) < least or b"\0" in value or is_placeholder(value) or _NO_PASSWORD.fullmatch(value):
        return False
    return not (_ABOUT_PASSWORDS.fullmatch(value) or (b" " in value and _SENTENCE.search(value)))


_CAPTION = re.compile(
    rb"""(?x) \D*[\x80-\xff]\D* | .*[\x80-\xff]{9}.*  # words with accents, or in another script
    | [A-Z] (?: [a-z'-]+ | [A-Za-z'-]+ (?:[ ,]+[A-Za-z'()-]+)+ ) [ *:!.?]*  # words that start with a capital
    | \D*(?i:passwor|kennwort|wachtwoord|contrase|senha|mot\ de\ passe|salasana|parol|heslo|geslo|lozinka|sandi
        |adgangskode|passord|sifre|clave|pasahitza|zaporka)\D*"""
)


def is_caption(value: bytes) -> bool:
    """What a translation file or a form has under the name `password`."""
    is_wordy = bool(_CAPTION.fullmatch(value)) or (value.count(b" ") > 1 and not value.islower())
    return is_wordy and not is_scrambled(value.partition(b" ")[0])


_IDENTIFIERS = re.compile(rb"[-*&!$@(\[{]{0,3}([A-Za-z_][\w$]*(?:(?:[?!]?\.|->|::)[A-Za-z_#][\w$]*)*)(.?)")
_WORDS = re.compile(rb"[A-Za-z_/|-]+[!?*]?")
_CODE_NAME = re.compile(rb"_|\.|->|::")


def is_bare_password(value: bytes) -> bool:
    """For a place where a variable, a type or an ordinary word could stand as well."""
    if not is_password(value, least=6) or is_code(value):
        return False
    if is_word_and_number(value) or is_scrambled(value.translate(None, b"<>{};,|"), least=8):
        return True
    if not value.isascii():
        return value[:1].isalnum() and bool(DIGIT.search(value)) and not is_caption(value)
    if _WORDS.fullmatch(value):
        return len(value) >= 12 and is_random(value)
    code = _IDENTIFIERS.match(value)
    if not code or is_scrambled(value):
        return True
    names, following = code.groups()
    if following:
        return following not in b"([,;)]}|?:<=" and not _CODE_NAME.search(names)
    return not _CODE_NAME.search(names) and not names.isalpha()


_EXPRESSION = re.compile(
    rb"""(?x) \([\w,]*\)=> | (?:class|function)\b | null[:)] | \([\w$]+[=.][a-z]{2}
    | [\w$.]{1,3} \( [\w,.$]* \) \Z | [(\[] [\d.]+ \Z
    | (?: [A-Z]?[a-z_]{3,} | [A-Z_]{3,} | [A-Za-z][a-z_]+(?:[A-Z][a-z]+)+ ) (?: \.\w+ )* [(\[] (?! \d+[)\]]\w )"""
)
_DOTTED_NAMES = re.compile(rb"(?:\.|::)?[A-Za-z_$][\w$]*(?:(?:\.|::|\?\.|->)[A-Za-z_$][\w$]*)+(?=\Z|[(\[:=,;)}|&?])")
_PART = re.compile(rb"[\w$]{12,}")


def is_code(value: bytes) -> bool:
    """A call, a subscript or a chain of attributes."""
    dotted = _DOTTED_NAMES.match(value)
    if dotted and not any(map(is_random, _PART.findall(dotted[0]))):
        return b"." in value[:3] or not is_scrambled(dotted[0])
    return bool(_EXPRESSION.match(value))
