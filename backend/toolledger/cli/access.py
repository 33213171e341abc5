"""The URL and token with which a command calls a server."""

import asyncio
import socket
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from toolledger.cli.local import local_user, open_auth
from toolledger.common.errors import BadInput
from toolledger.common.locations import running_server_url
from toolledger.common.principal import Principal, Role

COMMAND_TOKEN_LIFETIME = timedelta(hours=12)


@dataclass(frozen=True, slots=True)
class Access:
    url: str
    token: str = field(repr=False)


def server_url(data_dir: Path) -> str:
    if url := running_server_url(data_dir):
        return url
    raise BadInput(f"no server is running on {data_dir}: start `toolledger serve`, or name another's --data-dir")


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

    A `lasting` token is an ordinary one, fit to be saved; any other is for this command alone.
    """
    url = (url or server_url(data_dir)).rstrip("/")
    if token:
        return Access(url, token.strip())
    if url.replace("//localhost:", "//127.0.0.1:") != running_server_url(data_dir):
        raise BadInput(f"{url} is not the server on {data_dir}, so it needs a --token")
    return Access(url, asyncio.run(_issue(data_dir, Principal(workspace, user or local_user(), role), lasting)))


async def _issue(data_dir: Path, principal: Principal, lasting: bool) -> str:
    from toolledger.auth import Kind
    from toolledger.auth.tokens import MAX_LABEL_CHARACTERS

    async with open_auth(data_dir) as auth:
        if lasting:
            label = f"connect on {socket.gethostname()}"[:MAX_LABEL_CHARACTERS]
            return (await auth.issue(principal, by=local_user(), label=label)).token
        return (await auth.issue(principal, by=local_user(), lifetime=COMMAND_TOKEN_LIFETIME, kind=Kind.COMMAND)).token
