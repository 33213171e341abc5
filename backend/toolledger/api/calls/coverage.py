"""Which vantage points reported on a conversation, and what it means that one did not."""

from collections.abc import Iterator
from typing import Annotated, Any
from uuid import UUID

import strawberry
from sqlalchemy import Select, exists, func
from sqlmodel import col, select

from toolledger.api.graph.context import Context, Info
from toolledger.api.graph.enums import Vantage
from toolledger.api.graph.loading import rows_by_key
from toolledger.api.graph.scalars import id_or_none
from toolledger.record.ledger import joined_call as slots
from toolledger.store.call_rows import AnySelect
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.events import EventRow
from toolledger.store.tables.requests import RequestRow

ROWS_READ = 2_000

_SLOTS = {
    Vantage.GATEWAY: slots.INTENT | slots.HISTORY,
    Vantage.HOOK: slots.HOOK_START | slots.HOOK_RUN,
    Vantage.PROXY: slots.PROXY,
    Vantage.IN_PROCESS: slots.IN_PROCESS,
    Vantage.TRANSCRIPT: slots.TRANSCRIPT,
    Vantage.TELEMETRY: slots.TELEMETRY,
}
_SEEN = {
    Vantage.GATEWAY: "The gateway saw what the model asked for, and what it was handed back.",
    Vantage.HOOK: "The client's hooks reported its prompts and its tools, builtin ones included.",
    Vantage.PROXY: "The tap saw MCP calls as their servers answered them.",
    Vantage.IN_PROCESS: "An MCP server or a decorated function reported its own runs.",
    Vantage.TRANSCRIPT: "The client's transcript was imported.",
    Vantage.TELEMETRY: "The agent's OpenTelemetry reported its calls, after they had ended.",
}


@strawberry.type(description="What one vantage point saw of a conversation.")
class VantageCoverage:
    vantage: Vantage = strawberry.field(description="The vantage point.")
    reported: bool = strawberry.field(description="Whether anything came from it.")
    call_count: int = strawberry.field(description=f"How many of the latest {ROWS_READ:,} calls it saw.")
    is_gap: bool = strawberry.field(description="Whether its silence leaves something in the conversation unproven.")
    explanation: str = strawberry.field(description="What that means, in plain words.")


@strawberry.type
class CoverageQueries:
    @strawberry.field(description="What each vantage point saw of one session; empty where there is no such one.")
    async def coverage(
        self,
        info: Info,
        conversation_id: Annotated[strawberry.ID, strawberry.argument(description="As in `ToolCall.conversationId`.")],
    ) -> list[VantageCoverage]:
        return await coverage_of(info.context, id_or_none(conversation_id))


async def coverage_of(context: Context, conversation_id: UUID | None) -> list[VantageCoverage]:
    rows = await context.load(_seen_by_conversation, conversation_id)
    return list(_explained(rows[0])) if rows else []


def _explained(seen: Any) -> Iterator[VantageCoverage]:
    counts = {vantage: getattr(seen, vantage.name) for vantage in _SLOTS}
    reported = {vantage for vantage, count in counts.items() if count} | set(map(Vantage, seen.event_vantages or ()))
    reported |= {Vantage.GATEWAY} if seen.has_requests else set()
    for vantage, count in counts.items() if reported else ():
        is_gap, text = (False, _SEEN[vantage]) if vantage in reported else _silence(vantage, reported, seen)
        if vantage is Vantage.HOOK and count and not seen.hook_runs and seen.intended:
            is_gap, text = True, "Hooks reported calls before they ran, and none after, so those calls stay intended."
        yield VantageCoverage(
            vantage=vantage, reported=vantage in reported, call_count=count, is_gap=is_gap, explanation=text
        )


def _silence(vantage: Vantage, reported: set[Vantage], seen: Any) -> tuple[bool, str]:
    if vantage is Vantage.GATEWAY:
        return True, (
            "No model request went through the gateway, so nothing proves that the model asked for these calls, and "
            "those that ran are unattested. `toolledger connect CLIENT --gateway` routes a client through it."
        )
    if vantage is Vantage.HOOK and Vantage.TRANSCRIPT in reported:
        return False, "No hooks from this client, so no policy judged its builtin tools. The transcript has their runs."
    if vantage is Vantage.HOOK and Vantage.TELEMETRY in reported:
        return False, "No hooks from this client, so no policy judged its builtin tools. Its telemetry has their runs."
    if vantage is Vantage.TELEMETRY:
        return False, "No OpenTelemetry came. It is needed only for an agent that has no hooks."
    if vantage is Vantage.HOOK:
        fate = "stay intended, and no rule can stop them" if Vantage.GATEWAY in reported else "are not seen at all"
        return True, f"No hooks from this client, so builtin tools {fate}. `toolledger connect CLIENT` installs them."
    if vantage is Vantage.TRANSCRIPT:
        return False, "No transcript was imported. One is needed only for what happened before recording began."
    if not seen.mcp_calls:
        return False, "No MCP tool was called, so it had nothing to see."
    if vantage is Vantage.IN_PROCESS:
        return False, "No MCP server reported its own runs. Only one that uses toolledger's SDK does."
    if Vantage.IN_PROCESS in reported:
        return False, "No MCP call went through the tap, but the tools reported their own runs."
    return True, (
        "No MCP call went through the tap, so MCP results are known only as the client passed them on. "
        "`toolledger connect CLIENT --tap` routes a client's servers through it."
    )


async def _seen_by_conversation(context: Context, conversation_ids: list[UUID]) -> dict[UUID, list[Any]]:
    def seen(conversation_id: Any) -> AnySelect:
        def of(table: Any, *columns: Any) -> AnySelect:
            rows: AnySelect = Select(*columns).where(
                table.workspace == context.workspace, table.conversation_id == conversation_id
            )
            return rows.correlate_except(table).order_by(table.id.desc()).limit(ROWS_READ)

        def with_slots(mask: int) -> Any:
            return func.count().filter(calls.c.slots.bitwise_and(mask) != 0)

        calls = of(CallRow, CallRow.slots, CallRow.server, CallRow.state).lateral()
        events = of(EventRow, EventRow.vantage).lateral()
        return Select(
            *(with_slots(mask).label(vantage.name) for vantage, mask in _SLOTS.items()),
            with_slots(slots.HOOK_RUN).label("hook_runs"),
            func.count().filter(calls.c.state == "intended").label("intended"),
            func.count(calls.c.server).label("mcp_calls"),
            select(func.array_agg(events.c.vantage.distinct())).scalar_subquery().label("event_vantages"),
            exists(of(RequestRow, RequestRow.id)).label("has_requests"),
        ).select_from(calls)

    return await rows_by_key(context, conversation_ids, [col(CallRow.conversation_id)], seen)
