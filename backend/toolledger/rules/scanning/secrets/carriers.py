"""Places that hold a credential by their grammar: URLs, HTTP headers, files and calls."""

import re
from base64 import b64decode

from toolledger.rules.scanning.findings import Hit
from toolledger.rules.scanning.pieces import LABEL_END
from toolledger.rules.scanning.secrets.randomness import is_random
from toolledger.rules.scanning.secrets.rule import Rank, Rule, captured
from toolledger.rules.scanning.secrets.shapes import (
    is_made_up,
    is_placeholder,
    is_scrambled,
    is_token,
    is_word_and_number,
)
from toolledger.rules.scanning.secrets.values import APP_PASSWORD, is_bare_password, is_password

_QUOTED = rb"""(?:"([^"\n\0]{1,200})"|'([^'\n\0]{1,200})')"""
_BARE = rb"([^\s\0\x1e]{1,200})"
_ADDRESS = rb"""[\w.$]++, ?|["'][^"'\n]*["'], ?(?=["'][^"'\n]*["'], ?["'])"""

_CRYPT = r"(?:\$(?:[1256y]|2[aby]|apr1)\$|\{S?SHA\})"
_KEY_IN_URL = (
    r"infura\.io/(?:ws/)?v3/|alchemy(?:api\.io|\.com)/v2/|quiknode\.pro/|hc-ping\.com/"
    r"|[?&]appid=|ifttt\.com/\S+/key/"
)
_ACCOUNT = r"(?:admin|Administrator|root|sa|postgres|elastic|neo4j|[\w.+-]+@[\w-]+\.[a-z.]+)"
_SQL_PASSWORD = (
    r"identified (?:with \w+ )?by |(?:with|login|encrypted) password (?:= )?|password for \S+ = |[ (]crypt\("
)
_SIGN_IN = (
    r"auth|log_?[io]n|credentials?|authenticate|connect(?:ion)?|authentication(?:token)?"
    r"|simple_bind_s|create_(?:super)?user|wifi\.begin|__construct|mysqli"
)
_NEAR_SECRET_ID = re.compile(rb"(?i)accessor|secret_id_|role[_-]?id|vault|consul|nomad")
_UUID = re.compile(rb"[\w-]++\W++([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")
_PORT_AND_PATH = re.compile(rb"\d{1,5}[/?#,]|/")
_USER_AND_PASSWORD = re.compile(rb"([ -9;-~]*):([ -~]*)")
_BASIC = re.compile(rb"(?i)basic ([a-z0-9+/]++)=*")


def _is_url_password(value: bytes) -> bool:
    return is_password(value, least=3) and not _PORT_AND_PATH.match(value)


def _basic(view: bytes, start: int) -> Hit | None:
    """The secret is the password inside."""
    found = _BASIC.match(view, start)
    if not found or len(found[1]) % 4 == 1 or not (pair := _USER_AND_PASSWORD.fullmatch(b64decode(found[1] + b"=="))):
        return None
    return Hit(found.start(1), found.end(), "basic-auth", Rank.CARRIER, pair[2] if len(pair[2]) > 3 else pair[1])


def _is_bearer(value: bytes) -> bool:
    return is_token(value) or (not value.islower() and not is_placeholder(value) and _has_digits(value))


def _is_no_word(value: bytes) -> bool:
    if APP_PASSWORD.fullmatch(value):
        return True
    return b" " not in value and (is_scrambled(value) or (len(value) >= 8 and is_bare_password(value)))


def _looks_chosen(value: bytes) -> bool:
    return b":" not in value and (is_scrambled(value) or is_made_up(value) or is_word_and_number(value))


def _has_digits(value: bytes) -> bool:
    return len(value.translate(None, b"0123456789")) < len(value) - 2


