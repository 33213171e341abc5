"""What a variable's, option's, header's or member's name says of its value."""

import re
from enum import Enum
from functools import lru_cache


class Kind(Enum):
    """From the most telling to the least. Each value is the rule's name in findings."""

    PASSWORD = "password"
    SECRET = "named-secret"
    TOKEN = "named-token"
    KEY = "named-key"


_FOREIGN_PASSWORDS = (
    r"passwort|kennwort|wachtwoord|contrase(?:n|ñ)a|senha|mot[ _]de[ _]passe"
    r"|пароль|Пароль|密码|密碼|パスワード|비밀번호"
)
PASSWORD_WORDS = rf"pass(?:word|wd|phrase|code)?s?|pwd?|psk|masterauth|authtok|{_FOREIGN_PASSWORDS}"
OTHER_WORDS = r"secrets?|tokens?|keys?|auth(?:orization)?|cred(?:ential)?s?|[_-](?:pat|salt|cookie)|pepper"
KEY_QUALIFIERS = (
    r"access|private|priv|app|application|auth|account|client|consumer|master|encryption|signing|licen[sc]e"
    r"|subscription|admin|service|role|shared|session|hmac|write|integration|functions|deploy|unseal|recovery|routing"
    r"|stream|ingest|jwt|aes|crypto|gossip|webhook|server|agent|sdk|personal|signature|certificate|primary|secondary"
)

_WORD = re.compile(rb"[A-Z]?[a-z\x80-\xff]+|[A-Z]+(?![a-z])")

_NO_SECRET = re.compile(
    rb"_(?:ids?|hash|hashed|digest|sha|checksum|fingerprint|names?|ur[li]|endpoint|path|file|dir|arn|ref|type"
    rb"|prefix|hint|address|pattern|regex|re|chars|alphabet|public|pub|version|count|length|uuid|sid|etag|label"
    rb"|accessor|commit|revision|integrity|nonce|signature|thumbprint|serial|crt|cert|certificate|filename|title|h)$"
    rb"|_(?:hashed|hash|invalid|missing|forgot|show|hide|has|is|use|no)_?password$|^_salt$|_user_signingkey$"
    rb"|_(?:page|pagination|next|prev|previous|continuation|cursor|sync|resume|progress|idempotency|cache|public|pub"
    rb"|publishable|partition|sort|range|hash|foreign|row|object|s|file|dedupe?|lock|host|site|(?:web)?socket|gpg"
    rb"|pgp|change|cancel|cancellation|trace|span|contract|mint)_?(?:token|key)s?$"
    rb"|_(?:request|client|update|starting|sequence|forward|backward|public_key)_tokens?$"
)
_WHO_OR_WHERE = re.compile(
    rb"_(?:user|username|login|email|host|hostname|port|region|bucket|database|db|namespace|tenant|account|project"
    rb"|org|organization|client|app|subscription|issuer|audience|domain|owner|uid|guid|session|trace|request|kid|tag"
    rb"|image|model|branch|description|message|state|status|at|time|date|n|e|x|y)$"
)

# Matched against a name's words in snake case, and the first that fits decides.
_KINDS = (
    (
        rf"(?:passw(?:or)?d|pass_?phrase|passcode)s?$|_(?:psk|masterauth|authtok|{_FOREIGN_PASSWORDS})$|密码$|パスワード$",
        Kind.PASSWORD,
    ),
    (
        r"_(?:db|database|sql|mysql|pg|postgres|redis|mongo|smtp|mail|email|ftp|ssh|ldap|proxy|user|admin|root|auth"
        r"|login|require|master|store|key|bind|ssh|become|basic|imap|vpn|wifi|mqtt|deststore|srcstore)_?(?:pass|pwd?)$",
        Kind.PASSWORD,
    ),
    (
        r"secrets?$|(?:api|secret|secret_?access|pre_?shared)_?keys?$|^(?:_[a-z]+){0,3}_(?:pass|pwd?)$|_pepper$",
        Kind.SECRET,
    ),
    (
        r"tokens?$|credentials?$|_(?:auth|authorization|pat|creds?|salt|(?:erlang|release)_cookie)$"
        rf"|(?:{KEY_QUALIFIERS})_?keys?$",
        Kind.TOKEN,
    ),
    (r"_(?:keys?|secret|token|password)(?:_|$)", Kind.KEY),
)
_COMPILED_KINDS = [(re.compile(pattern.encode()), kind) for pattern, kind in _KINDS]
_VARIANT = re.compile(
    rb"(?:_(?:prod|production|staging|stage|dev|test|live|old|new|value|base|confirmation|confirm|plain|plaintext|raw"
    rb"|primary|secondary|data|v|b|string|str|text|binary|hex|backup|replica|readonly|ro|rw|admin|local|current|wo))+$"
)


def _words_of(name: bytes) -> bytes:
    return _VARIANT.sub(b"", b"_" + b"_".join(_WORD.findall(name)).lower())


@lru_cache(4096)
def kind_of(name: bytes) -> Kind | None:
    words = _words_of(name)
    if _NO_SECRET.search(words):
        return None
    return next((kind for pattern, kind in _COMPILED_KINDS if pattern.search(words)), None)


@lru_cache(4096)
def names_no_secret(name: bytes) -> bool:
    """It says that its value is something else, such as an id, a hash or a user, even among secrets."""
    words = _words_of(name)
    return bool(_NO_SECRET.search(words) or _WHO_OR_WHERE.search(words))
