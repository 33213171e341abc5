"""A conversation, as the rollup has it."""

from datetime import datetime, timedelta
from typing import Any

import strawberry

from toolledger.api.analysis.counts import Counts
from toolledger.api.analysis.skills import Skill
from toolledger.api.calls import types as calls
from toolledger.api.calls.coverage import VantageCoverage, coverage_of
from toolledger.api.calls.loaders import spawner_by_agent
from toolledger.api.conversations import steps as dialogue
from toolledger.api.conversations.agents import Session, with_sub_agents
from toolledger.api.conversations.loaders import place_by_conversation, skills_by_conversation, stored_conversations
from toolledger.api.conversations.summary import ConversationSummary, doings_by_conversation
from toolledger.api.conversations.timeline import Around, Before, Position
from toolledger.api.graph.context import Info
from toolledger.api.graph.fields import column, derived, row_id
from toolledger.api.graph.paging import After, Connection, First
from toolledger.api.graph.scalars import BigInt
from toolledger.api.links import StepLink, ToolCallLink
from toolledger.api.traces.spans import Span, spans_of


@strawberry.type(description="One user's session, or one thread at the gateway where the client names no session.")
class Conversation:
    row: strawberry.Private[Any]

    user: str = column("Whose token recorded it.", "user_name")
    session_id: str | None = column("The client's session id.")
    client: str | None = column("Such as claude-code or codex; null where it is not known.")
    model: str | None = column("The model of its latest turn; null where nothing names one.")
    title: str | None = column("The start of its first prompt; null where none was seen, or it is no longer kept.")
    project: str | None = column("The project in which it began; null if not known. Each call has its own.")
    started_at: datetime = column("The time of its first call, request or hook event.", "first_at")
    last_activity_at: datetime = column("When its latest one ended.", "last_at")
    counts_are_share: bool = column("Whether it reaches outside the time range that it was listed for.", "is_share")

    id = row_id("As in `ToolCall.conversationId`.")

    @derived("From `startedAt` to `lastActivityAt`.")
    def duration_ms(self) -> BigInt:
        return BigInt((self.row.last_at - self.row.first_at) // timedelta(milliseconds=1))

    @derived("As far as it falls in the time range that it was listed for.")
    def counts(self) -> Counts:
        return Counts(row=self.row)

    @strawberry.field(description="Its first working directory; null if not known.")
    async def cwd(self, info: Info) -> str | None:
        place = await info.context.load(place_by_conversation, self.row.id)
        return place.cwd if place else None

    @strawberry.field(description="The git branch on which it began; null if not known.")
    async def branch(self, info: Info) -> str | None:
        place = await info.context.load(place_by_conversation, self.row.id)
        return place.branch if place else None

    @strawberry.field(description="The name of the client's machine; null if not known.")
    async def machine(self, info: Info) -> str | None:
        place = await info.context.load(place_by_conversation, self.row.id)
        return place.machine if place else None

    @strawberry.field(description="What its calls changed, contacted and risked, whatever the time range.")
    async def summary(self, info: Info) -> ConversationSummary:
        return ConversationSummary(rows=await info.context.load(doings_by_conversation, self.row.id) or [])

    @strawberry.field(description="The skills that it invoked, by name, each with its share of the counts.")
    async def skills(self, info: Info) -> list[Skill]:
        rows = await info.context.load(skills_by_conversation, self.row.id if self.row.skill_uses else None)
        return [Skill(row=row) for row in rows or ()]

    @strawberry.field(description="What each vantage point saw of it.")
    async def coverage(self, info: Info) -> list[VantageCoverage]:
        return await coverage_of(info.context, self.row.id)

    @strawberry.field(description="For a sub-agent with a session of its own, the call that started it.")
    async def spawned_by(self, info: Info) -> ToolCallLink | None:
        agent = (self.row.user_name, self.row.session_id) if self.row.session_id else None
        rows = await info.context.load(spawner_by_agent, agent)
        return calls.ToolCall(row=rows[0]) if rows else None

    @strawberry.field(description="The sub-agents that have sessions, and so counts, of their own; oldest first.")
    async def sub_agent_sessions(self, info: Info) -> "list[Conversation]":
        _, *sessions = await with_sub_agents(info.context, self._session())
        rows = await stored_conversations(info.context, [session.id for session in sessions]) if sessions else {}
        return [Conversation(row=row) for row in sorted(rows.values(), key=lambda row: row.first_at)]

    @strawberry.field(description="Its dialogue, oldest first, without the steps that are folded under a call.")
    async def steps(
        self, info: Info, first: First = None, after: After = None, before: Before = None, around: Around = None
    ) -> Connection[StepLink]:
        return await dialogue.steps_of(info.context, self._session(), Position(first, after, before, around))

    @strawberry.field(description="Requests, calls, decisions and hook events, its sub-agents' too; oldest first.")
    async def spans(
        self, info: Info, first: First = None, after: After = None, before: Before = None, around: Around = None
    ) -> Connection[Span]:
        return await spans_of(info.context, self._session(), Position(first, after, before, around))

    def _session(self) -> Session:
        return Session(self.row.id, self.row.user_name, self.row.session_id)
