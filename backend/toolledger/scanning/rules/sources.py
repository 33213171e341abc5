"""Calls whose input says that they handle a secret."""

import re

from toolledger.jsondoc import Json
from toolledger.jsonfields import string
from toolledger.scanning.rules.labels import LABEL_CHARACTERS, SENSITIVE

_CREDENTIAL_FILE = (
    r"\.env(?:\.(?!example|sample|template|dist)\w+)*|\.envrc|\.pgpass|\.netrc|\.npmrc|\.pypirc|\.git-credentials|\.key"
    r"|(?<!cert)(?<!chain)(?<!\bca)(?<!public)\.pem"
    r"|\.s3cfg|\.vault-token|id_(?:rsa|ed25519|ecdsa)|/secrets?/[\w.-]+|credentials(?:\.\w+)?|\.tfvars"
    r"|(?:password|passwd|secret|token|api[_-]?key)s?(?:\.(?:txt|ya?ml|json|toml|env))?"
)
_PRINTS_A_SECRET = (
    r"\b(?:cat|head|tail|less|type|bat|sed|Get-Content|(?:Add|Update) File:) [^|;&\n]*?(?:{file})(?![\w./-])"
    r"|\b(?:echo|printenv|printf) [^|;&\n]*?(?:PASSWORD|PASS|SECRET|TOKEN|KEY)\b|auth (?:print-\S+|token)"
    r"|create token"
    r"|\b(?:get|show|read|find|access)[\w-]*?[ -](?:\S+ )?(?i:secrets?|password|token)\b"
    r"|secrets? (?:versions access|show|get)"
    r"|kv get|op read|pass show|bw get|--with-decryption|(?:output -raw|config(?::| )get) \S*(?i:pass|secret|token|key)"
).replace("{file}", _CREDENTIAL_FILE)
_is_credential_file = re.compile(rf"(?:{_CREDENTIAL_FILE})\Z").search
_prints_a_secret = re.compile(_PRINTS_A_SECRET).search
_COMMAND_CHARACTERS = 500


def label_from_input(tool_input: Json) -> str:
    """A credential file's path, or a command that prints a secret, is a name for all that the call holds."""
    path = string(tool_input, "file_path", "filePath", "path", "absolute_path") or ""
    command = (tool_input if type(tool_input) is str else string(tool_input, "command", "cmd", "patchText")) or ""
    is_source = _is_credential_file(path[-LABEL_CHARACTERS:]) or _prints_a_secret(command[:_COMMAND_CHARACTERS])
    return SENSITIVE if is_source else ""
