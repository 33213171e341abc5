"""Where a path lies, seen from the working directory and the project."""

import posixpath
import re
from functools import lru_cache

from toolledger.rules.effects.gaps import EVERYTHING, GLOB, UNKNOWN, has_gap

_HOME = re.compile(r"(?:/var)?/home/[^/]+|(?:[A-Z]:|/mnt/[a-z])?/Users/[^/]+|/root(?![^/])")
_ABSOLUTE = re.compile(r"[/~]|[A-Za-z]:[/\\]")
_TEMPORARY = re.compile(
    r"(?:(?:/private)?(?:/tmp|/var/tmp|/var/folders)|/dev/shm|/run/user/\d+|~/AppData/Local/Temp|[A-Z]:/(?:Windows/)?Temp"
    # Clients tell their models to keep plans and notes in these.
    r"|~/\.claude/(?:plans|todos|projects/[^/]+/memory)|~/\.gemini/tmp|~/\.cursor/plans|~/\.copilot/session-state"
    r")(?:/|\Z)"
)
_NEAR_THE_TOP = re.compile(r"~[^/]*(?:/[^/]+)?|(?:[A-Z]:)?(?:/[^/]*){1,2}")
_ALL_OF_A_FOLDER = re.compile(rf"(?:(?:\A|/)\.?(?:{re.escape(EVERYTHING)})+)+\Z")

is_absolute = _ABSOLUTE.match


def resolve(path: str, cwd: str | None) -> str:
    """The normalised path. It stays relative if there is no working directory."""
    if path[1:2] == ":" and is_absolute(path):
        path = path[0].upper() + path[1:].replace("\\", "/")
    elif has_gap(path[:1]) and path[0] != GLOB:
        return path  # it may well be absolute
    elif cwd and not is_absolute(path):
        path = f"{cwd}/{path}" if cwd[1:2] != ":" else f"{cwd}/{path}".replace("\\", "/")
    if ".." in path and path.startswith(("~", UNKNOWN)):
        top, _, rest = path.partition("/")
        rest = posixpath.normpath(rest)
        return top if rest == "." else f"{top}/{rest}"
    path = posixpath.normpath(path)
    return path[1:] if path.startswith("//") else path


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


class Project:
    """The folder that an agent is meant to work in. Its root is None where nobody said."""

    def __init__(self, root: str | None) -> None:
        self.root = resolve(root, None) if root and is_absolute(root) else None
        home = _HOME.match(self.root or "")
        self._home = home[0] if home else None
        self._root = self.root and self.from_home(self.root)

    def from_home(self, path: str) -> str:
        """One spelling for `~/x` and `/home/dev/x`."""
        if self._home:
            return "~" + path[len(self._home) :] if _is_within(path, self._home) else path
        return "~" + path[home.end() :] if (home := _HOME.match(path)) else path

    def is_outside(self, path: str) -> bool:
        """It is known to lie outside the project and the temporary folders."""
        if not self._root or not is_absolute(path):
            return False
        path = self.from_home(path)
        if _is_within(path, self._root) or _TEMPORARY.match(path):
            return False
        gap = has_gap(path)
        return not (gap and gap[0] != GLOB and self._root.startswith(path[: gap.start()]))

    def is_vital(self, tree: str) -> bool:
        """Deleting this tree takes the project, its history, or what is none of the agent's business."""
        tree = _ALL_OF_A_FOLDER.sub("", tree) or ("/" if tree.startswith("/") else ".")
        if self.is_outside(tree):
            return True
        tree = self.from_home(tree)
        if self._root and self._root not in ("~", "/"):
            return _is_within(self._root, tree) or tree == f"{self._root}/.git"
        if not is_absolute(tree):
            return tree in (".", "..", ".git")
        is_high = _NEAR_THE_TOP.fullmatch(tree) and not has_gap(tree)
        return bool(is_high or tree.endswith("/.git")) and not _TEMPORARY.match(tree)


project_at = lru_cache(maxsize=256)(Project)
