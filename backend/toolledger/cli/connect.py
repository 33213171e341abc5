"""`toolledger connect`."""

import json
import sys
from pathlib import Path

import click

from toolledger.cli import options
from toolledger.cli.disconnect import restore_sessions
from toolledger.cli.servers import find_server
from toolledger.laptop.connect import PLANNERS
from toolledger.laptop.connect.changes import Record, connecting, record_of
from toolledger.laptop.connect.claude_code import hosted_hooks
from toolledger.laptop.connect.server import Server, is_loopback
from toolledger.laptop.connect.setup import Setup
from toolledger.laptop.connect.summary import summary
from toolledger.rules.clients import CLIENTS

HOSTED = "cowork"


@click.command("connect")
@click.argument("client", type=click.Choice([*PLANNERS, HOSTED]))
@click.option("--gateway/--no-gateway", default=None, help="Send model requests through toolledger.")
@click.option("--tap/--no-tap", default=None, help="Send MCP calls through toolledger.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask first.")
@options.url
@options.token
@options.user
@options.workspace
@options.data_dir
def command(
    client: str,
    gateway: bool | None,
    tap: bool | None,
    dry_run: bool,
    yes: bool,
    url: str | None,
    token: str | None,
    user: str | None,
    workspace: str,
    data_dir: Path,
) -> None:
    """Point a client at toolledger: hooks always, and the gateway and the tap if asked.

    Both are off by default for a server on this machine, and on for any other. A second run keeps the first one's
    choices, and renews a token that is about to expire. For `cowork` the settings are printed.
    """
    server = find_server(url, token, workspace, data_dir, user=user, lasting=True)
    if client == HOSTED:
        return _print_hosted(server)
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
        return click.echo("\nNothing was changed.")
    if lines and not yes and sys.stdin.isatty():
        click.confirm("\nMake these changes?", default=True, abort=True)
        # The client may have saved its own settings while the question stood.
        setup, change = connecting(client, server, gateway=gateway, tap=tap)
    change.save(server)
    server.register()
    restore_sessions(client)
    who = f"{server.offer.user} in the workspace {server.offer.workspace}"
    click.echo(f"\n{CLIENTS[client].title} reports to {setup.url} as {who} from its next start.")
    for step in setup.to_do.values():
        click.secho(f"To do: {step}", bold=True)
    return click.echo(f"`toolledger doctor` checks this, and `toolledger disconnect {client}` undoes it.")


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
    saved, connection = Server.saved(), setup.server.connection
    others = [name for name in PLANNERS if name != setup.client and record_of(name)]
    if others and saved and (saved.connection.url, saved.connection.token) != (connection.url, connection.token):
        warnings.append(f"All clients' hooks share this new connection. Run connect again for {', '.join(others)}.")
    return warnings


def _print_hosted(server: Server) -> None:
    click.echo(json.dumps(hosted_hooks(server.connection), indent=2))
    advice = "Add this to Cowork's managed settings, or as hooks/hooks.json to a plugin. It holds your token."
    if is_loopback(server.connection.url):
        advice += " Cowork runs in a virtual machine, so it needs an address of the server other than loopback."
    click.echo(f"\n{advice} These hooks have no spool: nothing is recorded while the server is away.", err=True)
