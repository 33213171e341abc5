"""Reads `.git` without starting git. An agent waits for this twice a tool call, so it imports next to nothing."""

import os
import re
import stat

from toolledger.common.remotes import remote_name

_READ_BYTES = 256 * 1024
_SECTION = re.compile(r'^[ \t]*\[[ \t]*(\w[\w.-]*)(?:[ \t]+"(.*)")?[ \t]*]', re.MULTILINE)
_URL = re.compile(r'^[ \t]*url[ \t]*=[ \t]*(?:"(.*?)"|([^\s;#]+))', re.MULTILINE | re.IGNORECASE)
_ON_BRANCH = "ref: refs/heads/"
_IN_REFTABLE = ".invalid"
"""What HEAD names in a repository that keeps its references in another format."""


def machine_name() -> str:
    return os.uname().nodename


def repository_at(folder: str) -> dict[str, str]:
    """The `root`, `remote` and `branch` of the repository that holds a folder, as far as it has them."""
    root = os.path.normpath(folder)
    if not os.path.isabs(root):
        return {}
    while not (head := _text_of(git := _git_folder(root), "HEAD")):
        if root == (root := os.path.dirname(root)):
            return {}
    branch = head.removeprefix(_ON_BRANCH) if head.startswith(_ON_BRANCH) else None
    shared = os.path.join(git, _text_of(git, "commondir"))  # a worktree's settings are its main repository's
    found = {"root": root, "remote": _remote_in(_text_of(shared, "config")), "branch": branch}
    return {name: value for name, value in found.items() if value and value != _IN_REFTABLE}


def _git_folder(root: str) -> str:
    """In a worktree or a submodule, `.git` is a file that names it."""
    return os.path.join(root, _text_of(root, ".git").removeprefix("gitdir:").strip() or ".git")


def _remote_in(config: str) -> str | None:
    """`origin`, or else the first that is on another machine."""
    _, *parts = _SECTION.split(config)
    remotes: dict[str, str] = {}
    for section, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if (
            section.lower() == "remote"
            and (url := _URL.search(body))
            and (found := remote_name(url[1] or url[2] or ""))
        ):
            remotes.setdefault(name, found)
    return remotes.get("origin") or next(iter(remotes.values()), None)


def _text_of(folder: str, name: str) -> str:
    """Empty unless it is a plain file: reading a pipe would hold up the agent."""
    path = os.path.join(folder, name)
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return ""
        with open(path, "rb") as file:
            return file.read(_READ_BYTES).decode(errors="replace").strip()
    except (OSError, ValueError):
        return ""
