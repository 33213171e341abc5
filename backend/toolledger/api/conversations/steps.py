"""A conversation's prompts, replies and calls, in order."""

import asyncio
from collections.abc import Sequence
from enum import Enum
from functools import partial
from typing import Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, TableValuedAlias, select
from sqlmodel import col

from toolledger.api.calls import types as calls
from toolledger.api.conversations import texts
from toolledger.api.conversations.agents import Session, holders_of, table_of, with_sub_agents
from toolledger.api.conversations.dialogue import AGAIN, NEW, Scope
from toolledger.api.conversations.texts import MAX_TEXT
from toolledger.api.conversations.timeline import Place, Position, Source, timeline
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import derived, row_time
from toolledger.api.graph.loading import rows_by_key
from toolledger.api.graph.paging import After, Connection, First
from toolledger.api.graph.scalars import id_text
from toolledger.api.links import RequestLink, ToolCallLink
from toolledger.api.requests import types as requests
from toolledger.rules.artifacts.summaries import MAX_SUMMARY
from toolledger.store.call_rows import select_calls
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.requests import RequestRow
from toolledger.wires.prompts import Parts

TURNS_SEARCHED = 1_000
"""For the prompt before a call, where only the gateway saw it."""


@strawberry.enum(description="What a step is.")
class StepKind(Enum):
    PROMPT = strawberry.enum_value("prompt", description="What the user wrote, or what a sub-agent was asked.")
    NOTICE = strawberry.enum_value(
        "notice", description="What the client sent in the user's name, such as a compaction's summary."
    )
    REPLY = strawberry.enum_value("reply", description="What the model wrote.")
    CALL = strawberry.enum_value("call", description="A tool call.")
    FAILURE = strawberry.enum_value("failure", description="A gateway request that did not complete.")


@strawberry.type(description="One step of a conversation, shown once however many places saw it.")
class Step:
    row: strawberry.Private[Any]
    place: strawberry.Private[Place]
    reply: strawberry.Private[str | None] = None
    seen_from: strawberry.Private[Session | None] = None

    kind: StepKind = strawberry.field(description="What it is.")
    excerpt: str | None = strawberry.field(description="The start of `text`; null for a call, or if it is not kept.")

    @derived("The id or session of the sub-agent that it belongs to; null for the main agent.")
    def agent_id(self) -> str | None:
        return self.seen_from.agent_of(self.row) if self.seen_from else self.row.agent_id

    @derived("For a call, the call's id.")
    def id(self) -> strawberry.ID:
        return strawberry.ID(str(self.place))

    created_at = row_time("When it happened; for what the gateway saw of the dialogue, when the request began.")

    @derived("The gateway request that carried it; null if none did.")
    def request_id(self) -> strawberry.ID | None:
        return id_text(self.row.id if self.place.part else getattr(self.row, "request_id", None))

    @derived("Null for any other kind of step.")
    def call(self) -> ToolCallLink | None:
        return calls.ToolCall(row=self.row) if self.kind is StepKind.CALL else None

    @derived("For a failure, the request with its error; else null.")
    def failed_request(self) -> RequestLink | None:
        return requests.request_or_none(self.row if self.kind is StepKind.FAILURE else None)

    @strawberry.field(description=f"Its redacted words, up to {MAX_TEXT:,} characters; null as `excerpt` is.")
    async def text(self, info: Info) -> str | None:
        text = await self._whole_text(info.context) or self.excerpt
        return text and text[:MAX_TEXT]

    @strawberry.field(description="Whether there is more than `text` holds, also where only its start is kept.")
    async def text_is_cut(self, info: Info) -> bool:
        text = await self._whole_text(info.context)
        return len(text) > MAX_TEXT if text else len(self.excerpt or "") >= MAX_SUMMARY

    @strawberry.field(description="What the client added to a prompt, such as an editor's context; cut like `text`.")
    async def client_text(self, info: Info) -> str | None:
        injected = (await self._parts(info.context)).injected if self.kind is StepKind.PROMPT else ""
        return f"{injected[: MAX_TEXT - 1]}…" if len(injected) > MAX_TEXT else injected or None

    @strawberry.field(description="Whether it is a call with inner calls, or one that started a sub-agent.")
    async def has_steps(self, info: Info) -> bool:
        if self.kind is not StepKind.CALL:
            return False
        return bool(self.row.spawned_agent_id or await info.context.load(_first_child, self.row.id))

    @strawberry.field(description="The steps that are folded under it, oldest first.")
    async def steps(self, info: Info, first: First = None, after: After = None) -> "Connection[Step]":
        return await steps_under(info.context, self.row if self.kind is StepKind.CALL else None, Position(first, after))

    async def _whole_text(self, context: Context) -> str | None:
        if self.kind in (StepKind.CALL, StepKind.FAILURE) or self.reply:
            return self.reply
        if self.kind is StepKind.PROMPT:
            return (await self._parts(context)).typed
        return await context.load(texts.text_by_digest, self.row.text_digest)

    async def _parts(self, context: Context) -> Parts:
        if self.place.part:
            return await context.load(texts.parts_by_request, self.row.id) or Parts()
        return await context.load(texts.parts_by_digest, self.row.text_digest) or Parts()


