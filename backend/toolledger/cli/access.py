"""The URL and token with which a command calls a server."""

import asyncio
import socket
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from toolledger.cli import has_server
from toolledger.common.errors import BadInput
from toolledger.common.locations import running_server_url
from toolledger.common.principal import Principal, Role
from toolledger.laptop.connect.server import checked_token, checked_url
from toolledger.laptop.spool.connection import Connection

COMMAND_TOKEN_LIFETIME = timedelta(hours=12)


@dataclass(frozen=True, slots=True)
class Access:
    url: str
    token: str = field(repr=False)

    @property
    def headers(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self.token}"}


def server_url(data_dir: Path) -> str:
    if url := running_server_url(data_dir):
        return url
    if not has_server():
        if saved := Connection.load():
            return saved.url
        raise BadInput("name the server with --url")
    raise BadInput(f"no server is running on {data_dir}: start `toolledger serve`, or name another's --data-dir")


def can_issue(url: str, data_dir: Path) -> bool:
    """Access to a server's data directory stands in for a token."""
    return has_server() and url.replace("//localhost:", "//127.0.0.1:") == running_server_url(data_dir)


def get_access(
    data_dir: Path,
    role: Role,
    workspace: str,
    *,
    user: str | None = None,
    url: str | None = None,
    token: str | None = None,
    lasting: bool = False,
) -> Access:
    """The given URL and token, with what is missing taken from the local server. Call it outside an event loop.

    A `lasting` token renews itself, and is fit to be saved; any other is for this command alone.
    """
    url = checked_url(url or server_url(data_dir))
    if token:
        return Access(url, checked_token(token))
    if not can_issue(url, data_dir):
        cause = f" is not the server on {data_dir}, so it" if has_server() else ""
        raise BadInput(f"{url}{cause} needs a --token with the role {role}")
    return Access(url, asyncio.run(_issue(data_dir, workspace, user, role, lasting)))


async def _issue(data_dir: Path, workspace: str, user: str | None, role: Role, lasting: bool) -> str:
    from toolledger.auth import Kind
    from toolledger.auth.tokens import MAX_LABEL_CHARACTERS
    from toolledger.cli.local import local_user, open_auth

    principal = Principal(workspace, user or local_user(), role)
    async with open_auth(data_dir) as auth:
        if lasting:
            label = f"connect on {socket.gethostname()}"[:MAX_LABEL_CHARACTERS]
            return (await auth.issue(principal, by=local_user(), label=label, renews=True)).token
        return (await auth.issue(principal, by=local_user(), lifetime=COMMAND_TOKEN_LIFETIME, kind=Kind.COMMAND)).token
