"""What occurrences and alerts point to, in one form: a call, a message, a request, a definition or a silence."""

from collections.abc import Collection
from typing import Any, Protocol
from uuid import UUID

from sqlalchemy import Executable, text


class Evidence(Protocol):
    id: UUID
    source: str
    """call, message, request, definition or silence."""
    user_name: str
    client: str | None
    conversation_id: UUID | None
    project: str | None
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
    "silence": ("silences", "true", "NULL, NULL, machine, NULL"),
}
_CONVERSATIONS = {table: f"{table}.conversation_id" for table, _, _ in _SOURCES.values()} | {"silences": "NULL::uuid"}
_OF_SESSION = "(SELECT project FROM session_places WHERE (workspace, id) = ({}.workspace, {}))"
_PROJECTS = {table: _OF_SESSION.format(table, id) for table, id in _CONVERSATIONS.items()} | {"tool_calls": "project"}
_ROWS = " UNION ALL ".join(
    f"""SELECT id, '{source}', user_name, client, {_CONVERSATIONS[table]}, {_PROJECTS[table]}, {columns}
        FROM {table} WHERE workspace = :workspace AND id = ANY(:ids) AND {where}"""
    for source, (table, where, columns) in _SOURCES.items()
)
_EVIDENCE = text(f"SELECT * FROM ({_ROWS}) AS evidence ({', '.join(Evidence.__annotations__)})")

IS_A_CHANGE = """EXISTS (SELECT FROM tool_definitions AS earlier WHERE (earlier.workspace, earlier.lineage)
    = (tool_definitions.workspace, tool_definitions.lineage) AND earlier.id < tool_definitions.id)"""
"""For a row of `tool_definitions`."""


def select_evidence(workspace: str, ids: Collection[UUID]) -> Executable:
    parameters: dict[str, Any] = {"workspace": workspace, "ids": list(ids)}
    return _EVIDENCE.bindparams(**parameters)


def project_of(row: str) -> str:
    """SQL: the project of what has the `evidence_id` of this row."""
    return _first_of(row, [(_PROJECTS[table], table, where) for table, where, _ in _SOURCES.values()])


def is_gone(row: str) -> str:
    """SQL: nothing has the `evidence_id` of this row. A call that was merged into another is not gone."""
    conditions = {table: where for table, where, _ in _SOURCES.values()}
    conditions |= {"tool_definitions": IS_A_CHANGE, "removed_calls": "merged_into IS NOT NULL"}
    return f"{_first_of(row, [('true', table, where) for table, where in conditions.items()])} IS NULL"


def _first_of(row: str, probes: list[tuple[str, str, str]]) -> str:
    """Each probe is a value, a table and a condition."""
    own = f"(workspace, id) = ({row}.workspace, {row}.evidence_id)"
    selects = (f"(SELECT {value} FROM {table} WHERE {own} AND {where})" for value, table, where in probes)
    return f"COALESCE({', '.join(selects)})"