async def steps_of(context: Context, session: Session, position: Position) -> Connection[Step]:
    sessions = await with_sub_agents(context, session, unclaimed_only=True)
    target, shown = position.target, {one.id for one in sessions}
    for holder in await holders_of(context, target) if target else ():
        target = holder.id if holder.conversation_id in shown else target
    return await timeline(context, _seen_from(session, _sources_in(context, sessions)), position, target)


async def steps_under(context: Context, call: CallRow | None, position: Position) -> Connection[Step]:
    if call is None:
        return await timeline(context, [], position, None)
    sources = [Source(select_calls(context.workspace).where(col(CallRow.parent_id) == call.id), _calls)]
    if agent := call.spawned_agent_id:
        if call.conversation_id and agent != call.agent_id:
            sources += _sources(Scope(context.workspace, call.conversation_id, agent))
        if agent != call.session_id:
            own = Session.named(call.user_name, agent)
            sources += _sources_in(context, await with_sub_agents(context, own, unclaimed_only=True))
    holders = [holder.id for holder in await holders_of(context, position.target)] if position.target else []
    target = holders[holders.index(call.id) - 1] if call.id in holders[1:] else None
    if call.conversation_id:
        sources = _seen_from(Session(call.conversation_id, call.user_name, call.session_id), sources)
    return await timeline(context, sources, position, target)


async def prompt_by_call(context: Context, places: list[tuple[UUID, UUID]]) -> dict[tuple[UUID, UUID], Step]:
    """The main agent's last prompt before each (conversation id, call id)."""

    def reported(conversation_id: Any, call_id: Any) -> Select[Any]:
        prompts = Scope(context.workspace, conversation_id).events().where(col(EventRow.kind) == "prompt")
        earlier = prompts.where(col(EventRow.agent_id).is_(None), col(EventRow.id) <= call_id)
        return earlier.order_by(col(EventRow.id).desc()).limit(1)

    def relayed(conversation_id: Any, call_id: Any) -> Select[Any]:
        turns = Scope(context.workspace, conversation_id).turns().where(col(RequestRow.agent_id).is_(None))
        recent = turns.where(col(RequestRow.id) < call_id).order_by(col(RequestRow.id).desc()).limit(TURNS_SEARCHED)
        found = recent.correlate_except(RequestRow).lateral()
        return select(found).where(found.c.brings_prompt.is_not(None)).limit(1)

    columns = [col(CallRow.conversation_id), col(CallRow.id)]
    events, turns = await asyncio.gather(*(rows_by_key(context, places, columns, rows) for rows in (reported, relayed)))
    steps = [(place, _said(rows[0])) for place, rows in events.items()]
    steps += [(place, _prompt(rows[0])) for place, rows in turns.items()]
    return dict(sorted(steps, key=lambda pair: pair[1].place))


