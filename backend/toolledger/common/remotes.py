"""The name of a repository's remote. The hook command imports this, so it uses the standard library alone."""

import re

_URL = re.compile(r"(?!file:)[a-z][a-z0-9+.:-]*://(?P<host>\[[^]]*]|[^/:]+)(?::\d*)?(?P<path>/.*)", re.IGNORECASE)
_LIKE_SCP = re.compile(r"(?!file:)(?P<host>[^/:\\]{2,}):(?P<path>[^:]*)")
# Up to the last @, as a password may hold any character.
_CREDENTIALS = re.compile(r"^([a-z][a-z0-9+.:-]*://)?.*@", re.IGNORECASE | re.DOTALL)


def remote_name(url: str) -> str | None:
    """`host/owner/name`, without credentials, however the address is spelled. None for a folder on this machine."""
    url = re.split(r"[?#]", _CREDENTIALS.sub(r"\1", url.strip()))[0]
    if not (found := _URL.fullmatch(url) or _LIKE_SCP.fullmatch(url)):
        return None
    path = found["path"].strip("/").removesuffix(".git").rstrip("/")
    return f"{found['host'].lower()}/{path}" if path else None
