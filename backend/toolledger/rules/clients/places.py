"""Where a hook's payload, or a request to a model, says that it comes from."""

import posixpath
import re
from collections.abc import Iterable

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, parsed, string_at
from toolledger.common.places import NOWHERE, Place
from toolledger.common.remotes import remote_name

MAX_PLACE_CHARACTERS = 1_000
PLACE_MEMBER = "toolledger_place"
"""The hook command and the import add this to a payload, with what they can see on the client's machine."""

_FOLDER_MEMBERS = (("cwd",), ("ctx", "cwd"), ("event", "properties", "info", "directory"))
"""Most clients', Pi's and OpenCode's."""
_ADDRESS = re.compile(r"[:@?#]")
_SEARCHED_BYTES = 256 * 1024
# How the five clients tell their model, as it is spelled in JSON.
_TOLD_FOLDER = re.compile(
    rb'(?:orking directory: |<cwd>(?:\\n)?|Workspace Directories:\*\*\\n *- )(/(?:[^\\"<]|\\[u/]){0,4000})(?:\\n|["<])'
)


def place_in(payload: Json) -> Place | None:
    """A part that is malformed or too long is unknown. It is no reason to refuse the report."""
    roots, added = member(payload, "workspace_roots"), member(payload, PLACE_MEMBER)
    named = next(filter(None, (_part(payload, *path) for path in _FOLDER_MEMBERS)), None)
    cwd = named or (_part(roots[0]) if isinstance(roots, list) and roots else None)
    remote = _part(added, "remote")
    place = Place(
        cwd=_folder(cwd),
        branch=_part(added, "branch"),
        machine=_part(added, "machine"),
        root=_folder(_part(added, "root")),
        remote=remote_name(remote) if remote and _ADDRESS.search(remote) else remote,
    )
    return None if place == NOWHERE else place


def place_told(parts: Iterable[bytes | memoryview]) -> Place | None:
    """The working directory in the first of a request's opening parts that names one. Each is JSON."""
    for part in parts:
        if found := _TOLD_FOLDER.search(part, 0, _SEARCHED_BYTES):
            return place_in({"cwd": parsed(f'"{found[1].decode(errors="replace").rstrip()}"')})
    return None


def _part(value: Json, *path: str) -> str | None:
    text = string_at(value, *path)
    return text if text and len(text) <= MAX_PLACE_CHARACTERS else None


def _folder(path: str | None) -> str | None:
    return path and posixpath.normpath(path)
