"""A row of the ledger."""

import asyncio
from datetime import datetime

import strawberry

from toolledger.api.artifacts import types as artifacts
from toolledger.api.calls import loaders
from toolledger.api.calls.activity import Activity, Lines, activity_of
from toolledger.api.calls.coverage import VantageCoverage, coverage_of
from toolledger.api.calls.decisions import GovernanceDecision, decision_of
from toolledger.api.calls.effects import Effect, effects_of, why_unknown
from toolledger.api.calls.events import HookEvent, event_by_id
from toolledger.api.calls.executions import Execution, execution_of
from toolledger.api.calls.loaders import MAX_RELATED
from toolledger.api.calls.runs import RAN_BY_EVIDENCE, Ran, RunEvidence
from toolledger.api.calls.sightings import Sighting
from toolledger.api.conversations import steps
from toolledger.api.conversations import types as conversations
from toolledger.api.conversations.agents import holders_of
from toolledger.api.conversations.loaders import conversation_by_id
from toolledger.api.conversations.timeline import Around, Before, Position
from toolledger.api.findings import types as findings
from toolledger.api.graph.bodies import stored_json
from toolledger.api.graph.context import Info
from toolledger.api.graph.enums import BodyMissing, CallState, Correlation
from toolledger.api.graph.fields import column, derived, row_id, row_time
from toolledger.api.graph.paging import After, Connection, First
from toolledger.api.graph.scalars import JSON, id_text
from toolledger.api.integrity.seals import Seal, seal_by_call
from toolledger.api.links import ArtifactLink, ConversationLink, FindingLink, RequestLink, StepLink
from toolledger.api.requests import types as requests
from toolledger.api.requests.loaders import request_by_id
from toolledger.common.sightings import Verdict
from toolledger.record.ledger.join import explain
from toolledger.record.ledger.joined_call import JoinedCall
from toolledger.store.call_effects import PARTIAL
from toolledger.store.tables.calls import CallRow
from toolledger.store.tables.effects import Flag


