"""`toolledger connect`."""

import json
import sys
from pathlib import Path

import click

from toolledger.cli import managed as managed_settings
from toolledger.cli import options
from toolledger.cli.disconnect import restore_sessions
from toolledger.cli.servers import find_server
from toolledger.common.errors import BadInput
from toolledger.laptop.connect import PLANNERS
from toolledger.laptop.connect.announcing import announce_connected
from toolledger.laptop.connect.changes import Record, clients_here, connecting, record_of
from toolledger.laptop.connect.claude_code import hosted_hooks
from toolledger.laptop.connect.server import Server, is_loopback
from toolledger.laptop.connect.setup import Setup
from toolledger.laptop.connect.summary import summary
from toolledger.rules.clients import CLIENTS

HOSTED = "cowork"


@click.command("connect")
@click.argument("client", type=click.Choice([*PLANNERS, HOSTED]), required=False)
@click.option("--gateway/--no-gateway", default=None, help="Send model requests through toolledger.")
@click.option("--tap/--no-tap", default=None, help="Send MCP calls through toolledger.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@managed_settings.option
@managed_settings.root_option
@options.url
@options.token
@options.user
@options.workspace
@options.data_dir
def command(
    client: str | None,
    gateway: bool | None,
    tap: bool | None,
    dry_run: bool,
    yes: bool,
    managed: bool,
    root: Path | None,
    url: str | None,
    token: str | None,
    user: str | None,
    workspace: str,
    data_dir: Path,
) -> None:
    """Point CLIENT at toolledger, or else each client that is installed.

    With --url and no --token, you sign in through a browser. Hooks are always set up. The gateway and the tap are off
    by default for a server on this machine, and on for any other. A second run keeps the first one's choices.
    For `cowork` the settings are printed.
    """
    ask = not yes and sys.stdin.isatty()
    if root := managed_settings.root_of(managed, root):
        if gateway or tap or token or user:
            raise click.UsageError("--managed writes hooks that all users share, so no token, user, gateway or tap")
        return managed_settings.connect(client, url, root, dry_run=dry_run, ask=ask)
    clients = [client] if client else _find_clients()
    server = find_server(url, token, workspace, data_dir, user=user, lasting=True)
    if client == HOSTED:
        return _print_hosted(server)
    former, connected, failed = Server.saved(), [], []
    for name in clients:
        if not client:
            click.secho(f"\n{CLIENTS[name].title}", bold=True, underline=True)
        try:
            if _connect(name, server, gateway, tap, dry_run=dry_run, ask=ask):
                connected.append(name)
        except BadInput as error:
            if client:
                raise
            click.echo(f"Error: {error}", err=True)
            failed.append(name)
    _conclude(server, former, connected)
    if failed:
        raise click.ClickException(f"could not connect {', '.join(failed)}")
    return None


def _find_clients() -> list[str]:
    if not (found := clients_here()):
        raise BadInput(f"no client was found on this machine; name one of {', '.join(PLANNERS)}")
    for name, trace in found.items():
        click.echo(f"Found {CLIENTS[name].title}: {trace}")
    return list(found)


def _connect(client: str, server: Server, gateway: bool | None, tap: bool | None, *, dry_run: bool, ask: bool) -> bool:
    """Whether it was done."""
    remote = not is_loopback(server.connection.url)
    before = record_of(client) or Record(gateway=remote, tap=remote)
    gateway, tap = before.gateway if gateway is None else gateway, before.tap if tap is None else tap
    setup, change = connecting(client, server, gateway=gateway, tap=tap)
    lines = list(summary(change))
    click.echo("\n".join(lines) or "The settings need no change.")
    gaps = [f"{gap}." for gaps in setup.gaps.values() for gap in gaps]
    for note in [*setup.notes, *gaps, *_warnings(setup, remote)]:
        click.echo(f"\nNote: {note}")
    if dry_run:
        return False
    if lines and ask:
        if not click.confirm("\nMake these changes?", default=True):
            return False
        # The client may have saved its own settings while the question stood.
        setup, change = connecting(client, server, gateway=gateway, tap=tap)
    change.save(server)
    server.register()
    announce_connected(client)
    restore_sessions(client)
    who = f"{server.offer.user} in the workspace {server.offer.workspace}"
    click.echo(f"\n{CLIENTS[client].title} reports to {setup.url} as {who} from its next start.")
    for step in setup.to_do.values():
        click.secho(f"To do: {step}", bold=True)
    return True


def _conclude(server: Server, former: Server | None, connected: list[str]) -> None:
    if not connected:
        return click.echo("\nNothing was changed.")
    now, then = server.connection, (former or server).connection
    others = [name for name in PLANNERS if name not in connected and record_of(name)]
    if others and (then.url, then.token) != (now.url, now.token):
        click.echo(f"\nNote: All clients' hooks share this new connection. Run connect again for {', '.join(others)}.")
    name = connected[0] if len(connected) == 1 else "CLIENT"
    return click.echo(f"\n`toolledger doctor` checks this, and `toolledger disconnect {name}` undoes it.")


def _warnings(setup: Setup, remote: bool) -> list[str]:
    title, warnings = CLIENTS[setup.client].title, []
    if setup.gateway and not setup.routed_providers and not setup.notes and "gateway" not in setup.to_do:
        warnings.append("No provider goes through the gateway: neither you nor the server has a key for one.")
    needs = [what for what, used in (("its model", setup.routed_providers), ("HTTP MCP servers", setup.tap)) if used]
    if needs:
        warnings.append(f"{title} will need the toolledger server to be running to reach {' and '.join(needs)}.")
    elif not remote:
        warnings.append("While the server is stopped, reports wait on disk and only its last rules apply.")
    if remote and setup.url.startswith("http:"):
        warnings.append("This URL is not HTTPS, so the token and every report cross the network in the clear.")
    return warnings


def _print_hosted(server: Server) -> None:
    click.echo(json.dumps(hosted_hooks(server.connection), indent=2))
    advice = "Add this to Cowork's managed settings, or as hooks/hooks.json to a plugin. It holds your token."
    if is_loopback(server.connection.url):
        advice += " Cowork runs in a virtual machine, so it needs an address of the server other than loopback."
    click.echo(f"\n{advice} These hooks have no spool: nothing is recorded while the server is away.", err=True)
