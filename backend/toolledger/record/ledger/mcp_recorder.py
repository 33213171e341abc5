"""Judges and records the MCP calls that the tap or a server reports, and swaps oversized results for pointers."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from asyncpg import Record
from msgspec.structs import replace

from toolledger.common import clock
from toolledger.common.errors import BadInput, TooLarge, ToolledgerError, Unavailable
from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json
from toolledger.common.offload import offload
from toolledger.common.principal import Principal, console_path
from toolledger.common.sightings import Decision, Kind, Sighting, Tool, Vantage
from toolledger.config.mcp import McpSettings
from toolledger.record.ledger import Ledger, Receipt, Report
from toolledger.record.ledger.keys import id_key
from toolledger.record.ledger.revision import Revision, revise
from toolledger.record.ledger.served import rows_by_key
from toolledger.record.ledger.tool_definitions import offer_of_listing
from toolledger.rules.artifacts import overflow
from toolledger.rules.artifacts.slices import Outline
from toolledger.rules.clients import mcp_tool
from toolledger.store.database import Database
from toolledger.wires.mcp import oversize
from toolledger.wires.mcp.calls import Completion, ToolRequest
from toolledger.wires.mcp.messages import error_result
from toolledger.wires.mcp.open_calls import in_scope

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class RecorderServices:
    """What all the recorders of one process share."""

    ledger: Ledger
    database: Database
    settings: McpSettings
    public_url: str
    on_change: Callable[[str], None]
    """Is told the workspace whose rows have changed."""


class McpRecorder:
    """The `Recorder` for one user and one vantage point."""

    def __init__(
        self, services: RecorderServices, principal: Principal, vantage: Vantage, scope: bytes | None = None
    ) -> None:
        """With the `scope` of the tap's session, a start can be found by its handle."""
        self._services, self._ledger = services, services.ledger
        self._principal, self._vantage, self._scope = principal, vantage, scope
        self._input_scan: object = None  # of the call judged last; the ledger checks that it is of the same input

    def note_tools(self, server: str, listing: Json) -> None:
        self._ledger.tool_definitions.note(offer_of_listing(self._principal, self._vantage, server, listing))

    async def decide(self, call: ToolRequest, *, late: bool = False) -> Decision:
        start = self._sighting(call, Kind.START, clock.now())
        decision = await self._ledger.judge(self._principal, start, size=call.size, late=late)
        self._input_scan = start.input_scan
        return decision

    async def judge(self, call: ToolRequest) -> None:
        call.decision = await self.decide(call)
        call.budget = self._services.settings.budget(call.server, call.tool)

    async def start(self, call: ToolRequest, handle: bytes | None) -> None:
        """Raises Unavailable for a call that would run while nothing can be recorded."""
        await self.judge(call)
        key = in_scope(self._scope, handle) if self._scope and handle and not call.is_denied else None
        try:
            await self.record_start(call, clock.timestamp(), key, persistent=call.is_denied)
        except Unavailable:
            if not call.is_denied:
                raise

    async def record_start(
        self, call: ToolRequest, at: float, handle: bytes | None = None, *, persistent: bool = False
    ) -> None:
        start = self._sighting(call, Kind.START, datetime.fromtimestamp(at, UTC))
        start.execution_id, start.decision, start.handle = call.id, call.decision, handle
        await self._ledger.record(self._principal, Report([start]), size=call.size, persistent=persistent)

    async def withdraw(self, call: ToolRequest) -> None:
        workspace, database = self._principal.workspace, self._services.database
        rows = await self._rows_of(call.id)
        await revise(database, workspace, rows, partial(Revision.withdraw_start, execution_id=call.id))
        self._services.on_change(workspace)

    async def record(self, completion: Completion) -> Json:
        """Never raises, so that a tool that has run delivers its result. After an outage the writer tries again."""
        replacement = None
        try:
            run, replacement = await self._bounded(completion)
            await self._commit(run, completion, persistent=True)
        except Unavailable as outage:
            log.warning("A call was answered before it could be recorded: %s", outage)
        except Exception:
            log.exception("A call was answered, but could not be recorded")
        return replacement

    async def record_report(self, completion: Completion) -> Json:
        """Like `record`, for a sender that keeps its report and tries again if this raises."""
        self._ledger.require_available()
        run, replacement = await self._bounded(completion)
        await self._commit(run, completion, persistent=False)
        return replacement

    async def record_late(self, completion: Completion) -> None:
        """For a report from the spool. The model got only the start of an oversized result, so the whole is kept."""
        run, is_oversized = await offload(completion.size, partial(self._run, completion))
        try:
            await self._commit(replace(run, retained=is_oversized), completion, persistent=False)
        except TooLarge:
            await self._commit(run, completion, persistent=False)

    async def _bounded(self, completion: Completion) -> tuple[Sighting, Json]:
        """The sighting to record, and what the model gets if not the result itself."""
        run, is_oversized = await offload(completion.size, partial(self._run, completion))
        if not is_oversized:
            return run, None
        try:
            pointer = await self._overflow(run, completion)
        except Exception as error:
            is_foreseen = isinstance(error, ToolledgerError)
            log.warning("An oversized result could not be kept: %s", error, exc_info=not is_foreseen)
            cause = str(error) if is_foreseen else "an internal error"
            start = partial(oversize.start_of, run.result, cause, completion.output_schema)
            return run, await offload(completion.size, start)
        return replace(run, result=pointer, overflowed=True), pointer

    async def _overflow(self, run: Sighting, completion: Completion) -> Json:
        """Store the whole result as an execution of its own, and return the pointer to it."""
        self._ledger.require_available()
        origin = {"server": run.tool.server, "tool": run.tool.name, "overflowed_from": completion.execution_id}
        whole_id = f"{completion.call.id}_whole"
        whole = replace(
            run,
            tool=Tool(run.tool.name, origin, run.tool.server),
            delivery=hash_of(run.delivery, "whole"),
            execution_id=whole_id,
            parent_id=completion.execution_id,
            call_id=None,
            decision=None,
            duration_ms=None,
            overflowed=False,
            lacks_input=False,
            retained=True,
        )
        [placed] = (await self._commit(whole, completion, persistent=False)).sightings
        if not (placed.result and placed.result.digest) or placed.result.missing:
            raise ToolledgerError("the result could not be scanned")
        id, digest, size = placed.call_id, placed.result.digest, placed.result.size
        if id is None:  # the result has been fetched or replayed again
            kept = [row for row in await self._rows_of(whole_id) if not row["body_missing"]]
            if not kept:
                raise ToolledgerError("the result is no longer kept")
            id, digest, size = kept[0]["id"], kept[0]["artifact_digest"], kept[0]["artifact_bytes"]
        pointer = partial(
            overflow.pointer_result,
            run.result.value,
            placed.retained_body,
            digest=digest,
            size=size,
            console_url=self._services.public_url + console_path(self._principal.workspace, f"artifacts/{id}"),
            output_schema=completion.output_schema,
            count=run.result.count,
        )
        return await asyncio.to_thread(pointer)

    async def _rows_of(self, execution_id: str) -> list[Record]:
        async with self._services.database.transaction() as connection:
            return await rows_by_key(
                connection, self._principal.workspace, [id_key(execution_id)], self._principal.user
            )

    async def _commit(self, run: Sighting, completion: Completion, *, persistent: bool) -> Receipt:
        self._input_scan = None  # or a long session would keep its last input in memory
        size = completion.call.size + (completion.size if isinstance(run.result, Outline) else 0)
        return await self._ledger.record(self._principal, Report([run]), size=size, persistent=persistent)

    def _run(self, completion: Completion) -> tuple[Sighting, bool]:
        """The sighting, with an outline of its result, and whether that is oversized."""
        call = completion.call
        run = self._sighting(call, Kind.RUN, datetime.fromtimestamp(completion.at, UTC))
        run.execution_id, run.duration_ms, run.basis = completion.execution_id, completion.duration_ms, completion.basis
        run.lacks_input = call.is_restored
        if not self._scope:  # the start of a call that another process reports may never have arrived
            run.decision = call.decision
        run.outcome, run.overflowed = completion.outcome, oversize.is_pointer(completion.result)
        run.refuse(completion.refusal)
        try:
            run.result = Outline(completion.result)
            return run, completion.is_answer and completion.size > call.budget and oversize.is_oversized(
                run.result, call.budget
            )
        except BadInput as error:
            run.result = error_result(f"The result was passed on, but could not be read: {error}")
            return run, False

    def _sighting(self, call: ToolRequest, kind: Kind, at: datetime) -> Sighting:
        return Sighting(
            kind=kind,
            vantage=self._vantage,
            at=at,
            tool=mcp_tool(call.server, call.tool, call.arguments),
            delivery=hash_of(call.id),
            client=call.client,
            session_id=call.session_id,
            trace_id=call.trace_id,
            parent_span_id=call.span_id,
            call_id=call.call_id,
            parent_id=call.parent_id,
            hints=call.hints,
            input_scan=self._input_scan,
        )
