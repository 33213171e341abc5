"""`toolledger artifact read`."""

import hashlib
import sys
from base64 import b64decode
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import click
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from toolledger.cli import options
from toolledger.cli.access import Access, get_access
from toolledger.cli.downloading import download
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput, ToolledgerError
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import member, parsed
from toolledger.common.locations import running_server_url
from toolledger.common.principal import DEFAULT_WORKSPACE, Role
from toolledger.laptop.spool import Connection
from toolledger.laptop.spool.connection import claim_in
from toolledger.rules.artifacts.overflow import ARTIFACT_URI_PREFIX


@click.group()
def command() -> None:
    """Read a retained tool result."""


@command.command()
@click.argument("uri")
@click.option("--workspace", show_default="the token's, or default", help="The workspace.")
@click.option("--offset", type=int, default=0, show_default=True, help="The first byte to read.")
@click.option("--limit", type=int, default=0, show_default="65536, the most", help="Bytes in a page.")
@click.option("--all", "to_the_end", is_flag=True, help="Go on to the end, with progress on a terminal.")
@click.option(
    "-o",
    "--output",
    type=click.Choice(["bytes", "json"]),
    default="bytes",
    show_default=True,
    help="The exact bytes, or each page's envelope as a line of JSON.",
)
@options.url
@options.token
@options.data_dir
def read(
    uri: str,
    workspace: str | None,
    offset: int,
    limit: int,
    to_the_end: bool,
    output: str,
    url: str | None,
    token: str | None,
    data_dir: Path,
) -> None:
    """Write one page of a result to standard output, or all of it.

    URI is the toolledger://tool-artifacts/art_... of a pointer, or only its last part.
    """
    artifact_id = uri.strip().removeprefix(ARTIFACT_URI_PREFIX.removesuffix("art_"))
    if not artifact_id.startswith("art_"):
        raise BadInput(f"the URI must look like {ARTIFACT_URI_PREFIX}<sha256>")
    if not (url or token or running_server_url(data_dir)) and (saved := Connection.load()):
        url, token = saved.url, saved.token
    access = get_access(data_dir, Role.REVIEWER, workspace or DEFAULT_WORKSPACE, url=url, token=token)
    workspace = workspace or claim_in(access.token, "ws") or DEFAULT_WORKSPACE
    names = (quote(name, safe="") for name in (workspace, artifact_id))
    path = "/api/workspaces/{}/tool-artifacts/{}".format(*names)
    _write(_pages(access, path, offset, limit, to_the_end), output, to_the_end)


def _pages(access: Access, path: str, offset: int, limit: int, to_the_end: bool) -> Iterator[Json]:
    while True:
        page = parsed(b"".join(download(access, path, {"offset": offset, "limit": limit})))
        if member(page, "data_base64") is None:
            raise ToolledgerError(f"{access.url} does not answer like a toolledger server")
        yield page
        if page["eof"] or not to_the_end:
            return
        offset = page["next_offset"]


def _write(pages: Iterator[Json], output: str, to_the_end: bool) -> None:
    digest, written = hashlib.sha256(), 0
    columns = (BarColumn(), DownloadColumn(), TimeRemainingColumn())
    is_shown = to_the_end and not sys.stdout.isatty()
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False, disable=not is_shown) as progress:
        task = progress.add_task("")
        for page in pages:
            data = b64decode(page["data_base64"])
            sys.stdout.buffer.write(jsondoc.dumps(page) + b"\n" if output == "json" else data)
            digest.update(data)
            written += len(data)
            progress.update(task, completed=page["next_offset"], total=page["total_bytes"])
    if written == page["total_bytes"] and digest.hexdigest() != page["artifact"]["sha256"]:
        raise ToolledgerError("the bytes that were written do not match the artifact's digest")
