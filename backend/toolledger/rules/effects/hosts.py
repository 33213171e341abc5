"""The host in an address, however a program wants it spelled."""

import re

from toolledger.rules.effects.gaps import UNKNOWN, has_gap

_SCHEME = r"(?:jdbc:)?[A-Za-z][\w+.-]{0,30}://"
_ADDRESS = re.compile(rf"(?:{_SCHEME})?(?:[^/?#\\\s]*@)?(?:\[([0-9A-Fa-f:.]+)\]|([^/:?#,\\\s]*))")
_NAME = re.compile(r"\w[\w.-]{0,252}")
_REMOTE_PATH = re.compile(r"(?:[^/:@\s]+@)?(?:\[[0-9A-Fa-f:.]+\]|[^/:@\s]{2,}|[\x01-\x03]):")
_THIS_MACHINE = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){1,3}|0\.0\.0\.0|::1?|host\.docker\.internal")

is_url = re.compile(_SCHEME).match
is_this_machine = _THIS_MACHINE.fullmatch


def host_in(address: str) -> str | None:
    """Of a URL, `user@host:path` or a bare `host:port`. It is a gap where a variable holds it."""
    if address.startswith(("file:", "unix:", "sqlite:")):
        return None
    if address == "::1":
        return address
    found = _ADDRESS.match(address)
    assert found
    if found[1]:
        return found[1].lower()
    if has_gap(found[2]):
        return UNKNOWN
    return found[2].lower().rstrip(".") if _NAME.fullmatch(found[2]) else None


def is_remote(place: str) -> bool:
    """It is a URL or `host:path`, as scp, rsync and git tell them from a local path."""
    return bool(_REMOTE_PATH.match(place)) and not place.startswith("file:")
