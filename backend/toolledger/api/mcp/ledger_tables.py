"""Calls and artifacts as typed tables, as far as the token may read them."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct
from sqlmodel import col

from toolledger.api.analysis.counts import CallCount
from toolledger.api.calls.effects import EffectFilter, EffectKind
from toolledger.api.calls.filters import ArtifactFilter, Condition, ToolCallFilter
from toolledger.api.calls.listing import matching_calls
from toolledger.api.calls.loaders import sent_after
from toolledger.api.calls.runs import RAN_BY_EVIDENCE, Ran
from toolledger.api.effects.projects import project_named
from toolledger.api.graph.context import Context
from toolledger.api.graph.scalars import parse_id
from toolledger.api.mcp.reader import ToolOutput
from toolledger.common import jsondoc
from toolledger.common.errors import BadInput, Forbidden
from toolledger.common.ids import time_of
from toolledger.common.jsondoc import Json
from toolledger.common.principal import Principal, Role
from toolledger.config.mcp import OWN_SERVER
from toolledger.rules.artifacts.overflow import ARTIFACT_URI_PREFIX
from toolledger.rules.artifacts.results import TYPE_KEY
from toolledger.rules.effects import Risk
from toolledger.store.tables.calls import CallRow, kept_digest

DEFAULT_ROWS = 20
MAX_ROWS = 100

Columns = dict[str, tuple[str, Callable[[Any], Json]]]
_WHETHER_IT_RAN = Meta(description="Whether the call ran.", extra_json_schema={"type": "string"})
_EFFECT = Meta(description="Only calls with this kind of effect.", extra_json_schema={"type": "string"})


class _Listing(Struct, kw_only=True):
    tool: Annotated[str, Meta(description="Only this tool, by its own name, without a client's prefix.")] = ""
    server: Annotated[str, Meta(description="Only this MCP server's tools.")] = ""
    user: Annotated[str, Meta(description="Only this user's calls.")] = ""
    session_id: Annotated[str, Meta(description="Only this session's calls.")] = ""
    project: Annotated[str, Meta(description="Only this project: host/owner/name or a folder, or its last part.")] = ""
    branch: Annotated[str, Meta(description="Only calls on this git branch.")] = ""
    risk: Annotated[str, Meta(description=f"Only calls with this risk: any, or one of {', '.join(Risk)}.")] = ""
    effect: Annotated[Literal["any", "read", "write", "delete", "program", "host", "package"], _EFFECT] = "any"
    target: Annotated[str, Meta(description="That effect's absolute path, host or name; * is any text.")] = ""
    file: Annotated[str, Meta(description="Only calls that changed this path, from the root of `project`.")] = ""
    failed_only: Annotated[bool, Meta(description="Only calls that failed.")] = False
    ran: Annotated[Literal["any", "yes", "no", "unknown"], _WHETHER_IT_RAN] = "any"
    unjudged_only: Annotated[bool, Meta(description="Only calls that ran before any policy was asked.")] = False
    since: Annotated[str, Meta(description="From this moment on, in ISO 8601; UTC unless it says otherwise.")] = ""
    until: Annotated[str, Meta(description="Before this moment.")] = ""
    limit: Annotated[int, Meta(ge=1, le=MAX_ROWS, description="Rows to return.")] = DEFAULT_ROWS
    cursor: Annotated[str, Meta(description="The next_cursor of the page before.")] = ""


class ListCalls(_Listing):
    """List recorded tool calls, newest first. A client token sees only its own oversized results; a reviewer token sees
    every call in its workspace."""


class ListArtifacts(_Listing):
    """List stored tool results, newest first, each with the uri that tool_artifact_read takes. A client token sees only
    its own oversized results; a reviewer token sees every result in its workspace."""


class Search(_Listing):
    """Find recorded tool calls by words in the start of their input or result, newest first. A client token sees only
    its own oversized results; a reviewer token sees every call in its workspace."""

    query: Annotated[str, Meta(min_length=1, description="Words, paths or identifiers that must all occur.")]


def _uri(row: CallRow) -> str | None:
    return ARTIFACT_URI_PREFIX + digest.hex() if (digest := kept_digest(row)) else None


_WHICH: Columns = {
    "time": ("date", lambda row: time_of(row.id).isoformat(timespec="seconds")),
    "user": ("string", lambda row: row.user_name),
    "server": ("string", lambda row: row.server),
    "tool": ("string", lambda row: row.tool),
}
_CALL_COLUMNS: Columns = _WHICH | {
    "input": ("string", lambda row: row.input_summary),
    "state": ("string", lambda row: row.state),
    "ran": ("string", lambda row: RAN_BY_EVIDENCE[row.run_evidence].value),
    "unjudged": ("boolean", lambda row: row.unjudged),
    "outcome": ("string", lambda row: row.outcome),
    "duration_ms": ("number", lambda row: row.duration_ms and round(row.duration_ms, 1)),
    "result": ("string", lambda row: row.artifact_excerpt),
    "session_id": ("string", lambda row: row.session_id),
    "project": ("string", lambda row: row.project),
    "uri": ("string", _uri),
}
_ARTIFACT_COLUMNS: Columns = _WHICH | {
    "type": ("string", lambda row: row.artifact_type),
    "title": ("string", lambda row: row.artifact_title or row.artifact_excerpt),
    "bytes": ("integer", lambda row: row.artifact_bytes),
    "rows": ("integer", lambda row: row.artifact_rows),
    "uri": ("string", _uri),
}


class _OthersCalls(ArtifactFilter):
    """Without our own server's calls, unless it is asked for: each search would find the searches before it."""

    with_results_only = False

    def conditions(self, workspace: str) -> Iterator[Condition]:
        yield from (ArtifactFilter if self.with_results_only else ToolCallFilter).conditions(self, workspace)
        if self.server is None:
            yield col(CallRow.server).is_distinct_from(OWN_SERVER)


