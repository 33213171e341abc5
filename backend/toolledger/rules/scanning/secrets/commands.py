"""Programs that take a password without naming it: after a short option, by position, or on standard input."""

import re

from toolledger.rules.scanning.secrets.rule import Rank, Rule, captured
from toolledger.rules.scanning.secrets.values import is_code, is_password

_ARGUMENT = r"""(?:"([^"\n\0]{1,200})"|'([^'\n\0]{1,200})'|([^\s"'`\\\0\x1e<>|-][^\s"'`\\\0\x1e]{0,200}))"""
_REST_OF_ARGUMENT = r"""([^\s"'`\\\0\x1e]{1,200})"""
_SAME_COMMAND = r"(?:[^\n\0|;&]|(?<=\\)\n){0,300}?"
_OPTIONS = r"(?: -\w+)*"

# The programs, and what comes just before the password.
_BEFORE_ARGUMENT = (
    (r"mysql[a-z]*|mariadb[a-z-]*|7z[az]?|(?:un)?rar", r" -p"),
    (r"sshpass|login|mongo[a-z]*|cqlsh|cypher-shell|rabbitmqadmin|unlock-keychain|create-keychain", r" -p ?"),
    (r"redis-(?:cli|benchmark)|valkey-cli", r" -a "),
    (r"sqlcmd|bcp|mosquitto_[ps]ub|ipmitool|(?:un)?zip|ssh-keygen|security import", r" -P ?"),
    (r"ssh-keygen", r" -N "),
    (r"ldap[a-z]+|add-(?:generic|internet)-password", r" -w ?"),
    (r"snmp[a-z]+", r" -[cAX] "),
    (r"openssl", r"(?: -k | pass:)"),
    (r"xfreerdp", r" /p:"),
)
_BY_POSITION = (
    (r"htpasswd", rf"{_OPTIONS} -\w*n\w*{_OPTIONS}(?: \d+)? \S+ |{_OPTIONS}(?: \d+)? \S+ \S+ "),
    (r"add_user|change_password|authenticate_user|net user|wpa_passphrase", r" \S+ "),
    (r"mosquitto_passwd", rf"{_OPTIONS} \S+ \S+ "),
    (r"mc alias set", r" \S+ \S+ \S+ "),
    (r"ConvertTo-SecureString", r"(?: -String| -AsPlainText| -Force)* "),
    (r"snmp-server community|r[ow]community6?", r" "),
)
# The programs, and what comes before a user's name and between it and the password.
_AFTER_USER = (
    (r"curl(?:\.exe)?", r"\s(?:-[a-zA-Z]*[uU] ?|--(?:proxy-)?user[ =])", ":"),
    (r"https?|xh", r" (?:-a|--auth)[ =]", ":"),
    (r"etcdctl|ab", r" (?:--user[ =]|-A )", ":"),
    (r"lftp", r" -u ", ","),
    (r"smbclient|rpcclient|smbget", r" (?:-U ?|--user=)", "%"),
    (r"sqlplus|expdp|impdp", rf"{_OPTIONS} ", "/"),
)
_READS_A_PASSWORD = (
    r"sudo -k?S|[^|\n]{0,200}?(?:--[\w-]*pass[\w-]*(?:-stdin|-fd)|passwd --stdin|secrets? (?:put|set|create))"
)
_INTO_A_SECRET = r"> *\S*(?:password|passwd|secret|token|key)(?:\.txt)?\s"
_WORD = re.compile(rb"[a-z]{1,8}|[\d:]+(?:/tcp|/udp)?|[\w./-]+\.[a-z]{2,4}")


def _is_password(value: bytes) -> bool:
    return is_password(value) and not _WORD.fullmatch(value) and not is_code(value)


def _command(programs: str, rest: str, trigger: str = " ") -> Rule:
    pattern = f"(?:{programs})(?:{rest})".encode()
    return captured("command-password", Rank.CARRIER, rf"\b(?:{programs}){trigger}", pattern, _is_password)


def _after_user(option: str, between: str) -> str:
    user = rf"""[^\s"'${between}]{{0,99}}{between}"""
    bare = r"""([^\s"'`\\\0\x1e@]{1,200})""" if between == "/" else _REST_OF_ARGUMENT
    return rf"""{_SAME_COMMAND}{option}(?:"{user}([^"\n\0]{{1,200}})"|'{user}([^'\n\0]{{1,200}})'|{user}(?!//){bare})"""


RULES = (
    *(_command(programs, f"{_SAME_COMMAND}{option}{_ARGUMENT}") for programs, option in _BEFORE_ARGUMENT),
    *(_command(programs, f"(?:{before}){_ARGUMENT}") for programs, before in _BY_POSITION),
    *(_command(programs, _after_user(option, between)) for programs, option, between in _AFTER_USER),
    _command("password|secret|key-string|key", rf" [07] {_REST_OF_ARGUMENT}(?![^\r\n])", " [07] "),  # network devices
    _command("echo|printf", rf"{_OPTIONS}(?: .%s.)? {_ARGUMENT} *(?:\| *(?:{_READS_A_PASSWORD})|{_INTO_A_SECRET})"),
    _command("echo", rf""" ["']?[\w.-]+:{_REST_OF_ARGUMENT}["']? *\| *(?:sudo )?(?:chpasswd|base64)"""),
)
