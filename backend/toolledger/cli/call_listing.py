"""What `calls` and `blame` share: reading pages of calls, and printing them."""

import shutil
import sys
from collections.abc import Iterator
from datetime import datetime

import click

from toolledger.cli.querying import Api
from toolledger.cli.wording import plain
from toolledger.common import jsondoc
from toolledger.common.jsondoc import Json

FIELDS = """id createdAt user client machine project branch cwd sessionId conversationId tool server inputSummary
    state ran failed attempted secretCount risks sentAfterSecretId effects { kind target path } effectsUnknown"""
_PAGE = 200

output = click.option(
    "-o",
    "--output",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
    help="For reading, or one JSON object a line.",
)
limit = click.option(
    "-n", "--limit", type=click.IntRange(min=0), default=50, show_default=True, help="How many of the newest to list."
)


def newest(api: Api, where: Json, count: int, fields: str = FIELDS) -> Iterator[Json]:
    query = f"""query($filter: ToolCallFilter, $first: Int, $after: String) {{
        page: toolCalls(filter: $filter, first: $first, after: $after) {{
            nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }} }} }}"""
    after = None
    for left in range(count, 0, -_PAGE):
        page = api.ask(query, filter=where, first=min(left, _PAGE), after=after)["page"]
        yield from page["nodes"]
        if not page["pageInfo"]["hasNextPage"]:
            return
        after = page["pageInfo"]["endCursor"]


def local_time(call: Json) -> str:
    return f"{datetime.fromisoformat(call['createdAt']).astimezone():%Y-%m-%d %H:%M:%S}"


def print_json(call: Json) -> None:
    click.echo(jsondoc.dumps(call).decode())


def print_line(*parts: str, style: str | None = None) -> None:
    """On a terminal it is cut to one line."""
    line = "  ".join(map(plain, parts)).rstrip()
    if sys.stdout.isatty() and len(line) > (width := shutil.get_terminal_size().columns):
        line = f"{line[: width - 1]}…"
    click.secho(line, fg=style)
