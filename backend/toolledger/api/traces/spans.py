"""The spans of one conversation, in time order."""

import asyncio
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import Enum
from functools import partial
from typing import Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, select
from sqlmodel import col
from strawberry import enum_value

from toolledger.api.calls import types as call_types
from toolledger.api.calls.events import event_by_id, select_events
from toolledger.api.calls.loaders import call_by_id, sightings_by_call
from toolledger.api.calls.runs import RAN_BY_EVIDENCE, Ran
from toolledger.api.conversations.agents import Session, spawner_of, table_of, with_sub_agents
from toolledger.api.conversations.timeline import Place, Position, Source, timeline
from toolledger.api.graph.context import Context
from toolledger.api.graph.fields import optional
from toolledger.api.graph.paging import Connection
from toolledger.api.graph.scalars import id_text
from toolledger.api.links import ToolCallLink
from toolledger.common.ids import time_of
from toolledger.common.sightings import Outcome, Verdict
from toolledger.record.ledger.joined_call import JoinedCall
from toolledger.store.call_rows import select_calls
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.requests import RequestRow, Status

_MILLISECOND = timedelta(milliseconds=1)


@strawberry.enum(description="What a span stands for.")
class SpanKind(Enum):
    MODEL = enum_value("model", description="A request through the gateway.")
    TOOL = enum_value("tool", description="A tool call, from its start until it had run.")
    SPAWN = enum_value("spawn", description="A tool call that started a sub-agent.")
    GOVERNANCE = enum_value("governance", description="A decision on a call, with the hook event that asked for it.")
    HOOK = enum_value("hook", description="Any other hook event or transcript entry.")


@strawberry.enum(description="How a span ended.")
class SpanStatus(Enum):
    OK = enum_value("ok", description="Nothing went wrong.")
    WARN = enum_value("warn", description="A policy objected, and let the call go on.")
    DENY = enum_value("deny", description="A policy refused the call.")
    ERROR = enum_value("error", description="It failed, was cancelled or was cut short.")
    PENDING = enum_value("pending", description="It is not known whether the call ran.")
    NOT_RUN = enum_value("not_run", description="The call did not run, though no policy refused it.")


@strawberry.type(description="One bar of a conversation's waterfall.")
class Span:
    id: strawberry.ID = strawberry.field(description="That of its request, call or hook event, where it has its own.")
    kind: SpanKind = strawberry.field(description="What it stands for.")
    name: str = strawberry.field(description="The model, the tool, or the event and its tool.")
    status: SpanStatus = strawberry.field(description="How it ended.")
    start: datetime = strawberry.field(description="When it began.")
    duration_ms: float | None = optional("Null for a moment, or where nobody saw both its start and its end.")
    parent_id: strawberry.ID | None = optional(
        "The call of an event or an inner call; else a call's request; else the call that started its sub-agent."
    )
    call_id: strawberry.ID | None = optional("The tool call that it concerns.")
    request_id: strawberry.ID | None = optional("The gateway request, or the one that asked for the call.")
    artifact_id: strawberry.ID | None = optional("The result of the tool call that it concerns.")
    agent_id: str | None = optional("The id or session of the sub-agent that it belongs to.")
    call: ToolCallLink | None = optional("For a span of the kind TOOL or SPAWN, the call itself.")


_VERDICTS = {
    Verdict.ALLOW: SpanStatus.OK,
    Verdict.WARN: SpanStatus.WARN,
    Verdict.ASK: SpanStatus.WARN,
    Verdict.DENY: SpanStatus.DENY,
}
_REQUEST_COLUMNS = ("id", "model", "path", "status", "latency_ms", "agent_id", "session_id", "conversation_id")


async def spans_of(context: Context, session: Session, position: Position) -> Connection[Span]:
    sessions = table_of(await with_sub_agents(context, session))
    requests: Select[Any] = select(*(getattr(RequestRow, name) for name in _REQUEST_COLUMNS)).where(
        col(RequestRow.workspace) == context.workspace
    )
    parts = (
        (requests, _requests),
        (select_calls(context.workspace), _calls),
        (select_events(context.workspace), _events),
    )
    sources = [
        Source(rows.where(rows.selected_columns.conversation_id == sessions.c.id), partial(spans, session), sessions)
        for rows, spans in parts
    ]
    page = await timeline(context, sources, position, position.target)
    await asyncio.gather(*(_put_under_spawner(context, session, span) for span in page.nodes if span.agent_id))
    return page


async def _put_under_spawner(context: Context, session: Session, span: Span) -> None:
    spawner = None if span.parent_id else await spawner_of(context, session.user, span.agent_id)
    if spawner and spawner.agent_id != span.agent_id:
        span.parent_id = id_text(spawner.id)


