"""`--where NAME=VALUE`, which sets any condition of a list's GraphQL filter."""

from collections.abc import Iterable

import click

from toolledger.common.jsondoc import Json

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
