"""Which server a developer's commands report to, and as whom."""

import os
import sys
from pathlib import Path

import click

from toolledger.cli.access import can_issue, get_access, server_url
from toolledger.cli.wording import plain
from toolledger.common.errors import Unauthenticated, Unavailable
from toolledger.common.locations import running_server_url
from toolledger.common.principal import Role
from toolledger.laptop.connect.managed import managed_url
from toolledger.laptop.connect.server import Server, checked_url, describe
from toolledger.laptop.connect.sign_in import ask_for_codes, wait_for_token


def find_server(
    url: str | None, token: str | None, workspace: str, data_dir: Path, *, user: str | None = None, lasting: bool
) -> Server:
    """The server that is named; else the saved one; else the local one. A saved token that is still good is kept.

    A `lasting` token, fit to be saved, comes from the local store or else from a sign-in in the browser.
    """
    if token and user:
        raise click.UsageError("a token names its own user, so leave out --user")
    saved, named = Server.saved(), _named_options()
    if saved and not url and ("data_dir" not in named or saved.data_dir == data_dir):
        home = saved.data_dir
        data_dir, url = home or data_dir, (home and running_server_url(home)) or saved.connection.url
    if "data_dir" not in named:
        url = url or managed_url()
    url = checked_url(url or server_url(data_dir))
    is_saved = saved and saved.connection.url == url
    workspace = saved.offer.workspace if saved and "workspace" not in named else workspace
    user = user or (saved.offer.user if saved and is_saved else None)
    is_local = can_issue(url, data_dir)
    if saved and is_saved and not token and (saved.offer.workspace, saved.offer.user) == (workspace, user):
        try:
            server = describe(url, saved.connection.token)
            if not ((is_local or lasting) and saved.connection.expiry_warning()):
                return server
        except Unavailable:
            click.echo(f"Nothing answers at {url}; using what it said last time.\n", err=True)
            return saved
        except Unauthenticated as refusal:
            if not (is_local or lasting):
                raise
            click.echo(f"A new token is needed, as {plain(str(refusal))}.\n", err=True)
    if lasting and not token and not is_local:
        if "user" in named:
            raise click.UsageError("whoever signs in is the user, so leave out --user")
        return describe(url, _sign_in(url, workspace if is_saved or "workspace" in named else None))
    access = get_access(data_dir, Role.CLIENT, workspace, user=user, url=url, token=token, lasting=lasting)
    return describe(access.url, access.token)


def _sign_in(url: str, workspace: str | None) -> str:
    codes = ask_for_codes(url)
    page = codes.approval_page(url, workspace)
    click.echo(f"To sign in, open this in a browser on any machine:\n\n    {page}\n", err=True)
    click.echo(f"Waiting for you to approve the code {plain(codes.user_code)} there.\n", err=True)
    if _has_own_screen():
        click.launch(page)
    return wait_for_token(url, codes)


def _has_own_screen() -> bool:
    has_desktop = sys.platform == "darwin" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return has_desktop and sys.stderr.isatty() and "SSH_CONNECTION" not in os.environ


def _named_options() -> set[str]:
    context = click.get_current_context()
    return {name for name in context.params if context.get_parameter_source(name) != click.ParameterSource.DEFAULT}
