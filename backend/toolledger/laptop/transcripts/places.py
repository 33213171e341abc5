"""Adds to a transcript's entries what this machine knows of their folders."""

import os
from functools import lru_cache

from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import string_at
from toolledger.common.remotes import remote_name
from toolledger.laptop.repository import machine_name, repository_at
from toolledger.rules.clients.places import PLACE_MEMBER


def recorded_place(cwd: object, branch: object, url: object = None) -> dict[str, object]:
    """Members of a hook's payload, from what a transcript holds. Credentials in the address go no further."""
    known = {"branch": None if branch == "HEAD" else branch, "remote": isinstance(url, str) and remote_name(url)}
    return {"cwd": cwd, PLACE_MEMBER: {name: value for name, value in known.items() if value}}


def locate(payload: dict[str, Json], *, is_own: bool) -> None:
    """`is_own` says that a client on this machine wrote the file. What the transcript recorded at the time wins."""
    if cwd := string_at(payload, "cwd"):
        machine = {"machine": machine_name()} if is_own else {}
        payload[PLACE_MEMBER] = machine | _as_it_is_now(cwd) | payload.get(PLACE_MEMBER, {})


@lru_cache(maxsize=1024)
def _as_it_is_now(cwd: str) -> dict[str, str]:
    """Today's branch says nothing of the past. A folder that is gone may have been a worktree, with its own root."""
    kept = ("root", "remote") if os.path.isdir(cwd) else ("remote",)
    return {name: value for name, value in repository_at(cwd).items() if name in kept}
