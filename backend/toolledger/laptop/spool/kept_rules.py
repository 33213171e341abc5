"""The rules that the server last gave this user, for the hook to apply while the server is away.

A hook names the edition that it has, and the server's answer brings the rules only if they have changed.
"""

import json
import os
from contextlib import suppress

RULES_KEY = "toolledgerRules"
NO_RULES = "none"
_FILE = "rules"


def edition_kept(directory: str) -> str:
    try:
        with open(os.path.join(directory, _FILE), "rb") as file:
            edition = file.readline(64).strip()
    except OSError:
        return NO_RULES
    return edition.decode() if edition.isalnum() else NO_RULES


def rules_kept(directory: str) -> bytes:
    with open(os.path.join(directory, _FILE), "rb") as file:
        return file.read().partition(b"\n")[2]


def keep_rules(directory: str, given: dict[str, str]) -> None:
    """If that fails, the next answer brings them again."""
    from pathlib import Path

    from toolledger.common.atomic_files import atomic_write

    with suppress(OSError):
        os.makedirs(directory, mode=0o700, exist_ok=True)
        with atomic_write(Path(directory, _FILE), private=True) as file:
            file.write(f"{given['edition']}\n{json.dumps(given['rules'])}".encode())
