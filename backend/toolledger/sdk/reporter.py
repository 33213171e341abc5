"""The `Recorder` for a process other than the server's. Whatever becomes of the server, the tool is answered."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

import msgspec
from msgspec.structs import replace

from toolledger.common import jsondoc
from toolledger.common.errors import BadInput
from toolledger.common.jsondoc import Json
from toolledger.common.sightings import Basis, Outcome, Vantage
from toolledger.rules.artifacts.slices import Outline
from toolledger.sdk.courier import Courier
from toolledger.wires.mcp.calls import Completion, ToolRequest, complete
from toolledger.wires.mcp.messages import MAX_PACKET_BYTES, PAST_THE_LIMIT, error_result
from toolledger.wires.mcp.reports import (
    JUDGE_ROUTE,
    REPORT_ROUTE,
    TOOLS_ROUTE,
    Event,
    Judged,
    encode_listed,
    encode_proposed,
    encode_report,
)

Budgets = int | Mapping[str, int] | None
"""Bytes for every tool, or for some by name. The server's config file has the rest."""

_AWAY = "toolledger did not answer, so there is no link to the whole result."


class Reporter:
    def __init__(self, courier: Courier, vantage: Vantage, budgets: Budgets) -> None:
        self._courier, self._vantage, self._budgets = courier, vantage, budgets
        self._servers_budgets: dict[str, int] = {}

    async def start(self, call: ToolRequest, handle: bytes | None) -> None:
        await asyncio.to_thread(self.report_start, call)

    def report_start(self, call: ToolRequest) -> None:
        if answer := self._courier.ask(JUDGE_ROUTE, encode_proposed(self._vantage, call)):
            with suppress(msgspec.DecodeError):
                judged = msgspec.json.decode(answer, type=Judged)
                call.decision, call.ticket = judged.decision, judged.ticket
                self._servers_budgets[call.tool] = judged.budget
        if call.decision is None:
            self._courier.postpone(REPORT_ROUTE, self._encoded(call, "start"))
        elif call.is_denied:
            self._courier.report(REPORT_ROUTE, self._encoded(call, "start"))
        own = self._budgets.get(call.tool) if isinstance(self._budgets, Mapping) else self._budgets
        call.budget = own or self._servers_budgets.get(call.tool, call.budget)

    async def withdraw(self, call: ToolRequest) -> None:
        await asyncio.to_thread(self._courier.report, REPORT_ROUTE, self._encoded(call, "withdrawal"))

    async def record(self, completion: Completion) -> Json:
        return await asyncio.to_thread(self.report_end, completion)

    def note_tools(self, server: str, listing: Json) -> None:
        """It is not kept for later, as every session lists the tools again."""
        body = encode_listed(self._vantage, server, listing)
        asyncio.get_running_loop().run_in_executor(None, self._courier.ask, TOOLS_ROUTE, body)

    def _encoded(self, call: ToolRequest, event: Event) -> bytes:
        return encode_report(self._vantage, complete(call, Outcome.UNKNOWN, Basis.SILENCE, None, call.began), event)

    def report_end(self, completion: Completion) -> Json:
        body = encode_report(self._vantage, completion)
        completion.size = len(body)
        if len(body) > MAX_PACKET_BYTES:
            note = replace(completion, result=error_result(PAST_THE_LIMIT), is_answer=False)
            self._courier.report(REPORT_ROUTE, encode_report(self._vantage, note))
            return _start_if_oversized(completion, PAST_THE_LIMIT)
        if (answer := self._courier.report(REPORT_ROUTE, body)) is not None:
            with suppress(BadInput):
                return jsondoc.loads(answer)
        return _start_if_oversized(completion, _AWAY) if self._courier.is_set_up else None


def _start_if_oversized(completion: Completion, cause: str) -> Json:
    if completion.size <= completion.call.budget or not completion.is_answer:
        return None
    from toolledger.wires.mcp import oversize  # it loads a schema validator

    with suppress(BadInput):
        if oversize.is_oversized(result := Outline(completion.result), completion.call.budget):
            return oversize.start_of(result, cause, completion.output_schema)
    return None
