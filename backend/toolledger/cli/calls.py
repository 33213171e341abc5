"""`toolledger calls`."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click
from cachetools import LRUCache

from toolledger.cli import call_listing, options
from toolledger.cli.access import get_access
from toolledger.cli.call_listing import FIELDS, local_time, newest, print_json, print_line
from toolledger.cli.conditions import filter_of, project_named, project_option, since_option, until_option, where_option
from toolledger.cli.querying import Api
from toolledger.common.jsondoc import Json
from toolledger.common.principal import Role
from toolledger.rules.effects import EffectKind, Risk

_TAIL = f"subscription($filter: ToolCallFilter) {{ calls: toolCallsChanged(filter: $filter) {{ {FIELDS} }} }}"
_REMEMBERED_CALLS = 10_000
_ALIGNED_COLUMNS = 5
_WIDEST_COLUMN = 24
_MAY_HAVE_RUN = {"YES": "ran", "UNKNOWN": "unknown"}


@click.command("calls")
@click.argument("search", metavar="[WORDS]...", nargs=-1)
@project_option
@click.option("--branch", help="The git branch.")
@click.option("--user", help="Whose calls.")
@click.option("--client", help="Such as claude-code or codex.")
@click.option("--tool", help="The tool's own name.")
@click.option("--server", help="The MCP server.")
@click.option("--session", "sessionId", help="The client's session id.")
@click.option("--risk", type=click.Choice([*map(str, Risk), "any"]), help="A risk that they have.")
@click.option("--effect", "kind", type=click.Choice([*map(str, EffectKind)]), help="A kind of effect that they have.")
@click.option("--target", help="That effect's target. * is any text, and ? one character.")
@click.option("--ran", type=click.Choice(["YES", "NO", "UNKNOWN"], case_sensitive=False), help="Whether they ran.")
@click.option("--failed", "failedOnly", is_flag=True, help="Only calls that failed.")
@click.option("--secrets", "withSecrets", is_flag=True, help="Only calls with a secret.")
@since_option
@until_option
@where_option
@call_listing.limit
@click.option("-f", "--follow", is_flag=True, help="Go on with calls as they arrive or change.")
@call_listing.output
@options.workspace
@options.data_dir
@options.url
@options.token
def command(
    search: tuple[str, ...],
    risk: str | None,
    kind: str | None,
    target: str | None,
    where: tuple[str, ...],
    limit: int,
    follow: bool,
    output: str,
    workspace: str,
    data_dir: Path,
    url: str | None,
    token: str | None,
    **conditions: Any,
) -> None:
    """List the newest tool calls, oldest first. WORDS must all occur in a call's input or result.

    \b
    toolledger calls --project . --since 2h
    toolledger calls --risk any --follow
    toolledger calls --effect host --target '*.example.com' -o json
    """
    conditions |= {"counted": "RISKY"} if risk == "any" else {"risk": risk}
    conditions["search"] = " ".join(search) or None
    if kind or target is not None:
        conditions["effect"] = {"kind": kind and kind.upper(), "target": target}
    given = {name: value for name, value in conditions.items() if value not in (None, False)} | filter_of(where)
    api = Api(get_access(data_dir, Role.REVIEWER, workspace, url=url, token=token))
    if isinstance(project := given.get("project"), str):
        given["project"] = project_named(api, project)
    with suppress(KeyboardInterrupt):
        (_follow if follow else _list)(api, given, limit, _Printer(output))


class _Printer:
    """Prints a call again only once there is something new to show."""

    def __init__(self, output: str) -> None:
        self._output = output
        self._widths = [0] * _ALIGNED_COLUMNS
        self._shown: LRUCache[str, Json] = LRUCache(_REMEMBERED_CALLS)

    def print(self, newest_first: list[Json]) -> None:
        for *aligned, _ in map(_columns, newest_first):
            self._widths = [min(max(len(a), b), _WIDEST_COLUMN) for a, b in zip(aligned, self._widths, strict=True)]
        for call in reversed(newest_first):
            shown = call if self._output == "json" else _columns(call)
            if self._shown.get(call["id"]) == shown:
                continue
            self._shown[call["id"]] = shown
            if self._output == "json":
                print_json(call)
            else:
                print_line(*map(str.ljust, shown, [*self._widths, 0]), style="red" if _risks(call) else None)


def _risks(call: Json) -> list[str]:
    return [*([Risk.SECRET_THEN_SEND] if call["sentAfterSecretId"] else []), *call["risks"]]


def _columns(call: Json) -> list[str]:
    # A refusal reaches the model as an error, so a call that never ran may count as failed too.
    status = "not run" if call["ran"] == "NO" else "failed" if call["failed"] else _MAY_HAVE_RUN[call["ran"]]
    alarms = [*_risks(call), *(["secret"] if call["secretCount"] else [])]
    return [
        local_time(call),
        call["user"],
        (call["project"] or "-").rpartition("/")[2],
        status,
        "/".join(filter(None, (call["server"], call["tool"]))),
        "".join(f"[{alarm}] " for alarm in alarms) + (call["inputSummary"] or ""),
    ]


def _list(api: Api, where: Json, limit: int, printer: _Printer) -> None:
    calls = list(newest(api, where, limit))
    printer.print(calls)
    if limit and not calls:
        click.echo("No calls match.", err=True)


def _follow(api: Api, where: Json, limit: int, printer: _Printer) -> None:
    """The first message says that the tail has begun, so a list that is read after it leaves no gap."""
    messages = api.subscribe(_TAIL, filter=where)
    next(messages)
    printer.print(list(newest(api, where, limit)))
    click.echo("Waiting for calls. Ctrl-C stops.", err=True)
    for message in messages:
        printer.print(message["calls"])
