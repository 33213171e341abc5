"""Options that narrow what a command reads. `--where NAME=VALUE` sets any condition of a list's GraphQL filter."""

import os
import re
from collections.abc import Iterable
from datetime import datetime, timedelta

import click

from toolledger.cli.querying import Api
from toolledger.common import clock
from toolledger.common.jsondoc import Json
from toolledger.common.places import project_meant
from toolledger.laptop.repository import repository_at

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    try:
        ago = re.fullmatch(r"(\d+)([mhdw])", text)
        moment = clock.now() - timedelta(**{_UNITS[ago[2]]: int(ago[1])}) if ago else datetime.fromisoformat(text)
        return moment.astimezone().isoformat()
    except (ValueError, OverflowError):
        raise click.BadParameter("give an age such as 30m, 2h, 7d or 4w, or a date or time in ISO 8601") from None


def own_project(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    if name != ".":
        return name
    here = repository_at(os.getcwd())
    return here.get("remote") or here.get("root") or os.getcwd()


def project_named(api: Api, name: str | None) -> str | None:
    if name is None:
        return None
    found = api.ask("query($name: String) { projects(search: $name, first: 500) { name } }", name=name)
    return project_meant(name, [project["name"] for project in found["projects"]])


project_option = click.option(
    "--project", callback=own_project, help="As host/owner/name or a folder, or its last part; . is where you are."
)
since_option = click.option("--since", callback=_moment, help="An age such as 2h or 7d, or a date or time.")
until_option = click.option("--until", callback=_moment, help="Likewise.")
where_option = click.option(
    "--where", multiple=True, metavar="NAME=VALUE", help="A condition of the list's GraphQL filter."
)


def filter_of(conditions: Iterable[str]) -> dict[str, Json]:
    """A name such as `effect.kind` is a condition inside another."""
    found: dict[str, Json] = {}
    for text in conditions:
        path, equals, value = text.partition("=")
        outer, _, name = path.rpartition(".")
        within = found.setdefault(outer, {}) if outer else found
        if not (equals and isinstance(within, dict)):
            raise click.BadParameter(f"{text!r} is not NAME=VALUE", param_hint="--where")
        within[name] = {"true": True, "false": False}.get(value, value)
    return found
