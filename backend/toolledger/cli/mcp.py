"""`toolledger mcp wrap`."""

import asyncio
import sys
from pathlib import PurePath

import click

from toolledger.common.sightings import Vantage
from toolledger.sdk.courier import Courier
from toolledger.sdk.reporter import Reporter
from toolledger.sdk.stdio import wrap
from toolledger.wires.mcp.interceptor import Interceptor, SeenStamps
from toolledger.wires.mcp.local_calls import LocalCalls


@click.group()
def command() -> None:
    """Record the calls to a local MCP server."""


@command.command("wrap", context_settings={"allow_interspersed_args": False})
@click.option("--name", show_default="the command's name", help="The server's name in the client's settings.")
@click.option("--url", show_default="what `connect` saved", help="The toolledger server's URL.")
@click.option("--token", show_default="what `connect` saved", help="A client token for that server.")
@click.option(
    "--max-result-bytes",
    type=click.IntRange(min=1),
    show_default="the server's setting",
    help="Over this the model gets a pointer.",
)
@click.argument("server_command", metavar="-- COMMAND [ARGS]...", nargs=-1, required=True)
def wrap_command(
    name: str | None, url: str | None, token: str | None, max_result_bytes: int | None, server_command: tuple[str, ...]
) -> None:
    """Run a stdio MCP server, and record each of its tool calls.

    Put this before the server's command in a client's settings. While toolledger is away the tools still answer, and
    the reports wait on disk, sealed.
    """
    reporter = Reporter(Courier(url, token), Vantage.PROXY, max_result_bytes)
    interceptor = Interceptor(
        server=name or PurePath(server_command[0]).stem,
        recorder=reporter,
        open_calls=LocalCalls(reporter),
        one_client=True,
        seen_stamps=SeenStamps(),
    )
    sys.exit(asyncio.run(wrap(server_command, interceptor)))