def _span(place: Place, **fields: Any) -> tuple[Place, Span]:
    fields.setdefault("start", time_of(place.row_id))
    return place, Span(id=strawberry.ID(str(place)), **fields)


def _links(session: Session, call: CallRow) -> dict[str, Any]:
    artifact_id = call.id if call.artifact_sighting_id else None
    linked = {"call_id": call.id, "request_id": call.request_id, "artifact_id": artifact_id, "parent_id": call.id}
    return {name: id_text(value) for name, value in linked.items()} | {"agent_id": session.agent_of(call)}


async def _requests(session: Session, _: Context, rows: Sequence[RequestRow]) -> list[tuple[Place, Span]]:
    return [
        _span(
            Place(row.id),
            kind=SpanKind.MODEL,
            name=row.model or row.path,
            status=SpanStatus.OK if row.status == Status.COMPLETED else SpanStatus.ERROR,
            duration_ms=row.latency_ms,
            request_id=id_text(row.id),
            agent_id=session.agent_of(row),
        )
        for row in rows
    ]


async def _calls(session: Session, context: Context, rows: Sequence[CallRow]) -> list[tuple[Place, Span]]:
    decision_ids = [row.decision_id for row in rows if row.decision_id]
    asked_by_hooks = await event_by_id(context, decision_ids) if decision_ids else {}
    spans = []
    for row, (start, duration_ms) in zip(
        rows, await asyncio.gather(*(_extent(context, row) for row in rows)), strict=True
    ):
        kind = SpanKind.SPAWN if row.spawned_agent_id else SpanKind.TOOL
        links = _links(session, row) | {"parent_id": id_text(row.parent_id or row.request_id)}
        run = {"start": start, "duration_ms": duration_ms, "call": call_types.ToolCall(row=row)}
        spans.append(_span(Place(row.id), kind=kind, name=row.tool, status=_status_of(row), **run, **links))
        if row.decision_id and row.decision_id not in asked_by_hooks:
            spans.append(_decision(session, Place(row.id, "decision"), row, "decision", start=start))
    return spans


async def _events(session: Session, context: Context, rows: Sequence[EventRow]) -> list[tuple[Place, Span]]:
    call_ids = list({row.call_id for row in rows if row.call_id})
    calls = await call_by_id(context, call_ids) if call_ids else {}
    spans = []
    for row in rows:
        call = calls.get(row.call_id) if row.call_id else None
        place = Place(row.id, "event" if call else "")  # a call has the id of the event that made it
        if call is None:
            # Clients report their own notices under the same name as what a person typed.
            name = f"{row.name} (from the client)" if row.kind == "notice" else row.name
            spans.append(
                _span(place, kind=SpanKind.HOOK, name=name, status=SpanStatus.OK, agent_id=session.agent_of(row))
            )
        elif call.decision_id == row.id:
            spans.append(_decision(session, place, call, row.name))
        else:
            name = f"{row.name} {call.tool}"
            spans.append(_span(place, kind=SpanKind.HOOK, name=name, status=SpanStatus.OK, **_links(session, call)))
    return spans


def _decision(session: Session, place: Place, call: CallRow, name: str, **fields: Any) -> tuple[Place, Span]:
    name = f"{name} {call.tool}" + (f": {call.policy}" if call.policy else "")
    status = _VERDICTS[Verdict(call.verdict or "")]
    return _span(place, kind=SpanKind.GOVERNANCE, name=name, status=status, **_links(session, call), **fields)


async def _extent(context: Context, call: CallRow) -> tuple[datetime, float | None]:
    """The model's asking says nothing of when a call began: it may have waited for the others of its response."""
    if call.ran_at and call.duration_ms is not None:
        longest = (call.ran_at - time_of(UUID(int=0))) / _MILLISECOND
        return call.ran_at - min(call.duration_ms, longest) * _MILLISECOND, call.duration_ms
    sightings = await context.load(sightings_by_call, call.id)
    start = JoinedCall(call.id, sightings).started_at if sightings else None
    if start and call.ran_at and start <= call.ran_at:
        return start, (call.ran_at - start) / _MILLISECOND
    return call.ran_at or start or time_of(call.id), None


def _status_of(call: Any) -> SpanStatus:
    ran = RAN_BY_EVIDENCE[call.run_evidence]
    if call.verdict == Verdict.DENY:
        return SpanStatus.DENY
    if ran is Ran.NO:
        return SpanStatus.NOT_RUN
    if call.failed or call.outcome == Outcome.CANCELLED:
        return SpanStatus.ERROR
    return SpanStatus.OK if ran is Ran.YES else SpanStatus.PENDING
