"""Which server this user reports to, and as whom."""

import json
import os
import time
from binascii import a2b_base64

WARNING_DAYS = 14
SYSTEM_HOME = "/etc/toolledger"
"""What `connect --managed` keeps."""
COPILOTS_MANAGED_HOOKS = "/etc/github-copilot/policy.d/toolledger.json"


def home() -> str:
    """Depends on HOME alone, as clients pass few other variables on to their hooks and MCP servers."""
    return os.path.expanduser("~/.toolledger")


def connection_file() -> str:
    return os.path.join(home(), "connection.json")


def claim_in(token: str, name: str) -> str:
    """What a token says of itself, unchecked; empty if it does not say."""
    try:
        claims = token.split(".")[1].replace("-", "+").replace("_", "/")
        return str(json.loads(a2b_base64(claims + "=="))[name])
    except (IndexError, ValueError, KeyError, TypeError):
        return ""


class Connection:
    __slots__ = ("public_key", "spool", "token", "url")

    def __init__(self, url: str, token: str, public_key: str, spool: str) -> None:
        self.url, self.token = url, token
        self.public_key = public_key
        """In hex. Waiting reports are sealed to it."""
        self.spool = spool
        """A directory for this server and this user alone, so that no report is delivered as someone else's."""

    @classmethod
    def load(cls, path: str | None = None) -> "Connection | None":
        """What `toolledger connect` saved; None if that is missing or damaged."""
        try:
            with open(path or connection_file(), "rb") as file:
                saved = json.load(file)
            return cls(*(str(saved[name]) for name in ("url", "token", "public_key", "spool")))
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def expiry_warning(self) -> str | None:
        """What to tell the user in the token's last days, and after them. Of one that renews, only the server knows."""
        if claim_in(self.token, "renews"):
            return None
        try:
            days = (float(claim_in(self.token, "exp")) - time.time()) / 86400
        except ValueError:
            return None
        if days <= 0:
            return "The toolledger token has expired: reports wait on disk, and only the last rules given apply."
        return f"The toolledger token expires within {int(days) + 1} day(s)." if days < WARNING_DAYS else None
