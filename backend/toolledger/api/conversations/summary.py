"""What one conversation's calls changed, contacted and risked."""

import asyncio
from collections import Counter
from typing import Any
from uuid import UUID

import strawberry
from sqlalchemy import Boolean, Select, literal_column
from sqlmodel import col

from toolledger.api.calls import types as calls
from toolledger.api.calls.loaders import call_by_id
from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.loading import rows_by_key
from toolledger.api.links import ToolCallLink
from toolledger.rules.effects import RISKS, EffectKind, Risk
from toolledger.store.call_effects import CHANGES, Derived, effects_of, path_of
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.effects import RISKY, SENT_AFTER_SECRET, Flag, has_flag

MAX_SUMMARISED_CALLS = 5_000
CALLS_SHOWN = 100

_NOTABLE = f"({has_flag(Flag.FILE_CHANGE | Flag.HOST | Flag.PACKAGE | Flag.SENDS_DATA)} OR {RISKY})"


@strawberry.type(description="A file that a conversation wrote or deleted.")
class ChangedFile:
    project: str | None = strawberry.field(description="The project of the calls that changed it.")
    path: str = strawberry.field(description="As in `ToolCallFilter.file`.")
    changes: int = strawberry.field(description="The conversation's calls that changed it, without attempts.")
    deleted: bool = strawberry.field(description="The last of them deleted it.")
    last_call_id: strawberry.ID = strawberry.field(description="The last of them.")


@strawberry.type(description="A risk, and how many of a conversation's calls have it.")
class RiskCount:
    name: str = strawberry.field(description="As in `ToolCallFilter.risk`.")
    calls: int = strawberry.field(description="Attempts included.")


@strawberry.type(description="What a conversation did. Sub-agents that have sessions of their own are left out.")
class ConversationSummary:
    rows: strawberry.Private[list[Any]]

    @strawberry.field(description=f"It has over {MAX_SUMMARISED_CALLS:,} calls of note, and these are the first.")
    def is_partial(self) -> bool:
        return len(self.rows) > MAX_SUMMARISED_CALLS

    @strawberry.field(description="In the order of their first change.")
    def files(self) -> list[ChangedFile]:
        files: dict[tuple[str | None, str], ChangedFile] = {}
        for row in (row for row in self.rows if row.effect_flags & Flag.FILE_CHANGE):
            for path, kind in {path_of(row, name): kind for kind, name in effects_of(row) if kind in CHANGES}.items():
                earlier = files.get((row.project, path))
                files[row.project, path] = ChangedFile(
                    project=row.project,
                    path=path,
                    changes=1 + (earlier.changes if earlier else 0),
                    deleted=kind is EffectKind.DELETE,
                    last_call_id=strawberry.ID(str(row.id)),
                )
        return list(files.values())

    @strawberry.field(description="In the order in which they first appear, attempts included.")
    def hosts(self) -> list[str]:
        return self._targets(EffectKind.HOST)

    @strawberry.field(description="In the order in which they first appear, attempts included.")
    def packages(self) -> list[str]:
        return self._targets(EffectKind.PACKAGE)

    @strawberry.field(description="Worst first.")
    def risks(self) -> list[RiskCount]:
        counted = Counter(risk for row in self.rows for risk in row.risks or ())
        harm = {str(risk): RISKS[risk].harm for risk in Risk}
        return [RiskCount(name=name, calls=counted[name]) for name in sorted(counted, key=lambda n: -harm.get(n, 0))]

    @strawberry.field(description=f"The first {CALLS_SHOWN} calls that have a risk.")
    async def risky_calls(self, info: Info) -> list[ToolCallLink]:
        return await _calls(info.context, [row.id for row in self.rows if row.risks])

    @strawberry.field(description=f"The first {CALLS_SHOWN} calls that sent data out after it had met a secret.")
    async def sent_after_secret(self, info: Info) -> list[ToolCallLink]:
        return await _calls(info.context, [row.id for row in self.rows if row.sent_after_secret])

    def _targets(self, kind: EffectKind) -> list[str]:
        return list({effect.target: None for row in self.rows for effect in effects_of(row) if effect.kind is kind})


async def _calls(context: Context, ids: list[UUID]) -> list[Any]:
    rows = await asyncio.gather(*(context.load(call_by_id, id) for id in ids[:CALLS_SHOWN]))
    return [calls.ToolCall(row=row) for row in rows if row]


async def doings_by_conversation(context: Context, conversation_ids: list[UUID]) -> dict[UUID, list[Any]]:
    flagged = literal_column(SENT_AFTER_SECRET, Boolean).label("sent_after_secret")
    notable: Select[Any] = Select(col(CallRow.id), *(getattr(CallRow, name) for name in Derived._fields), flagged)
    notable = notable.where(col(CallRow.workspace) == context.workspace, literal_column(_NOTABLE, Boolean))
    # In the order of the conversation's index, or the planner may walk the workspace's calls by id.
    oldest = notable.order_by(col(CallRow.conversation_id), col(CallRow.id)).limit(MAX_SUMMARISED_CALLS + 1)
    conversation = col(CallRow.conversation_id)
    return await rows_by_key(
        context, conversation_ids, [conversation], lambda key: oldest.where(conversation.between(key, key))
    )
