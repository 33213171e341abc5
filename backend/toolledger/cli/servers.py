"""Which server a developer's commands report to, and as whom."""

from pathlib import Path

import click

from toolledger.cli.access import get_access, server_url
from toolledger.common.errors import Unauthenticated, Unavailable
from toolledger.common.locations import running_server_url
from toolledger.common.principal import Role
from toolledger.laptop.connect.server import Server, describe


def find_server(
    url: str | None, token: str | None, workspace: str, data_dir: Path, *, user: str | None = None, lasting: bool
) -> Server:
    """The server that is named; else the saved one; else the local one. A saved token that is still good is kept."""
    if token and user:
        raise click.UsageError("a token names its own user, so leave out --user")
    saved, named = Server.saved(), _named_options()
    if saved and not url and ("data_dir" not in named or saved.data_dir == data_dir):
        home = saved.data_dir
        data_dir, url = home or data_dir, (home and running_server_url(home)) or saved.connection.url
    url = (url or server_url(data_dir)).rstrip("/")
    workspace = saved.offer.workspace if saved and "workspace" not in named else workspace
    user = user or (saved.offer.user if saved and saved.connection.url == url else None)
    if (
        saved
        and not token
        and (saved.connection.url, saved.offer.workspace, saved.offer.user) == (url, workspace, user)
    ):
        renewable = url == running_server_url(data_dir)
        try:
            if not (renewable and saved.connection.expiry_warning()):
                return describe(url, saved.connection.token)
        except Unavailable:
            click.echo(f"Nothing answers at {url}; using what it said last time.\n", err=True)
            return saved
        except Unauthenticated:
            if not renewable:
                raise
    access = get_access(data_dir, Role.CLIENT, workspace, user=user, url=url, token=token, lasting=lasting)
    return describe(access.url, access.token)


def _named_options() -> set[str]:
    context = click.get_current_context()
    return {name for name in context.params if context.get_parameter_source(name) != click.ParameterSource.DEFAULT}
