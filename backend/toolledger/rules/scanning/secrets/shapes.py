"""Tells a secret from the words, code and placeholders that stand in the same places."""

import re

from toolledger.rules.scanning.secrets.randomness import is_random, randomness

_HEX = re.compile(rb"[0-9a-f]{16}|[0-9A-F]{16}")
_PLAIN = re.compile(rb"[\w+/=!@#$%^&*?~.:-]+")
_WORDS = rb"[a-z]{3,}(?:[_-]?[A-Za-z][a-z]+){0,2}[_-]?"
_ENDING = rb"(?:[_.-]?[A-Za-z]{1,2}|[!@#$%^&*?]{1,2})?"
_WORD_AND_NUMBER = re.compile(rb"[A-Za-z]%b\d{2,6}(?<=.{8})%b" % (_WORDS, _ENDING))
_MASK = re.compile(rb"(?i)x{6}|\*{3}|\.{3}|\xe2\x80[\xa2\xa6]")
_SAMPLE_WORD = re.compile(rb"(?i)example|placeholder|redacted|your[_ -]|[_-]here\b")
DIGIT = re.compile(rb"\d")
_REPEAT = re.compile(rb"(.{1,4}?)\1{5,}")
_REFERENCE = re.compile(
    rb"""(?x)
      \$\{ | \$?\{\{ | \#\{ | <% | \{% | %\(\w+\) | \$\([a-z]{2,}(?:[\s)]|\Z) | \$env:
    | (?: \$[A-Z_][A-Z_\d]* | \$[a-z_]+(?:[A-Z][a-z]+)* | \$\d | %[A-Z_]+% | %[sdrvq] | \$\(\w+\) ) (?:\Z|[/.:\[]|->)
    | (?: \{\$?[\w.\[\]'"!:()]*\} | <[\w\ .:/|-]+> | \[[\w\ .-]+\]+ | __\w+__ | @\w+@ | :[a-z_]+ ) \Z
    | &lt; | &\#x3C; | <your\b | <[a-z]+\Z | \(\.[*+] | (?:~|\.{1,2})/ | /(?:[a-z_.][a-z_.-]{2,}|[A-Z][a-z]{3,})(?:/|\Z)
    | [a-z][a-z\d+]*:// | arn: | [A-Z]:\\ | sha\d+[-:] | ENC[\[(]
    | [~^<>=v]*\d+\.[\dx]+(?:\.[\dx]+)?(?:\Z|[-\ +,(_])
    | (?:npm|workspace|catalog|file|link): | latest\Z | \d(?:\.\d+){3,}\Z | \d{4}-\d\d-\d\d
    """
)
_BASE64 = re.compile(rb"[A-Za-z0-9+/_-]{40}")
_DIGEST_BEFORE = re.compile(rb"sha\d{1,3}[-=:]\Z")
_ESCAPE_BEFORE = re.compile(rb"(?:\\[bf0]|\\x[0-9a-fA-F]{2}|%[0-9A-Fa-f]{2}|\s-[a-zA-Z])\Z")
_IDENTIFIER = re.compile(
    rb"""(?x) (?:(?:srv|mcp)?toolu|call|msg|exec|ses|req|resp|fc|rs|prt|art)_ | chatcmpl-  # clients' ids
    | [A-Za-z]+25519\Z | (?:secp|prime)\d{3}[a-z]\d\Z  # a key's algorithm
    | GHSA- | [A-Z]{3,}_[a-z]{3} | pk_ | ssh- | AAAA[BCE][23] | --[a-z]{3}
    | [a-z][A-Za-z]{3,}(?:\$[a-z]+)*\$\d+\Z  # a bundler's variable
    | 0x[0-9a-fA-F]{40}\Z | \$(?:[1256y]|2[aby]|apr1|argon2\w*)\$"""
)
_MADE_UP = re.compile(
    rb"""(?x) (?=.*[a-z]{2}) (?=.*[A-Z]) (?=.*\d) (?=.*[!@\#$%^&*]) [A-Za-z][\w!@\#$%^&*+-]{7,40}
    | [A-Z]"""
    + _WORDS
    + rb"\d{4,6}"
    + _ENDING.replace(b"#", rb"\#")
)


def is_placeholder(value: bytes) -> bool:
    """Stands for a secret or points to one: a variable, a template's slot, a path, a mask, a version."""
    return bool(_REFERENCE.match(value) or is_filler(value))


def is_filler(value: bytes) -> bool:
    """A mask, a repeated character, or words such as `your-key-here`."""
    if _MASK.search(value) or (_SAMPLE_WORD.search(value) and not DIGIT.search(value)):
        return True
    return 2 * len(_REPEAT.sub(b"", value)) < len(value)


def is_token(value: bytes) -> bool:
    return len(value) >= 16 and is_random(value) and not is_placeholder(value) and not _IDENTIFIER.match(value)


def is_scrambled(value: bytes, least: int = 10) -> bool:
    """Plainly generated, and in both cases, so neither a hash nor a UUID."""
    if len(value) < least or value.islower() or value.isupper() or _HEX.search(value) or not _PLAIN.fullmatch(value):
        return False
    is_plain = randomness(value) > max(1.2 * len(value), 1.5 * least)
    return is_plain and not is_placeholder(value) and not _IDENTIFIER.match(value)


def is_made_up(value: bytes) -> bool:
    """What people choose to satisfy a password policy, such as `Winter2031!`."""
    return bool(_MADE_UP.fullmatch(value)) and not is_placeholder(value) and not _IDENTIFIER.match(value)


def is_word_and_number(value: bytes) -> bool:
    """What people choose where no policy stops them. Names of things look so too, so it takes a telling place."""
    return bool(_WORD_AND_NUMBER.fullmatch(value)) and not is_placeholder(value)


def starts_a_word(view: bytes, start: int) -> bool:
    """False inside a longer word, a digest or a run of base64. An escape or a short option is no word."""
    if not start:
        return True
    if view[start - 1 : start].isalnum():
        return bool(_ESCAPE_BEFORE.search(view, max(start - 12, 0), start))
    return not _DIGEST_BEFORE.search(view, max(start - 8, 0), start) and not is_inside_base64(view, start)


def is_inside_base64(view: bytes, start: int) -> bool:
    before = view[max(start - 40, 0) : start]
    return bool(_BASE64.fullmatch(before)) and not _HEX.search(before) and not before.isupper() and is_random(before)
