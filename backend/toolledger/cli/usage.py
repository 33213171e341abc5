"""`toolledger usage`."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import click

from toolledger.cli import call_listing, options
from toolledger.cli.access import get_access
from toolledger.cli.conditions import project_named, project_option, since_option, until_option
from toolledger.cli.querying import Api
from toolledger.cli.wording import counted, plain
from toolledger.common.jsondoc import Json
from toolledger.common.principal import Role

_HEADINGS = {
    "requests": "REQUESTS",
    "inputTokens": "INPUT",
    "outputTokens": "OUTPUT",
    "cacheWriteTokens": "CACHE WRITE",
    "cacheReadTokens": "CACHE READ",
}
_COUNTS = (*_HEADINGS, "costMicrodollars", "pricedRequests", "unpricedRequests", "unmeteredRequests")
_QUERY = f"""query($by: UsageBy!, $since: DateTime, $until: DateTime, $timeZone: String!,
                   $project: String, $user: String, $model: String, $client: String) {{
    usage(by: $by, since: $since, until: $until, timeZone: $timeZone,
          project: $project, user: $user, model: $model, client: $client) {{ key {" ".join(_COUNTS)} }} }}"""


def _own_zone() -> str:
    """This machine's, by its IANA name."""
    name = os.environ.get("TZ", os.path.realpath("/etc/localtime")).lstrip(":").rpartition("zoneinfo/")[2]
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name).key
    return "UTC"


@click.command("usage")
@click.option(
    "--by",
    type=click.Choice(["day", "model", "user", "project", "client"], case_sensitive=False),
    default="day",
    show_default=True,
    help="A row for each of these.",
)
@project_option
@click.option("--user", help="Whose requests.")
@click.option("--model", help="The model's full name.")
@click.option("--client", help="Such as claude-code or codex.")
@since_option
@until_option
@click.option("--time-zone", default=_own_zone, show_default="this machine's", help="Where days are cut.")
@call_listing.output
@options.workspace
@options.data_dir
@options.url
@options.token
def command(
    by: str,
    time_zone: str,
    output: str,
    workspace: str,
    data_dir: Path,
    url: str | None,
    token: str | None,
    **conditions: str | None,
) -> None:
    """Sum model requests' tokens, and their cost at list prices. Each request counts once.

    \b
    toolledger usage --since 7d
    toolledger usage --by model --project . -o json
    """
    api = Api(get_access(data_dir, Role.REVIEWER, workspace, url=url, token=token))
    conditions["project"] = project_named(api, conditions["project"])
    rows = api.ask(_QUERY, by=by.upper(), timeZone=time_zone, **conditions)["usage"]
    if not rows:
        click.echo("No usage matches. `toolledger import` reads it from the clients' own records.", err=True)
    elif output == "json":
        for row in rows:
            call_listing.print_json(row)
    else:
        _print_table(f"DAY ({time_zone})" if by == "day" else by.upper(), rows)


def _print_table(heading: str, rows: Sequence[Json]) -> None:
    total: Json = {"key": "Total"} | {name: sum(row[name] or 0 for row in rows) for name in _COUNTS}
    lines = [[heading, *_HEADINGS.values(), "COST"], *map(_cells, (*rows, total))]
    name_width, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    for number, (name, *figures) in enumerate(lines):
        line = "  ".join([name.ljust(name_width), *map(str.rjust, figures, widths)])
        click.secho(line, bold=number in (0, len(lines) - 1))
    notes = ["Costs are at list prices."]
    if unpriced := total["unpricedRequests"]:
        notes.append(f"They leave out {counted(unpriced, 'request')} without a price.")
    if unmetered := total["unmeteredRequests"]:
        notes.append(f"Tokens leave out {counted(unmetered, 'request')} without counts.")
    click.echo(f"\n{' '.join(notes)}")


def _cells(row: Json) -> list[str]:
    has_counts = row["requests"] > row["unmeteredRequests"]
    counts = (f"{row[name]:,}" if has_counts or name == "requests" else "unknown" for name in _HEADINGS)
    return [plain(row["key"] or "(unknown)"), *counts, _cost(row)]


def _cost(row: Json) -> str:
    if not row["pricedRequests"]:
        return "unknown"
    dollars = row["costMicrodollars"] / 1e6
    return f"{'≥ ' if row['unpricedRequests'] else ''}${dollars:,.{4 if 0 < dollars < 0.01 else 2}f}"
