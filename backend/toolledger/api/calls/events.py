"""What clients' hooks and transcripts reported."""

from uuid import UUID

import strawberry
from sqlalchemy import Select, inspect
from sqlmodel import col

from toolledger.api.graph.bodies import stored_json
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.enums import Vantage
from toolledger.api.graph.fields import column, derived, row_id, row_time
from toolledger.api.graph.loading import among
from toolledger.api.graph.scalars import JSON, id_text
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.events import EventRow


@strawberry.type(description="One report from a client's hook, or one message or skill in its transcript.")
class HookEvent:
    row: strawberry.Private[EventRow]

    name: str = column("The client's own name for the event, such as PostToolUse.")
    kind: str = column("prompt, notice, reply, tool, session, subagent or other.")
    user: str = column("Whose token recorded it.", "user_name")
    client: str = column("Such as claude-code or codex.")
    vantage: Vantage = column("A hook, a transcript or telemetry.")
    session_id: str | None = column("The client's session id.")
    agent_id: str | None = column("The sub-agent that it concerns.")
    tool_use_id: str | None = column("The call id that the client reported.")
    skill: str | None = column("The skill that it invoked.")
    excerpt: str | None = column("The start of the prompt or reply.", "text_excerpt")

    id = row_id("The sighting that it carried has the same id.")
    created_at = row_time("When it happened.")

    @derived("The conversation that it belongs to; null without a session.")
    def conversation_id(self) -> strawberry.ID | None:
        return id_text(self.row.conversation_id)

    @derived("The call that its sighting belongs to.")
    def call_id(self) -> strawberry.ID | None:
        return id_text(self.row.call_id)

    @strawberry.field(description="The redacted prompt or reply as a JSON string; null where there is none.")
    async def text(self, info: Info) -> JSON | None:
        return await stored_json(info.context, self.row.text_digest)


def select_events(workspace: str) -> AnySelect:
    return Select(*inspect(EventRow).columns).where(col(EventRow.workspace) == workspace)


async def event_by_id(context: Context, event_ids: list[UUID]) -> dict[UUID, EventRow]:
    rows = await context.rows(select_events(context.workspace).where(among(col(EventRow.id), event_ids)))
    return {row.id: row for row in rows}
