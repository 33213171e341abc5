"""Calls whose input says that they handle a secret."""

import re
from functools import lru_cache

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import string
from toolledger.rules.scanning.patterns import Pattern, compile_pattern, utf8
from toolledger.rules.scanning.secrets.labels import LABEL_CHARACTERS, SENSITIVE, covers

_CREDENTIAL_FILE = (
    r"\.env(?:\.\w+)*|\.envrc|\.pgpass|\.netrc|\.npmrc|\.pypirc|\.git-credentials|\.key|\.pem|\.s3cfg|\.tfvars"
    r"|id_(?:rsa|ed25519|ecdsa)|/secrets?/[\w.-]+|\.erlang\.cookie|userlist\.txt"
    r"|(?:password|passwd|secret|token|credential|key)s?(?:\.(?:txt|ya?ml|json|toml|env|ini))?"
)
_PUBLIC_FILE = re.compile(r"\.env(?:\.\w+)*?\.(?:example|sample|template|dist)|(?:cert|chain|\bca|public)\.pem")
_SECRET_READER = r"kv get|op read|(?:go)?pass show|bw get|--with-decryption|sops (?:-d|decrypt)|keyring get|secret-tool"

_CREDENTIAL_PATH = compile_pattern(rf"(?:{_CREDENTIAL_FILE})$")
_HANDLES_A_SECRET = compile_pattern(rf"(?:{_CREDENTIAL_FILE})(?:[^\w./-]|$)|{_SECRET_READER}")
_SECRET_WORD = compile_pattern(r"(?i)\S*(?:pass|pwd|secret|token|key)\S*")
_PASSES_ON = re.compile(r"^-|^\w+=|[:(]")
_SEARCHES = re.compile(r"\s*(?:git|grep|rg|ls|find)\b(?!.*\.env)")
_COMMAND_CHARACTERS = 500


def label_from_input(tool_input: Json) -> str:
    """A credential file's path, or a command that asks for a secret, is a name for all that the call holds."""
    if path := string(tool_input, "file_path", "filePath", "path", "absolute_path"):
        return SENSITIVE if _names(_CREDENTIAL_PATH, path[-LABEL_CHARACTERS:]) else ""
    script = tool_input if type(tool_input) is str else string(tool_input, "command", "cmd", "patchText")
    return _label_from_script(script[:_COMMAND_CHARACTERS]) if script else ""


@lru_cache(256)  # the input and the result of each sighting of a call ask the same
def _label_from_script(script: str) -> str:
    commands = re.split(r"&&|[;\n]", script, maxsplit=4)[:4]
    return SENSITIVE if any(map(_asks_for_a_secret, commands)) else ""


def _asks_for_a_secret(command: str) -> bool:
    """One that only looks for the word, or passes a secret on, prints none."""
    if _SEARCHES.match(command):
        return False
    prints = command.lstrip().startswith(("echo", "printenv", "printf"))
    words = (word.decode(errors="replace") for word in _SECRET_WORD.findall(utf8(command)))
    words = (word for word in words if not _PASSES_ON.search(word) and (prints or "$" not in word))
    return _names(_HANDLES_A_SECRET, command) or any(covers(word[-LABEL_CHARACTERS:]) for word in words)


def _names(secret_source: Pattern, text: str) -> bool:
    """A certificate or a sample `.env` does not count."""
    return bool(secret_source.search(utf8(text)) and secret_source.search(utf8(_PUBLIC_FILE.sub("/public", text))))
