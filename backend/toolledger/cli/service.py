"""`toolledger service`."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import click
import httpx2

from toolledger.cli import serve
from toolledger.common.errors import BadInput, Unavailable
from toolledger.common.locations import SOCKET_NAME, make_data_dir, running_server_url, socket_directory
from toolledger.config import load_config
from toolledger.laptop.connect.files import save
from toolledger.laptop.connect.server import ANSWER_SECONDS
from toolledger.server.service import Manager, own_manager
from toolledger.server.service.launch import Launch

START_SECONDS = 600
"""A first start fetches PostgreSQL."""


@click.group("service")
def command() -> None:
    """Keep the server running across logins, with systemd or launchd."""


@command.command(params=list(serve.command.params))
@click.option("--env", "variables", multiple=True, metavar="NAME", help="Give the server this variable of your shell.")
@click.option("--dry-run", is_flag=True, help="Print the service's file, and change nothing.")
def install(variables: tuple[str, ...], dry_run: bool, **options: Any) -> None:
    """Run `serve` with these options as a service. A second run replaces the first, and restarts the server."""
    manager, data_dir = own_manager(), options["data_dir"]
    load_config(options["config_file"], data_dir)
    definition = manager.definition(Launch(_environment(variables, options)))
    if dry_run:
        return click.echo(definition, nl=False)
    manager.check()
    is_ours = manager.is_running() and _data_dir_of(manager) == data_dir
    if running_server_url(data_dir) and not is_ours:
        raise BadInput(f"a server already runs on {data_dir}; stop it first")
    make_data_dir(data_dir)
    save([(manager.file(), definition)], definition)  # all of it counts as a secret
    notes = manager.start()
    click.echo(f"Wrote {manager.file()}. Waiting for the server.")
    click.echo(f"It runs at {_started(manager, data_dir)}. `toolledger open` signs you in.")
    for note in notes:
        click.echo(f"Note: {note}")
    return None


@command.command()
def uninstall() -> None:
    """Stop the service and remove it. The data stays."""
    manager = own_manager()
    if not manager.file().exists():
        return click.echo("No service is installed.")
    manager.stop()
    manager.file().unlink()
    return click.echo("The service is stopped and removed. Its data stays.")


@command.command()
def status() -> None:
    """Say whether the service's server runs. The status is 1 if it does not."""
    manager = own_manager()
    if (data_dir := _data_dir_of(manager)) is None:
        raise Unavailable("no service is installed; run `toolledger service install`")
    if not (manager.is_running() and (url := _healthy_url(data_dir))):
        raise Unavailable(f"the service is installed, and its server is not up; see `{manager.log_command(data_dir)}`")
    click.echo(f"The server runs at {url}, on {data_dir}. Its log: `{manager.log_command(data_dir)}`")


def _environment(variables: tuple[str, ...], options: dict[str, Any]) -> dict[str, str]:
    if unset := [name for name in variables if name not in os.environ]:
        raise BadInput(f"--env takes the name of a variable that is set, and {unset[0].partition('=')[0]} is not one")
    environment = {name: os.environ[name] for name in ("PATH", *variables) if name in os.environ}
    for option in serve.command.params:
        if (value := options[str(option.name)]) is not None:
            environment[str(option.envvar)] = str(value.absolute() if isinstance(value, Path) else value)
    if unfit := [name for name, value in environment.items() if not value.isprintable()]:
        raise BadInput(f"{unfit[0]} holds a character that a service's file cannot")
    return environment


def _data_dir_of(manager: Manager) -> Path | None:
    try:
        return manager.data_dir_in(manager.file().read_bytes())
    except FileNotFoundError:
        return None
    except (OSError, ValueError, KeyError, ExpatError) as error:
        raise BadInput(f"cannot read {manager.file()}: {error}; run `toolledger service uninstall`") from None


def _started(manager: Manager, data_dir: Path) -> str:
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        time.sleep(1)
        if not manager.is_running():
            break
        if url := _healthy_url(data_dir):
            return url
    raise Unavailable(f"the service is installed, and its server did not start; see `{manager.log_command(data_dir)}`")


def _healthy_url(data_dir: Path) -> str | None:
    """A server names its URL before it is ready, and may still fail then. The URL itself may be a proxy's."""
    with (
        suppress(OSError, httpx2.TransportError),
        socket_directory(data_dir) as folder,
        httpx2.Client(transport=httpx2.HTTPTransport(uds=str(folder / SOCKET_NAME)), trust_env=False) as http,
    ):
        if http.get("http://localhost/healthz", timeout=ANSWER_SECONDS).is_success:
            return running_server_url(data_dir)
    return None
