"""Options that several commands share. Each is a decorator."""

from pathlib import Path

import click

from toolledger.common.locations import default_data_dir
from toolledger.common.principal import DEFAULT_WORKSPACE

data_dir = click.option(
    "--data-dir",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=default_data_dir,
    show_default="the user's data directory",
    help="Where the server keeps its data.",
)
config = click.option(
    "--config",
    "config_file",
    type=click.Path(dir_okay=False, path_type=Path),
    show_default="toolledger.toml in the data directory",
    help="The config file.",
)
user = click.option("--user", show_default="your login name", help="Whose calls these are, on the local server.")
database_url = click.option("--database-url", help="Use this PostgreSQL instead of the embedded one.")
workspace = click.option("--workspace", default=DEFAULT_WORKSPACE, show_default=True, help="The workspace.")
url = click.option("--url", show_default="the server on the data directory", help="The server's URL.")
token = click.option("--token", show_default="one made for the local server", help="A token for that server.")
