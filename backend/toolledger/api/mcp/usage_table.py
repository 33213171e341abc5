"""Tokens and cost as a typed table."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from toolledger.api.effects.projects import project_named
from toolledger.api.graph.context import Context
from toolledger.api.mcp.ledger_tables import MAX_ROWS, Columns, moment_in, table_of
from toolledger.api.mcp.reader import ToolOutput
from toolledger.api.usage.queries import UsageBy, usage_by
from toolledger.common.errors import Forbidden
from toolledger.common.principal import Role

_GROUPING = Meta(description="A row for each of these.", extra_json_schema={"type": "string"})


class SumUsage(Struct, kw_only=True):
    """Sum model requests' tokens and their cost at list prices, which leaves out the unpriced requests. Gives the
    latest days, or else the costliest rows. It needs a reviewer token."""

    by: Annotated[Literal["day", "model", "user", "project", "client"], _GROUPING] = "day"
    since: Annotated[str, Meta(description="From this moment on, in ISO 8601; UTC unless it says otherwise.")] = ""
    until: Annotated[str, Meta(description="Before this moment.")] = ""
    time_zone: Annotated[str, Meta(description="Where days are cut, such as Asia/Kolkata.")] = "UTC"
    project: Annotated[str, Meta(description="Only this project.")] = ""
    user: Annotated[str, Meta(description="Only this user.")] = ""
    model: Annotated[str, Meta(description="Only this model.")] = ""
    client: Annotated[str, Meta(description="Only this client, such as codex.")] = ""


_COLUMNS: Columns = {
    "requests": ("integer", lambda one: one.row.priced_requests + one.row.unpriced_requests),
    "input_tokens": ("integer", lambda one: one.row.input_tokens),
    "output_tokens": ("integer", lambda one: one.row.output_tokens),
    "cache_read_tokens": ("integer", lambda one: one.row.cache_read_tokens),
    "cache_write_tokens": ("integer", lambda one: one.row.cache_write_tokens),
    "cost_usd": ("number", lambda one: one.row.cost_microdollars / 1e6 if one.row.priced_requests else None),
    "unpriced_requests": ("integer", lambda one: one.row.unpriced_requests),
    "requests_without_counts": ("integer", lambda one: one.row.unmetered_requests),
}


async def usage(context: Context, arguments: SumUsage) -> ToolOutput:
    if context.viewer.role is Role.CLIENT:
        raise Forbidden("a client token does not read usage")
    by, during = (
        UsageBy[arguments.by.upper()],
        (moment_in("since", arguments.since), moment_in("until", arguments.until)),
    )
    arguments.project = await project_named(context, arguments.project)
    where: dict[UsageBy, str | None] = {
        one: getattr(arguments, one.name.lower()) or None for one in UsageBy if one is not UsageBy.DAY
    }
    rows = await usage_by(context, [by], *during, arguments.time_zone, where)
    shown = rows[-MAX_ROWS:] if by is UsageBy.DAY else rows[:MAX_ROWS]
    columns: Columns = {arguments.by: ("string", lambda one: one.key)}
    return table_of("Usage at list prices", columns | _COLUMNS, shown, rows_left_out=len(rows) - len(shown))