def _sources(scope: Scope, for_each: TableValuedAlias | None = None) -> list[Source[Step]]:
    parts = (scope.calls(), _calls), (scope.events(), _events), (scope.turns(), _turns), (scope.failures(), _failures)
    return [Source(rows, entries, for_each) for rows, entries in (*parts, (scope.notices(), _events))]


def _sources_in(context: Context, sessions: list[Session]) -> list[Source[Step]]:
    table = table_of(sessions)
    return _sources(Scope(context.workspace, table.c.id), table)


def _seen_from(session: Session, sources: list[Source[Step]]) -> list[Source[Step]]:
    async def entries(source: Source[Step], context: Context, rows: Sequence[Any]) -> list[tuple[Place, Step]]:
        found = await source.entries(context, rows)
        for _, step in found:
            step.seen_from = session
        return found

    return [Source(source.rows, partial(entries, source), source.for_each) for source in sources]


def _said(event: Any) -> Step:
    return Step(row=event, place=Place(event.id), kind=StepKind(event.kind), excerpt=event.text_excerpt)


def _prompt(turn: Any) -> Step:
    return Step(row=turn, place=Place(turn.id, "prompt"), kind=StepKind.PROMPT, excerpt=turn.prompt)


def _asked_in(turn: Any, parts: Parts) -> Step | None:
    if parts.typed and (turn.brings_prompt or not turn.prompt):
        return Step(row=turn, place=Place(turn.id, "prompt"), kind=StepKind.PROMPT, excerpt=parts.typed[:MAX_SUMMARY])
    if not (text := parts.injected) or not turn.shows_notice:
        return None
    return Step(row=turn, place=Place(turn.id, "prompt"), kind=StepKind.NOTICE, excerpt=text[:MAX_SUMMARY], reply=text)


async def _calls(_: Context, rows: Sequence[Any]) -> list[tuple[Place, Step]]:
    return [(Place(row.id), Step(row=row, place=Place(row.id), kind=StepKind.CALL, excerpt=None)) for row in rows]


async def _events(_: Context, rows: Sequence[Any]) -> list[tuple[Place, Step]]:
    return [(Place(row.id), _said(row)) for row in rows]


async def _turns(context: Context, rows: Sequence[Any]) -> list[tuple[Place, Step]]:
    replies = await texts.replies_of(context, rows)
    # Only its messages tell whether a prompt was typed again, and what a notice says.
    unsure = [row for row in rows if row.brings_prompt == AGAIN or (row.shows_notice and not row.brings_prompt)]
    parts = await texts.parts_by_request(context, [row.id for row in unsure]) if unsure else {}
    steps = [_prompt(row) for row in rows if row.brings_prompt == NEW]
    steps += filter(None, (_asked_in(row, parts.get(row.id, Parts())) for row in unsure))
    steps += [
        Step(row=row, place=Place(row.id, "reply"), kind=StepKind.REPLY, excerpt=text[:MAX_SUMMARY], reply=text)
        for row in rows
        if (text := replies.get(row.id))
    ]
    return [(step.place, step) for step in steps]


async def _failures(_: Context, rows: Sequence[Any]) -> list[tuple[Place, Step]]:
    # The part sorts after those of the request's prompt and reply.
    steps = [Step(row=row, place=Place(row.id, "stop"), kind=StepKind.FAILURE, excerpt=None) for row in rows]
    return [(step.place, step) for step in steps]


async def _first_child(context: Context, call_ids: list[UUID]) -> dict[UUID, list[Any]]:
    one: Select[Any] = select(col(CallRow.id)).where(col(CallRow.workspace) == context.workspace).limit(1)
    parent = col(CallRow.parent_id)
    return await rows_by_key(
        context, call_ids, [parent], lambda key: one.where(parent == key).order_by(col(CallRow.id))
    )
