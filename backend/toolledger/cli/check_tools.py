"""`toolledger check-tools`."""

import asyncio
from dataclasses import asdict

import click

from toolledger.cli.wording import counted, plain
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.wires.gemini_rules import Field, Provider, Verdicts, check_tools, tools_in

MAX_FILE_BYTES = 64 * 1024 * 1024
_RUNS_COMMAND = "check-tools.runs-command"


class _Command(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[_RUNS_COMMAND] = "--" in args  # click consumes it, and it alone tells a program from a file.
        return super().parse_args(ctx, args)


class _CannotCheck(click.ClickException):
    exit_code = 2


@click.command("check-tools", cls=_Command)
@click.argument("source", nargs=-1, required=True, metavar="FILE | URL | -- COMMAND...")
@click.option("--provider", type=click.Choice(["gemini", "vertex"]), default="gemini", show_default=True)
@click.option(
    "--field",
    type=click.Choice(["parameters", "parametersJsonSchema"]),
    default="parameters",
    show_default=True,
    help="The field of a declaration that the schemas are sent in.",
)
@click.option("--bearer", help="A bearer token for the MCP server at URL.")
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=30,
    show_default=True,
    help="Seconds for a server to list its tools.",
)
@click.option("-o", "--output", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.pass_context
def command(
    ctx: click.Context,
    source: tuple[str, ...],
    provider: Provider,
    field: Field,
    bearer: str | None,
    timeout: float,
    output: str,
) -> None:
    """Check tool schemas against the rules by which Gemini and Vertex AI refuse a request.

    FILE is JSON (- for standard input): a list of tools, an MCP tools/list result, or an Anthropic, OpenAI or Gemini
    request. URL and COMMAND are MCP servers. Exits with 1 on a hit, and with 2 if the tools cannot be read.
    """
    runs_command = ctx.meta[_RUNS_COMMAND]
    if len(source) > 1 and not runs_command:
        raise click.UsageError("give one file or URL, or put -- before a command")
    try:
        if runs_command or source[0].startswith(("http://", "https://")):
            from toolledger.cli.mcp_listing import list_tools  # The MCP client takes most of a second to import.

            tools = asyncio.run(list_tools(source if runs_command else source[0], bearer, timeout))
        else:
            tools = _read_file(source[0])
        verdicts = check_tools(tools, provider, field=field)
    except BadInput as error:
        raise _CannotCheck(plain(str(error))) from error
    if output == "json":
        click.echo(jsondoc.dumps({"provider": provider, "tools": len(tools), **asdict(verdicts)}))
    else:
        _print(verdicts, len(tools), provider)
    ctx.exit(1 if verdicts.hits else 0)


def _read_file(path: str) -> list[Json]:
    try:
        with click.open_file(path, "rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise BadInput(f"larger than {MAX_FILE_BYTES} bytes")
        return tools_in(jsondoc.loads(data))
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def _print(verdicts: Verdicts, tool_count: int, provider: Provider) -> None:
    lines: dict[str, list[str]] = {}
    for label, colour, hits in (("hit", "red", verdicts.hits), ("warning", "yellow", verdicts.warnings)):
        for hit in hits:
            place = plain(f"{hit.rule} at {hit.pointer or 'the root'}: {hit.message}")
            lines.setdefault(hit.tool, []).append(f"  {click.style(label.ljust(7), fg=colour)}  {place}")
    for tool, found in lines.items():
        click.echo("\n".join([click.style(plain(tool) or '""', bold=True), *found, ""]))
    counts = (("tool", tool_count), ("hit", len(verdicts.hits)), ("warning", len(verdicts.warnings)))
    click.echo(", ".join(counted(count, noun) for noun, count in counts) + f" on {provider}")