@strawberry.type(description="One tool call, counted once however many places saw it.")
class ToolCall:
    row: strawberry.Private[CallRow]

    user: str = column("Whose token recorded it.", "user_name")
    state: CallState = column("How much of it was seen.")
    run_evidence: RunEvidence = column("What `ran` rests on.")
    unjudged: bool = column("It ran or got a result, and no policy was asked beforehand. False where `ran` is NO.")
    tool: str = column("The tool's own name, without the prefix that a client gives MCP tools.")
    server: str | None = column("The MCP server; null for a builtin tool, or where the client gives no sign.")
    client: str | None = column("Such as claude-code or codex; null where it is not known.")
    tool_use_id: str | None = column("The client's or provider's id for the call; null where it has none.")
    session_id: str | None = column("The client's session id.")
    trace_id: str | None = column("The trace id that the client sent.")
    skill: str | None = column("The skill last invoked in the session before the call.")
    agent_id: str | None = column("The sub-agent that made it; null for the main agent.")
    correlation: Correlation = column("How surely its sightings were joined.")
    failed: bool = column("Whether it failed, or its result is an error.")
    secret_count: int = column("Secrets redacted from its input and its artifact.")
    input_summary: str | None = column("The part of the input that says most, in one line.")
    incomplete: bool = column("The stream ended before the model had finished asking; the input is what had arrived.")
    parent_inferred: bool = column("Whether `parent` was found by time rather than by an id.")
    project: str | None = column("Its repository's remote as host/owner/name, or else a folder; null if not known.")
    cwd: str | None = column("Its working directory, or else its session's first; null if not known.")
    branch: str | None = column("The git branch that was checked out; null if none was, or it is not known.")
    machine: str | None = column("The name of the client's machine; null if not known.")

    id = row_id("Also its artifact's id. After two rows merge, both ids go on working.")
    created_at = row_time("The time of the sighting that made the row. Lists and time ranges go by it.")

    @derived("Whether it ran. The state INTENDED says only that nobody reported a run.")
    def ran(self) -> Ran:
        return RAN_BY_EVIDENCE[self.row.run_evidence]  # type: ignore[attr-defined]

    @derived("What its input says that it does. A script's inner doings are not among them.", exported=True)
    def effects(self) -> list[Effect]:
        return effects_of(self.row)

    @derived("Why `effects` and `risks` may be incomplete, as a sentence; null where the input says it all.")
    def effects_unknown(self) -> str | None:
        return why_unknown(self.row)

    @derived("Names such as history-rewrite, worst first.")
    def risks(self) -> list[str]:
        return self.row.risks or []

    @derived("It failed or was stopped, or nothing shows that it ran. Counts of changed files leave it out.")
    def attempted(self) -> bool:
        return bool((self.row.effect_flags or 0) & Flag.ATTEMPT)

    @strawberry.field(
        description="Where it sends data out: the last call of its session that had met a secret or a credential file."
    )
    async def sent_after_secret(self, info: Info) -> "ToolCall | None":
        met = await loaders.sent_after(info.context, self.row)
        return call_or_none(await info.context.load(loaders.call_by_id, met))

    @strawberry.field(description="The id of `sentAfterSecret`.", metadata={"exported": True})
    async def sent_after_secret_id(self, info: Info) -> strawberry.ID | None:
        return id_text(await loaders.sent_after(info.context, self.row))

    @strawberry.field(description="By its timed run, or else when its start was seen; null where neither was.")
    async def started_at(self, info: Info) -> datetime | None:
        sightings = await info.context.load(loaders.sightings_by_call, self.row.id)
        return JoinedCall(self.row.id, sightings).started_at if sightings else None

    @derived("The conversation that it belongs to; null where no session or thread is known.")
    def conversation_id(self) -> strawberry.ID | None:
        return id_text(self.row.conversation_id)

    @derived("The id of `request`.")
    def request_id(self) -> strawberry.ID | None:
        return id_text(self.row.request_id)

    @derived("The id of `parent`.")
    def parent_id(self) -> strawberry.ID | None:
        return id_text(self.row.parent_id)

    @derived("Null where nothing reported it as run.")
    def execution(self) -> Execution | None:
        return execution_of(self.row)

    @derived("The best copy of its result, or the reason why it was refused; null where none was seen.")
    def artifact(self) -> ArtifactLink | None:
        return artifacts.artifact_of(self.row)

    @derived("Null where no hook or tap asked the governance chain, and no policy objected in hindsight.")
    def decision(self) -> GovernanceDecision | None:
        return decision_of(self.row)

    @derived("Whether it ran although it was denied.")
    def ran_after_deny(self) -> bool:
        return self.row.verdict == Verdict.DENY and self.row.execution_id is not None

    @strawberry.field(description="The redacted input; null also where `inputMissing` says why it is not kept.")
    async def input(self, info: Info) -> JSON | None:
        return await stored_json(info.context, self.row.input_digest)

    @strawberry.field(description="Its command and output, and its edits as diffs.")
    async def activity(self, info: Info, lines: Lines = 12) -> Activity:
        return await activity_of(info.context, self.row, lines)

    @strawberry.field(description="Why the input is not kept; null where it is.")
    async def input_missing(self, info: Info) -> BodyMissing | None:
        for sighting in await info.context.load(loaders.sightings_by_call, self.row.id) or ():
            if sighting.id == self.row.input_sighting_id and sighting.input and sighting.input.missing:
                return BodyMissing(sighting.input.missing)
        return None

    @derived("Whether `input` is only a part of it, as telemetry may shorten an input.")
    def input_is_partial(self) -> bool:
        return self.row.effects_unknown == PARTIAL

    @strawberry.field(description=f"What the scanners found in the input; the first {MAX_RELATED:,}.")
    async def input_findings(self, info: Info) -> list[FindingLink]:
        return await findings.findings_in(info.context, self.row.input_sighting_id, "input")

    @strawberry.field(description="The request in whose response the model asked for this call.")
    async def request(self, info: Info) -> RequestLink | None:
        return requests.request_or_none(await info.context.load(request_by_id, self.row.request_id))

    @derived("Whether it ran unattested in a session that used the gateway, and was not imported.")
    def bypassed(self) -> bool:
        return self.row.state == "unattested" and bool(self.row.bypassed)  # type: ignore[attr-defined]

    @strawberry.field(description="Null where no session or thread is known.")
    async def conversation(self, info: Info) -> ConversationLink | None:
        row = await info.context.load(conversation_by_id, self.row.conversation_id)
        return None if row is None else conversations.Conversation(row=row)

    @strawberry.field(description="The last prompt before it, or before the call that holds it; null if none was seen.")
    async def prompt(self, info: Info) -> StepLink | None:
        *_, call = self.row, *await holders_of(info.context, self.row.id)
        place = (call.conversation_id, call.id) if call.conversation_id else None
        return await info.context.load(steps.prompt_by_call, place)

    @strawberry.field(description="Its inner calls, and the steps of the sub-agent that it started, oldest first.")
    async def nested_steps(
        self, info: Info, first: First = None, after: After = None, before: Before = None, around: Around = None
    ) -> Connection[StepLink]:
        return await steps.steps_under(info.context, self.row, Position(first, after, before, around))

    @strawberry.field(description="The calls whose `nestedSteps` lead to it, innermost first.")
    async def folded_under(self, info: Info) -> "list[ToolCall]":
        return [ToolCall(row=row) for row in (await holders_of(info.context, self.row.id))[1:]]

    @strawberry.field(description="What each vantage point saw of its session; empty where that is not known.")
    async def coverage(self, info: Info) -> list[VantageCoverage]:
        return await coverage_of(info.context, self.row.conversation_id)

    @strawberry.field(description="The call that this one ran inside, or overflowed from.")
    async def parent(self, info: Info) -> "ToolCall | None":
        return call_or_none(await info.context.load(loaders.call_by_id, self.row.parent_id))

    @strawberry.field(description=f"The calls that have this one as `parent`, oldest first; up to {MAX_RELATED:,}.")
    async def children(self, info: Info) -> "list[ToolCall]":
        return [ToolCall(row=row) for row in await info.context.load(loaders.calls_by_parent, self.row.id) or ()]

    @strawberry.field(description="The call that started the sub-agent which made this one.")
    async def spawned_by(self, info: Info) -> "ToolCall | None":
        agents = [(self.row.user_name, agent) for agent in (self.row.agent_id, self.row.session_id) if agent]
        found = await asyncio.gather(*(info.context.load(loaders.spawner_by_agent, agent) for agent in agents))
        return call_or_none(next((rows[0] for rows in found if rows and rows[0].id != self.row.id), None))

    @strawberry.field(description=f"The calls of the sub-agent that this one started; the first {MAX_RELATED:,}.")
    async def spawned_calls(self, info: Info) -> "list[ToolCall]":
        agent = self.row.spawned_agent_id
        rows = await info.context.load(loaders.calls_by_agent, (self.row.user_name, agent) if agent else None)
        return [ToolCall(row=row) for row in rows or () if row.id != self.row.id]

    @strawberry.field(description="Whether it is in the journal as it is shown; null if it has just gone.")
    async def seal(self, info: Info) -> Seal | None:
        return await info.context.load(seal_by_call, self.row.id)

    @strawberry.field(description="Each time that a vantage point saw it, in time order.")
    async def sightings(self, info: Info) -> list[Sighting]:
        sightings = await info.context.load(loaders.sightings_by_call, self.row.id) or ()
        return [Sighting(row=tie.sighting, tie=tie, call=self.row) for tie in explain(sightings)]

    @strawberry.field(description="The hook events that carried its sightings, in time order.")
    async def hook_events(self, info: Info) -> list[HookEvent]:
        sightings = await info.context.load(loaders.sightings_by_call, self.row.id) or ()
        events = await asyncio.gather(*(info.context.load(event_by_id, key) for key in sorted(m.id for m in sightings)))
        return [HookEvent(row=row) for row in events if row]


def call_or_none(row: CallRow | None) -> ToolCall | None:
    return None if row is None else ToolCall(row=row)
