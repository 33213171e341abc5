"""A conversation's prompts, replies and calls, in order."""

import asyncio
from collections.abc import Sequence
from enum import Enum
from typing import Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, select
from sqlmodel import col

from toolledger import ids
from toolledger.api.calls import loaders
from toolledger.api.calls import types as calls
from toolledger.api.conversations import texts
from toolledger.api.conversations.dialogue import AGAIN, NEW, Scope
from toolledger.api.conversations.texts import MAX_TEXT
from toolledger.api.conversations.timeline import Place, Source, timeline
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.fields import column, derived, row_time
from toolledger.api.graph.loading import rows_by_key
from toolledger.api.graph.paging import After, Connection, First
from toolledger.api.graph.scalars import id_text
from toolledger.api.links import ToolCallLink
from toolledger.artifacts.summaries import MAX_SUMMARY
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.requests import RequestRow

TURNS_SEARCHED = 1_000
"""For the prompt before a call, where only the gateway saw it."""
MAX_NESTING = 16


@strawberry.enum(description="What a step is.")
class StepKind(Enum):
    PROMPT = strawberry.enum_value("prompt", description="What the user wrote, or what a sub-agent was asked.")
    REPLY = strawberry.enum_value("reply", description="What the model wrote.")
    CALL = strawberry.enum_value("call", description="A tool call.")


@strawberry.type(description="One step of a conversation, shown once however many places saw it.")
class Step:
    row: strawberry.Private[Any]
    place: strawberry.Private[Place]
    reply: strawberry.Private[str | None] = None

    kind: StepKind = strawberry.field(description="What it is.")
    excerpt: str | None = strawberry.field(description="The start of `text`; null for a call, or if it is not kept.")
    agent_id: str | None = column("The sub-agent that it belongs to; null for the main agent.")

    @derived("For a call, the call's id.")
    def id(self) -> strawberry.ID:
        return strawberry.ID(str(self.place))

    created_at = row_time("When it happened; for what the gateway saw of the dialogue, when the request began.")

    @derived("The gateway request that carried it; null if none did.")
    def request_id(self) -> strawberry.ID | None:
        return id_text(self.row.id if self.place.part else getattr(self.row, "request_id", None))

    @derived("Null for a prompt or a reply.")
    def call(self) -> ToolCallLink | None:
        return calls.ToolCall(row=self.row) if self.kind is StepKind.CALL else None

    @strawberry.field(description=f"The redacted prompt or reply, up to {MAX_TEXT:,} characters; null as `excerpt` is.")
    async def text(self, info: Info) -> str | None:
        text = await self._text(info.context)
        return text and text[:MAX_TEXT]

    @strawberry.field(description="Whether there is more than `text` holds.")
    async def text_is_cut(self, info: Info) -> bool:
        return len(await self._text(info.context) or "") > MAX_TEXT

    @strawberry.field(description="Whether it is a call with inner calls, or one that started a sub-agent.")
    async def has_steps(self, info: Info) -> bool:
        if self.kind is not StepKind.CALL:
            return False
        return bool(self.row.spawned_agent_id or await info.context.load(_first_child, self.row.id))

    @strawberry.field(description="The steps that are folded under it, oldest first.")
    async def steps(self, info: Info, first: First = None, after: After = None) -> "Connection[Step]":
        return await steps_under(info.context, self.row if self.kind is StepKind.CALL else None, first, after)

    async def _text(self, context: Context) -> str | None:
        if self.kind is StepKind.CALL or self.reply:
            return self.reply
        if self.place.part:
            return await context.load(texts.prompt_by_request, self.row.id) or self.excerpt
        return await context.load(texts.text_by_digest, self.row.text_digest) or self.excerpt


async def steps_of(
    context: Context, conversation_id: UUID, first: int | None, after: str | None, around: str | None
) -> Connection[Step]:
    target = (
        None if around is None else await _shown_for(context, conversation_id, Place.parse(around, "around").row_id)
    )
    return await timeline(context, _sources(Scope(context.workspace, conversation_id)), first, after, target)


async def steps_under(context: Context, call: CallRow | None, first: int | None, after: str | None) -> Connection[Step]:
    sources = []
    if call:
        sources.append(Source(loaders.select_calls(context.workspace).where(col(CallRow.parent_id) == call.id), _calls))
    if call and (agent := call.spawned_agent_id):
        # A sub-agent has either an id within the session, or a session of its own.
        if call.conversation_id and agent != call.agent_id:
            sources += _sources(Scope(context.workspace, call.conversation_id, agent))
        if agent != call.session_id:
            sources += _sources(Scope(context.workspace, ids.conversation_id(call.user_name, agent)))
    return await timeline(context, sources, first, after, None)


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


def _sources(scope: Scope) -> list[Source[Step]]:
    return [Source(scope.calls(), _calls), Source(scope.events(), _events), Source(scope.turns(), _turns)]


def _said(event: Any) -> Step:
    return Step(row=event, place=Place(event.id), kind=StepKind(event.kind), excerpt=event.text_excerpt)


def _prompt(turn: Any) -> Step:
    return Step(row=turn, place=Place(turn.id, "prompt"), kind=StepKind.PROMPT, excerpt=turn.prompt)


async def _calls(_: Context, rows: Sequence[Any]) -> list[tuple[Place, Step]]:
    return [(Place(row.id), Step(row=row, place=Place(row.id), kind=StepKind.CALL, excerpt=None)) for row in rows]


async def _events(_: Context, rows: Sequence[Any]) -> list[tuple[Place, Step]]:
    return [(Place(row.id), _said(row)) for row in rows]


async def _turns(context: Context, rows: Sequence[Any]) -> list[tuple[Place, Step]]:
    replies = await texts.replies_of(context, rows)
    # Only its messages tell a prompt that was typed again from a notice that the client sent by itself.
    repeats = [row.id for row in rows if row.brings_prompt == AGAIN]
    typed = await texts.prompt_by_request(context, repeats) if repeats else {}
    steps = [_prompt(row) for row in rows if row.brings_prompt == NEW or row.id in typed]
    steps += [
        Step(row=row, place=Place(row.id, "reply"), kind=StepKind.REPLY, excerpt=text[:MAX_SUMMARY], reply=text)
        for row in rows
        if (text := replies.get(row.id))
    ]
    return [(step.place, step) for step in steps]


async def _first_child(context: Context, call_ids: list[UUID]) -> dict[UUID, list[Any]]:
    one: Select[Any] = select(col(CallRow.id)).where(col(CallRow.workspace) == context.workspace).limit(1)
    parent = col(CallRow.parent_id)
    return await rows_by_key(
        context, call_ids, [parent], lambda key: one.where(parent == key).order_by(col(CallRow.id))
    )


async def _shown_for(context: Context, conversation_id: UUID, row_id: UUID) -> UUID:
    """The id itself, or for a folded call that of the step which it is folded under."""
    call = await context.load(loaders.call_by_id, row_id)
    for _ in range(MAX_NESTING):
        if call is None:
            break
        row_id = call.id
        agent = call.agent_id or (call.session_id if call.conversation_id != conversation_id else None)
        if call.parent_id:
            call = await context.load(loaders.call_by_id, call.parent_id)
        else:
            spawners = await context.load(loaders.spawner_by_agent, (call.user_name, agent) if agent else None)
            call = spawners[0] if spawners else None
    return row_id
