"""Who is acting. It always comes from the credential, never from a payload."""

import re
from dataclasses import dataclass
from enum import StrEnum

TOKEN_HEADER = "x-toolledger-token"
DEFAULT_WORKSPACE = "default"
WORKSPACE_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}"


class Role(StrEnum):
    CLIENT = "client"
    REVIEWER = "reviewer"
    ADMIN = "admin"


@dataclass(frozen=True, slots=True)
class Principal:
    workspace: str
    user: str
    role: Role


def console_path(workspace: str, page: str = "") -> str:
    """The address names the workspace, so that a tab or a link cannot end up in another."""
    return f"/admin/{page}" if workspace == DEFAULT_WORKSPACE else f"/admin/@{workspace}/{page}"


def split_console_path(path: str) -> tuple[str | None, str]:
    """The workspace, if the path names one, and the page."""
    page = path.removeprefix("/admin/")
    named = re.match(rf"(?:@|%40)({WORKSPACE_NAME})(?:/|(?=\?)|\Z)", page)
    return (named[1], page[named.end() :]) if named else (None, page)
