"""What a variable's, option's, header's or member's name says of its value."""

import re
from enum import Enum


class Kind(Enum):
    """From the most telling to the least. Each value is the rule's name in findings."""

    PASSWORD = "password"
    SECRET = "named-secret"
    TOKEN = "named-token"
    KEY = "named-key"


PASSWORD_WORDS = r"pass(?:word|wd|phrase|code)?s?|pwd?"
OTHER_WORDS = r"secrets?|tokens?|keys?|auth(?:orization)?|credentials?|[_-]pat"
KEY_QUALIFIERS = (
    r"access|private|app|application|auth|account|client|consumer|master|encryption|signing|license"
    r"|subscription|admin|service|role|shared|session|hmac|write|integration|functions|deploy"
)

_WORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")

# Matched against a name's words in snake case, and the first that fits decides.
_KINDS = (
    (
        r"_(?:ids?|hash|hashed|digest|sha|checksum|fingerprint|names?|ur[li]|endpoint|path|file|dir|arn|ref|type"
        r"|prefix|hint|address|pattern|regex|re|chars|alphabet|public|pub|version|count|length|uuid|sid|etag|salt)$",
        None,
    ),
    (r"_(?:hashed|hash|invalid|missing|forgot|show|hide|has|is|use|no)_?password$", None),
    (
        r"_(?:page|pagination|next|prev|previous|continuation|cursor|sync|resume|progress|idempotency|cache|public|pub"
        r"|publishable|partition|sort|range|hash|primary|foreign|row|object|s|file|dedupe?|lock|host|site|(?:web)?socket|gpg"
        r"|pgp|change|cancel|cancellation|trace|span|contract|mint)_?(?:token|key)s?$"
        r"|_(?:request|client|update|starting|sequence|forward|backward|public_key)_tokens?$",
        None,
    ),
    (r"(?:passw(?:or)?d|pass_?phrase|passcode)s?$", Kind.PASSWORD),
    (
        r"_(?:db|database|sql|mysql|pg|postgres|redis|mongo|smtp|mail|email|ftp|ssh|ldap|proxy|user|admin|root|auth"
        r"|login|require|master|store|key)_?(?:pass|pwd?)$",
        Kind.PASSWORD,
    ),
    (r"secrets?$|(?:api|secret|secret_?access)_?keys?$|^(?:_[a-z]+){0,3}_(?:pass|pwd?)$", Kind.SECRET),
    (
        r"tokens?$|credentials?$|_(?:auth|authorization|masterauth|pat)$"
        rf"|(?:{KEY_QUALIFIERS})_?keys?$",
        Kind.TOKEN,
    ),
    (r"_(?:keys?|secret|token|password)(?:_|$)", Kind.KEY),
)
_COMPILED_KINDS = [(re.compile(pattern.encode()), kind) for pattern, kind in _KINDS]
_VARIANT = re.compile(
    rb"(?:_(?:prod|production|staging|dev|test|live|old|new|value|base|confirmation|confirm|plain|raw|primary"
    rb"|secondary|data|v|b))+$"
)


def kind_of(name: bytes) -> Kind | None:
    words = _VARIANT.sub(b"", b"_" + b"_".join(_WORD.findall(name)).lower())
    return next((kind for pattern, kind in _COMPILED_KINDS if pattern.search(words)), None)
