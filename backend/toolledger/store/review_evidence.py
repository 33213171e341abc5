"""What occurrences and alerts point to, in one form: a call, a prompt or reply, a request, or a tool's definition."""

from collections.abc import Collection
from typing import Any, Protocol
from uuid import UUID

from sqlalchemy import Executable, text


class Evidence(Protocol):
    id: UUID
    source: str
    """call, message, request or definition."""
    user_name: str
    client: str | None
    conversation_id: UUID | None
    tool: str | None
    server: str | None
    summary: str | None
    text_digest: bytes | None


# The event that carried a call's first sighting has the call's id, and is no message.
_SOURCES = {
    "call": ("tool_calls", "true", "tool, server, input_summary, NULL::bytea"),
    "message": ("plugin_usage_events", "call_id IS NULL", "NULL, NULL, text_excerpt, text_digest"),
    "request": ("ai_requests", "true", "NULL, NULL, prompt, NULL"),
    "definition": ("tool_definitions", "true", "tool, server, NULL, NULL"),
}
_ROWS = " UNION ALL ".join(
    f"""SELECT id, '{source}', user_name, client, conversation_id, {columns} FROM {table}
        WHERE workspace = :workspace AND id = ANY(:ids) AND {where}"""
    for source, (table, where, columns) in _SOURCES.items()
)
_EVIDENCE = text(f"SELECT * FROM ({_ROWS}) AS evidence ({', '.join(Evidence.__annotations__)})")

IS_A_CHANGE = """EXISTS (SELECT FROM tool_definitions AS earlier WHERE (earlier.workspace, earlier.lineage)
    = (tool_definitions.workspace, tool_definitions.lineage) AND earlier.id < tool_definitions.id)"""
"""For a row of `tool_definitions`."""


def select_evidence(workspace: str, ids: Collection[UUID]) -> Executable:
    parameters: dict[str, Any] = {"workspace": workspace, "ids": list(ids)}
    return _EVIDENCE.bindparams(**parameters)


def is_gone(row: str) -> str:
    """SQL: nothing has the `evidence_id` of this row. A call that was merged into another is not gone."""
    conditions = {table: where for table, where, _ in _SOURCES.values()}
    conditions |= {"tool_definitions": IS_A_CHANGE, "removed_calls": "merged_into IS NOT NULL"}
    probes = (
        f"(SELECT true FROM {table} WHERE (workspace, id) = ({row}.workspace, {row}.evidence_id) AND {where})"
        for table, where in conditions.items()
    )
    return f"COALESCE({', '.join(probes)}) IS NULL"