async def tool_calls(context: Context, arguments: ListCalls | Search) -> ToolOutput:
    where = _visible(context.viewer, arguments)
    where.search = arguments.query if isinstance(arguments, Search) else None
    rows, next_cursor = await _page(context, where, arguments)
    met = await asyncio.gather(*(sent_after(context, row) for row in rows))
    senders = {row.id for row, secret in zip(rows, met, strict=True) if secret}

    def risks(row: CallRow) -> str | None:
        return ", ".join([Risk.SECRET_THEN_SEND] * (row.id in senders) + (row.risks or [])) or None

    return table_of("Tool calls", _CALL_COLUMNS | {"risks": ("string", risks)}, rows, next_cursor=next_cursor)


async def artifacts(context: Context, arguments: ListArtifacts) -> ToolOutput:
    where = _visible(context.viewer, arguments)
    where.with_results_only = True
    rows, next_cursor = await _page(context, where, arguments)
    return table_of("Artifacts", _ARTIFACT_COLUMNS, rows, next_cursor=next_cursor)


def _visible(viewer: Principal, arguments: _Listing) -> _OthersCalls:
    is_client = viewer.role is Role.CLIENT
    if is_client and arguments.user not in ("", viewer.user):
        raise Forbidden("a client token reads only its own results")
    if arguments.risk not in ("", "any", *Risk):
        raise BadInput(f"`risk` must be any, or one of {', '.join(Risk)}")
    kind = None if arguments.effect == "any" else EffectKind(arguments.effect)
    return _OthersCalls(
        user=viewer.user if is_client else arguments.user or None,
        retained_only=is_client,
        show_all=True,
        tool=arguments.tool or None,
        server=arguments.server or None,
        session_id=arguments.session_id or None,
        branch=arguments.branch or None,
        risk=None if arguments.risk in ("", "any") else arguments.risk,
        counted=CallCount.RISKY if arguments.risk == "any" else None,
        effect=EffectFilter(kind=kind, target=arguments.target or None) if kind or arguments.target else None,
        file=arguments.file or None,
        failed_only=arguments.failed_only,
        ran=None if arguments.ran == "any" else Ran(arguments.ran),
        unjudged=arguments.unjudged_only or None,
        since=moment_in("since", arguments.since),
        until=moment_in("until", arguments.until),
    )


def moment_in(name: str, text: str) -> datetime | None:
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise BadInput(f"`{name}` must be a date or time in ISO 8601") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


async def _page(context: Context, where: ToolCallFilter, arguments: _Listing) -> tuple[Sequence[CallRow], str | None]:
    """With the next page's cursor."""
    where.project = await project_named(context, arguments.project) or None
    before = parse_id(arguments.cursor, "cursor") if arguments.cursor else None
    rows: Sequence[CallRow] = await matching_calls(context, where, arguments.limit + 1, before)
    shown = rows[: arguments.limit]
    return shown, str(shown[-1].id) if len(rows) > len(shown) else None


def table_of(title: str, columns: Columns, rows: Sequence[Any], **about: Json) -> ToolOutput:
    data = about | {"items": [{name: value(row) for name, (_, value) in columns.items()} for row in rows]}
    heads = [{"name": name, "column_type": column_type} for name, (column_type, _) in columns.items()]
    return ToolOutput(
        {
            "content": [{"type": "text", "text": jsondoc.dumps(data).decode()}],
            "structuredContent": {TYPE_KEY: "table", "title": title, "columns": heads} | data,
            "isError": False,
        }
    )
