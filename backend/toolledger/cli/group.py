"""The root of the command line. A subcommand's module is imported only when it runs."""

import logging
from collections import UserDict
from importlib import import_module
from typing import Any

import click

from toolledger.cli import CLIENT_COMMANDS, COMMANDS, has_server
from toolledger.common.errors import ToolledgerError

_NEEDS_SERVER = (
    "this needs the whole of toolledger, and only its client side is installed here (it has no {missing}). "
    "Run it on the server's machine."
)


class _LazyCommands(UserDict[str, Any]):
    def __getitem__(self, name: str) -> click.Command:
        module, _ = self.data[name]
        command: click.Command = import_module(f"toolledger.cli.{module}").command
        _read_options_from_environment(command)
        return command


class _Root(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = COMMANDS if has_server() else CLIENT_COMMANDS
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items() if name in listed])

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ToolledgerError as error:
            raise click.ClickException(str(error)) from error
        except ModuleNotFoundError as error:
            if has_server():
                raise
            raise click.ClickException(_NEEDS_SERVER.format(missing=error.name)) from error


def _read_options_from_environment(command: click.Command) -> None:
    """`--data-dir` is also TOOLLEDGER_DATA_DIR, under whichever command."""
    for option in command.params:
        if isinstance(option, click.Option) and not option.envvar:
            option.envvar = "TOOLLEDGER_" + max(option.opts, key=len).lstrip("-").replace("-", "_").upper()
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _read_options_from_environment(subcommand)


@click.group(
    cls=_Root,
    commands=_LazyCommands(COMMANDS),
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="toolledger")
def toolledger() -> None:
    """A ledger of AI agents' tool calls.

    Every option is also an environment variable: --data-dir is TOOLLEDGER_DATA_DIR, and so on.
    """
    logging.basicConfig(format="%(message)s")
    logging.getLogger("toolledger.store").setLevel(logging.INFO)  # a download or a migration takes a while
