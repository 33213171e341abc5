"""`toolledger evidence`."""

import asyncio
from pathlib import Path

import click

from toolledger.api.graph.scalars import id_or_none
from toolledger.api.integrity.evidence import write_evidence
from toolledger.api.schema import build_schema
from toolledger.cli import local, options, upkeep
from toolledger.cli.conditions import filter_of
from toolledger.cli.export import destination
from toolledger.common.principal import Principal, Role


def _require_id(_context: click.Context, _option: click.Parameter, given: str | None) -> str | None:
    if given is not None and not id_or_none(given):
        raise click.BadParameter("it ends the address of the conversation's page; a session's own id will not do")
    return given


@click.command("evidence")
@click.option(
    "--conversation", metavar="ID", callback=_require_id, help="A conversation's id, as in its page's address."
)
@click.option("--where", multiple=True, metavar="NAME=VALUE", help="Or the calls that meet each such condition.")
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), required=True, help="An HTML file.")
@options.workspace
@options.data_dir
@options.config
@options.database_url
def command(
    conversation: str | None,
    where: tuple[str, ...],
    output: Path,
    workspace: str,
    data_dir: Path,
    config_file: Path | None,
    database_url: str | None,
) -> None:
    """Write a conversation, or some calls, as one page with their bodies and proofs.

    Whoever has the public key can check it offline, and learns nothing of other calls. `--where` is as for `export`.

    \b
    toolledger evidence --conversation ID -o evidence.html
    toolledger evidence --where user=dev-1 --where tool=Bash -o evidence.html
    """
    if bool(conversation) == bool(where):
        raise click.UsageError("name a --conversation, or give --where")
    conditions, reviewer = filter_of(where), Principal(workspace, local.local_user(), Role.REVIEWER)

    async def run() -> tuple[bytes, str]:
        async with upkeep.open_for_upkeep(data_dir, config_file, database_url, changes=False) as services:
            evidence = await write_evidence(build_schema(), services, reviewer, conversation, conditions)
            return evidence, str(services.database.notary.key.public)

    with destination(output) as file:  # first, so that the audit trail tells of no file that could not be written
        evidence, key = asyncio.run(run())
        file.write(evidence)
    click.echo(f"Wrote {output} ({len(evidence):,} bytes). To check it:", err=output.is_char_device())
    click.echo(f"toolledger verify --evidence {output} --key {key}", err=output.is_char_device())