def _secret_id(view: bytes, start: int) -> Hit | None:
    """HashiCorp's products call a token its secret id. Elsewhere that is an id."""
    found = _UUID.match(view, start, start + 100)
    is_token = found and _NEAR_SECRET_ID.search(view, max(start - 200, 0), start + 200)
    return Hit(*found.span(1), "named-token", Rank.NAME) if found and is_token else None


_SESSION_COOKIE = r"(?:sess|sid|auth|token|jwt|remember)[\w.-]{0,24}[=\t]"
_COOKIE_VALUE = captured(
    "session-cookie",
    Rank.CARRIER,
    rf"(?i){_SESSION_COOKIE}[\w%+/=.:|~-]{{16}}",
    rb"[^=\t]+[=\t]([\w%+/=.:|~-]+)",
    is_token,
)
_IN_COOKIES = re.compile(rb"(?i)cookie|curl .*-b |\t(?:TRUE|FALSE)\t")
_MAX_COOKIE_HEADER = 4096


def _cookie(view: bytes, start: int) -> Hit | None:
    """Outside a cookie header, a session's id is only an id."""
    line = view[max(start - _MAX_COOKIE_HEADER, 0) : start].replace(LABEL_END.encode(), b":").rpartition(b"\n")[2]
    return _COOKIE_VALUE.read(view, start) if _IN_COOKIES.search(line) else None


