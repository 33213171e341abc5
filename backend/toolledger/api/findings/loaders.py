"""Reading findings by the body that they were found in."""

from typing import Any
from uuid import UUID

from sqlalchemy import Select, inspect
from sqlmodel import col

from toolledger.api.calls.loaders import MAX_RELATED
from toolledger.api.graph.context import Context
from toolledger.api.graph.loading import among, rows_by_key
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.findings import FindingRow

BodyKey = tuple[UUID, str]
"""A finding's owner and subject."""


def select_findings(workspace: str) -> AnySelect:
    return Select(*inspect(FindingRow).columns).where(col(FindingRow.workspace) == workspace)


async def conversation_by_event(context: Context, event_ids: list[UUID]) -> dict[UUID, UUID | None]:
    events: AnySelect = Select(col(EventRow.id), col(EventRow.conversation_id))
    rows = await context.rows(events.where(col(EventRow.workspace) == context.workspace, among(EventRow.id, event_ids)))
    return {row.id: row.conversation_id for row in rows}


async def findings_by_body(context: Context, bodies: list[BodyKey]) -> dict[BodyKey, list[FindingRow]]:
    first = select_findings(context.workspace).order_by(col(FindingRow.id)).limit(MAX_RELATED)
    columns = [col(FindingRow.owner_id), col(FindingRow.subject)]
    return await rows_by_key(
        context, bodies, columns, lambda owner, subject: first.where(columns[0] == owner, columns[1] == subject)
    )


async def subjects_by_secret_in_call(context: Context, keys: list[tuple[UUID, str]]) -> dict[Any, list[Any]]:
    """The keys are a call's id and a secret's fingerprint."""
    call_id, fingerprint, subject = col(FindingRow.call_id), col(FindingRow.fingerprint), col(FindingRow.subject)
    subjects = select_findings(context.workspace).with_only_columns(subject).distinct()
    return await rows_by_key(
        context,
        keys,
        [call_id, fingerprint],
        lambda call, secret: subjects.where(call_id == call, fingerprint == secret),
    )
