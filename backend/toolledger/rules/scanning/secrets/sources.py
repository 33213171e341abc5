"""Calls whose input says that they handle a secret."""

import re
from functools import lru_cache

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import string
from toolledger.rules.scanning.secrets.labels import LABEL_CHARACTERS, SENSITIVE, covers

_CREDENTIAL_FILE = (
    r"\.env(?:\.(?!example|sample|template|dist)\w+)*|\.envrc|\.pgpass|\.netrc|\.npmrc|\.pypirc|\.git-credentials|\.key"
    r"|(?<!cert)(?<!chain)(?<!\bca)(?<!public)\.pem|\.s3cfg|id_(?:rsa|ed25519|ecdsa)|/secrets?/[\w.-]+|\.tfvars"
    r"|\.erlang\.cookie|userlist\.txt"
    r"|(?:password|passwd|secret|token|credential|key)s?(?:\.(?:txt|ya?ml|json|toml|env|ini))?"
)
_SECRET_READER = r"kv get|op read|(?:go)?pass show|bw get|--with-decryption|sops (?:-d|decrypt)|keyring get|secret-tool"

_is_credential_file = re.compile(rf"(?:{_CREDENTIAL_FILE})\Z").search
_handles_a_secret = re.compile(rf"(?:{_CREDENTIAL_FILE})(?![\w./-])|{_SECRET_READER}").search
_may_name_a_secret = re.compile(r"(?i)pass|pwd|secret|token|key").search
_PASSES_ON = re.compile(r"^-|^\w+=|[:(]")
_SEARCHES = re.compile(r"\s*(?:git|grep|rg|ls|find)\b(?!.*\.env)")
_COMMAND_CHARACTERS = 500


def label_from_input(tool_input: Json) -> str:
    """A credential file's path, or a command that asks for a secret, is a name for all that the call holds."""
    if path := string(tool_input, "file_path", "filePath", "path", "absolute_path"):
        return SENSITIVE if _is_credential_file(path[-LABEL_CHARACTERS:]) else ""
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
    words = (word for word in command.split() if _may_name_a_secret(word) and not _PASSES_ON.search(word))
    words = (word for word in words if prints or "$" not in word)
    return bool(_handles_a_secret(command)) or any(covers(word[-LABEL_CHARACTERS:]) for word in words)
