"""An item's evidence."""

from datetime import datetime
from typing import Any
from uuid import UUID

import strawberry
from msgspec import Raw
from sqlalchemy import Select, and_, inspect, literal, tuple_
from sqlalchemy.orm import aliased
from sqlmodel import col

from toolledger.api.calls.loaders import call_by_id
from toolledger.api.calls.types import ToolCall, call_or_none
from toolledger.api.devices.queries import silence_by_id
from toolledger.api.devices.types import Silence
from toolledger.api.graph.bodies import stored_json
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column, derived
from toolledger.api.graph.loading import rows_by_key
from toolledger.api.graph.scalars import JSON, id_text
from toolledger.common.ids import time_of
from toolledger.store.call_rows import AnySelect
from toolledger.store.review_evidence import Evidence, select_evidence
from toolledger.store.tables.review import OccurrenceRow, ToolDefinitionRow

_AT, _EVIDENCE_ID, _ITEM_ID = col(OccurrenceRow.at), col(OccurrenceRow.evidence_id), col(OccurrenceRow.item_id)

PageKey = tuple[UUID, datetime, UUID, int]
"""An item, the time and evidence to go on before, and a limit."""


@strawberry.type(description="A tool's definition beside the one with which the same user was first offered it.")
class ToolChange:
    before: JSON | None = strawberry.field(description="Redacted. Null where it was too large to keep.")
    after: JSON | None = strawberry.field(description="Likewise.")
    first_offered_at: datetime = strawberry.field(description="When `before` was first offered.")


@strawberry.type(description="One place where an item's cause showed.")
class ReviewOccurrence:
    row: strawberry.Private[Evidence]

    at: datetime = strawberry.field(description="When it happened.")
    project: str | None = column("Null where it is not known.")
    source: str = column("What the evidence is: call, message, request, definition or silence.")
    user: str = column("Whose token recorded it.", "user_name")
    client: str | None = column("Such as claude-code or codex; null where it is not known.")
    tool: str | None = column("For a call or a definition.")
    server: str | None = column("That tool's MCP server.")
    summary: str | None = column(
        "The start of a call's input, of a message, or of a request's prompt; a silent device's machine."
    )

    @derived("The id of the call, of the step in its conversation, of the request, the definition or the silence.")
    def evidence_id(self) -> strawberry.ID:
        return strawberry.ID(str(self.row.id))

    @derived("Null where no session or thread is known.")
    def conversation_id(self) -> strawberry.ID | None:
        return id_text(self.row.conversation_id)

    @strawberry.field(description="Null unless `source` is call. It has the prompt behind it.")
    async def call(self, info: Info) -> ToolCall | None:
        return call_or_none(await info.context.load(call_by_id, self.row.id if self.row.source == "call" else None))

    @strawberry.field(description="The whole prompt or reply, redacted; null unless `source` is message.")
    async def message(self, info: Info) -> JSON | None:
        return await stored_json(info.context, self.row.text_digest)

    @strawberry.field(description="Null unless `source` is silence.")
    async def silence(self, info: Info) -> Silence | None:
        return await info.context.load(silence_by_id, self.row.id if self.row.source == "silence" else None)

    @strawberry.field(description="Null unless `source` is definition.")
    async def tool_change(self, info: Info) -> ToolChange | None:
        if not (rows := await info.context.load(_changes, self.row.id if self.row.source == "definition" else None)):
            return None
        [(first_id, *definitions, _)] = rows
        info.context.budget.spend_bytes(sum(map(len, filter(None, definitions))))
        before, after = (JSON(Raw(data)) if data else None for data in definitions)
        return ToolChange(before=before, after=after, first_offered_at=time_of(first_id))


async def occurrences_by_page(context: Context, pages: list[PageKey]) -> dict[PageKey, list[ReviewOccurrence]]:
    """Newest first. One whose evidence has just been erased is left out."""

    def page(item_id: Any, at: Any, evidence_id: Any, limit: Any) -> AnySelect:
        own: AnySelect = Select(*inspect(OccurrenceRow).columns).where(
            col(OccurrenceRow.workspace) == context.workspace, item_id == _ITEM_ID
        )
        earlier = own.where(tuple_(_AT, _EVIDENCE_ID) < tuple_(at, evidence_id))
        return earlier.order_by(_AT.desc(), _EVIDENCE_ID.desc()).limit(limit)

    found = await rows_by_key(context, pages, [_ITEM_ID, _AT, _EVIDENCE_ID, literal(0)], page)
    evidence = await evidence_by_id(context, [row.evidence_id for rows in found.values() for row in rows])
    return {
        key: [ReviewOccurrence(row=evidence[row.evidence_id], at=row.at) for row in rows if row.evidence_id in evidence]
        for key, rows in found.items()
    }


async def evidence_by_id(context: Context, ids: list[UUID]) -> dict[UUID, Evidence]:
    return {row.id: row for row in await context.rows(select_evidence(context.workspace, ids))}


async def _changes(context: Context, ids: list[UUID]) -> dict[UUID, list[Any]]:
    first: Any = aliased(ToolDefinitionRow)
    changed: Any = ToolDefinitionRow
    forms: AnySelect = Select(first.id, first.definition.label("before"), changed.definition)
    related = and_(first.workspace == changed.workspace, first.lineage == changed.lineage)
    pairs = forms.join_from(changed, first, related).where(changed.workspace == context.workspace)
    return await rows_by_key(
        context, ids, [changed.id], lambda id: pairs.where(changed.id == id).order_by(first.id).limit(1)
    )