RULES = (
    captured(
        "url-password",
        Rank.CARRIER,
        r"""://[^\s/:"'<>]*:(?:[^\s@"':]|:[^\s@"'/])+:?@""",
        # The password ends at the last @ before the host, as people seldom escape theirs.
        rb"""://[^\s/:"'<>\0]{0,128}+:((?:[^\s@"'\0:]|:(?!//)){1,2000}+(?:@[^\s@/"'\0,]{0,64}+(?=@))*)@[\w\[$%{<-]""",
        _is_url_password,
    ),
    captured("url-token", Rank.CARRIER, r"://[\w-]{20,}(?::x-oauth-basic|:)?@", rb"://([\w-]{20,})", is_token),
    captured("url-password", Rank.CARRIER, r":[^\s:@]+@(?:tcp|unix)\(", rb":([^\s:@\0]+)@", is_password),
    captured(
        "signed-url",
        Rank.CARRIER,
        r"(?i)[?&;](?:sig|(?:x-amz-|x-goog-)?signature)=[\w%+/]{16}",
        rb"[^=]+=([\w%+/=~-]+)",
        is_token,
    ),
    captured(
        "bearer-token",
        Rank.CARRIER,
        r"(?i)bearer(?: +|%20)[\w.~+/|-]{8}",
        rb"(?i)bearer(?: +|%20)([\w.~+/|%:-]*[\w~+/-]=*)",
        _is_bearer,
    ),
    Rule(r"(?i)basic [a-z0-9+/]{8}", _basic),
    captured("url-password", Rank.CARRIER, r"jdbc:oracle:\w+:\w+/", rb'[^/]++/"?([^\s"@\0]++)"?@', is_password),
    captured(
        "webhook-url",
        Rank.CARRIER,
        r"\.office\.com/webhook|hooks\.zapier\.com/hooks|/hooks/[a-z0-9]{26}\b",
        rb"(?:\S+?/IncomingWebhook|\S+?/catch/\d+|/hooks)/([\w/-]+)",
        lambda value: not is_placeholder(value),
    ),
    Rule(_COOKIE_VALUE.trigger, _cookie),
    captured(
        "sql-password",
        Rank.CARRIER,
        rf"""(?i:{_SQL_PASSWORD})N?'|IDENTIFIED BY \S""",
        rf"""(?i:{_SQL_PASSWORD})N?(?:%b|([^\s;'"\0]++))""".encode() % _QUOTED,
        lambda value: is_password(value, least=6),
    ),
    captured(
        "sign-in-password",
        Rank.CARRIER,
        rf"""(?:["']{_ACCOUNT}["'], ?["']|\b{_ACCOUNT}(?::| / ))\S{{8}}""",
        rb"""["'][^"']++["'], ?%b|[\w.@+-]++(?::| / )([^\s"'`,;@/\0\x1e]++)(?![@/])""" % _QUOTED,
        _looks_chosen,
    ),
    captured(
        "sign-in-password",
        Rank.CARRIER,
        rf"""(?i)(?:{_SIGN_IN}) ?[=:]? ?[(\[][^\n()]*["'], ?["']""",
        # The string after a user's name, which may follow an address.
        rb"""[^(\[]++.\s*(?:%b)?["'][\w.@\\-]++["'], ?%b""" % (_ADDRESS, _QUOTED),
        _is_no_word,
    ),
    captured(
        "pgpass",
        Rank.CARRIER,
        r"(?m)(?:^|[\t →+])[\w.*/-]+:(?:\d{4,5}|\*):[\w*-]+:[\w.@*-]+:\S+\r?$",
        rb"(?:[^:]++:){4}" + _BARE,
        lambda value: is_password(value) and not value.replace(b":", b"").isdigit() and value.count(b":") < 2,
    ),
    captured(
        "netrc",
        Rank.CARRIER,
        r"machine \S+\s+login \S+\s+password \S",
        rb"(?:\S++\s++){5}" + _BARE,
        is_password,
    ),
    captured(
        "redis-password",
        Rank.CARRIER,
        r"""[>\n] ?"?(?:AUTH|auth)"? \S""",
        rb""".\s?\S++ (?:"?[a-z-]++"? )?"?([^\s"\0]++)"?(?=[\r\n])""",
        _is_no_word,
    ),
    captured("redis-password", Rank.CARRIER, r"\bon >\S", rb"on >" + _BARE, _is_no_word),
    captured(
        "recovery-phrase",
        Rank.CARRIER,
        r"""(?i:mnemonic|(?:seed|recovery|secret)[ _-]?(?:phrase|words))\W+(?:[a-z]+ ){11}""",
        rb"(?i:mnemonic|\w+?[ _-]?(?:phrase|words))\W++((?:[a-z]{3,8} ){11,23}[a-z]{3,8})\b(?! \w)",
        lambda words: not re.search(rb"\b(?:the|and|for|with|are)\b", words),
    ),
    captured(
        "user-password",
        Rank.CARRIER,
        r"""(?i)(?:auth|login|cred(?:ential)?s?|users?(?:pwd|pass)?)["']?(?: ?[:=] ?|[ (])["']?[\w.@-]+[:/]\S{6}""",
        rb"""[^:=( ]++[ :=(]++["']?[\w.@-]++[:/]([^\s"'`,;/\0\x1e]++)(?!/)""",
        _looks_chosen,
    ),
    captured(
        "password-hash", Rank.CARRIER, rf"(?m)(?:^|[\t →+])[\w.-]+:{_CRYPT}", rb"[^:]++:([^\s:\0]{20,})", is_random
    ),
    captured("signed-url", Rank.CARRIER, r"[?&]code=[\w%+/-]{20}", rb"[^=]+=([\w%+/=.~-]+)", is_scrambled),
    captured("url-token", Rank.CARRIER, rf"(?:{_KEY_IN_URL})\S", rf"(?:{_KEY_IN_URL})([\w-]+)".encode(), is_token),
    captured(
        "named-secret",
        Rank.CARRIER,
        r"""jwt\.(?:sign|verify|encode|decode)\([^\n]*, ?["']""",
        rb"[^(]++\((?:\{[^{}\n]*+\}|[\w.]++), ?" + _QUOTED,
        lambda value: is_password(value, least=8) and b" " not in value,
    ),
    captured("twilio-token", Rank.CARRIER, r"AC[0-9a-f]{32}\W+[0-9a-f]{32}\b", rb"\w++\W++(\w++)", is_token),
    Rule(r"(?i)secret[_-]?id\W+[0-9a-f]{8}-", _secret_id),
)
