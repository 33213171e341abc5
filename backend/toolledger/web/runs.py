"""Judging and recording the calls that a server's vantage point sees, and overflowing their oversized results."""

import asyncio
import logging
from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from toolledger.artifacts import overflow
from toolledger.artifacts.slices import Outline
from toolledger.clients import mcp_tool
from toolledger.errors import BadInput, TooLarge, ToolledgerError, Unavailable
from toolledger.hashing import hash_of
from toolledger.jsondoc import Json
from toolledger.ledger import Receipt, Report
from toolledger.principal import Principal
from toolledger.sightings import Decision, Kind, Sighting, Tool, Vantage
from toolledger.web.services import Services
from toolledger.wires.mcp import oversize
from toolledger.wires.mcp.calls import Call, Ending
from toolledger.wires.mcp.messages import error_result

log = logging.getLogger(__name__)


class Runs:
    """The `Recorder` for one user and one vantage point."""

    def __init__(self, services: Services, principal: Principal, vantage: Vantage) -> None:
        self._services, self._ledger = services, services.ledger
        self._principal, self._vantage = principal, vantage

    async def decide(self, call: Call, *, late: bool = False) -> Decision:
        start = self._sighting(call, Kind.START, datetime.now(UTC))
        return await self._ledger.judge(self._principal, start, size=call.size, late=late)

    async def judge(self, call: Call) -> None:
        """Raises Unavailable for a call that would run while nothing can be recorded."""
        call.decision = await self.decide(call)
        call.budget = self._services.config.mcp.budget(call.server, call.tool)
        if not call.is_denied:
            self._ledger.require_available()

    async def record(self, ending: Ending) -> Json:
        """A tool that has run delivers its result whatever happens here; the writer goes on trying after an outage."""
        replacement = None
        try:
            run, replacement = await self._bounded(ending)
            await self._commit(run, ending, persistent=True)
        except Unavailable as outage:
            log.warning("A call was answered before it could be recorded: %s", outage)
        except Exception:
            log.exception("A call was answered, but could not be recorded")
        return replacement

    async def record_report(self, ending: Ending) -> Json:
        """Like `record`, for a sender that keeps its report and tries again if this raises."""
        self._ledger.require_available()
        run, replacement = await self._bounded(ending)
        await self._commit(run, ending, persistent=False)
        return replacement

    async def record_late(self, ending: Ending) -> None:
        """The model has long had its answer. Of an oversized result it got only the start, so this is the only copy."""
        run, is_oversized = await self._ledger.compute(ending.size, partial(self._run, ending))
        try:
            await self._commit(replace(run, retained=is_oversized), ending, persistent=False)
        except TooLarge:
            await self._commit(run, ending, persistent=False)

    async def _bounded(self, ending: Ending) -> tuple[Sighting, Json]:
        """The sighting to record, and what the model gets if not the result itself."""
        run, is_oversized = await self._ledger.compute(ending.size, partial(self._run, ending))
        if not is_oversized:
            return run, None
        try:
            pointer = await self._overflow(run, ending)
        except Exception as error:
            is_foreseen = isinstance(error, ToolledgerError)
            log.warning("An oversized result could not be kept: %s", error, exc_info=not is_foreseen)
            cause = str(error) if is_foreseen else "an internal error"
            start = partial(oversize.start_of, run.result, cause, ending.output_schema)
            return run, await self._ledger.compute(ending.size, start)
        return replace(run, result=pointer, overflowed=True), pointer

    async def _overflow(self, run: Sighting, ending: Ending) -> Json:
        """Store the whole result as an execution of its own, and return the pointer to it."""
        self._ledger.require_available()
        origin = {"server": run.tool.server, "tool": run.tool.name, "overflowed_from": ending.execution_id}
        whole = replace(
            run,
            tool=Tool(run.tool.name, origin, run.tool.server),
            delivery=hash_of(run.delivery, "whole"),
            execution_id=f"{ending.call.id}_whole",
            parent_id=ending.execution_id,
            call_id=None,
            decision=None,
            duration_ms=None,
            overflowed=False,
            retained=True,
        )
        [placed] = (await self._commit(whole, ending, persistent=False)).sightings
        if not (placed.result and placed.result.digest) or placed.result.missing:
            raise ToolledgerError("the result could not be scanned")
        pointer = partial(
            overflow.pointer_result,
            run.result.value,
            placed.retained_body,
            digest=placed.result.digest,
            size=placed.result.size,
            console_url=f"{self._services.public_url}/admin/artifacts/{placed.call_id or ''}",
            output_schema=ending.output_schema,
            count=run.result.count,
        )
        return await asyncio.to_thread(pointer)

    async def _commit(self, run: Sighting, ending: Ending, *, persistent: bool) -> Receipt:
        size = ending.call.size + (ending.size if isinstance(run.result, Outline) else 0)
        return await self._ledger.record(self._principal, Report([run]), size=size, persistent=persistent)

    def _run(self, ending: Ending) -> tuple[Sighting, bool]:
        """The sighting, with an outline of its result, and whether that is oversized."""
        call = ending.call
        run = self._sighting(call, Kind.START if call.is_denied else Kind.RUN, datetime.fromtimestamp(ending.at, UTC))
        run.execution_id, run.decision, run.duration_ms = ending.execution_id, call.decision, ending.duration_ms
        run.outcome, run.overflowed = ending.outcome, oversize.is_pointer(ending.result)
        try:
            run.result = Outline(ending.result)
            return run, ending.is_answer and ending.size > call.budget and oversize.is_oversized(
                run.result, call.budget
            )
        except BadInput as error:
            run.result = error_result(f"The result was passed on, but could not be read: {error}")
            return run, False

    def _sighting(self, call: Call, kind: Kind, at: datetime) -> Sighting:
        return Sighting(
            kind=kind,
            vantage=self._vantage,
            at=at,
            tool=mcp_tool(call.server, call.tool, call.arguments),
            delivery=hash_of(call.id),
            client=call.client,
            session_id=call.session_id,
            trace_id=call.trace_id,
            call_id=call.call_id,
            parent_id=call.parent_id,
        )
