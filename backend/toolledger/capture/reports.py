"""`POST /reports`: the SDK and `mcp wrap` ask whether a call may run, and tell how it ended."""

import hmac
from base64 import b64decode, b64encode
from datetime import datetime
from functools import partial

import msgspec
from litestar import Response, post

from toolledger.capture.tap.stored_calls import StoredCalls, scope_of
from toolledger.common import clock
from toolledger.common.hashing import hash_of
from toolledger.common.jsondoc import Json
from toolledger.common.offload import offload
from toolledger.common.principal import Principal
from toolledger.common.sightings import Decision, Vantage
from toolledger.record.ledger.served import served_calls
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request, json_response, read_body
from toolledger.web.services import Services
from toolledger.wires.mcp.calls import ToolRequest
from toolledger.wires.mcp.open_calls import KnownCall
from toolledger.wires.mcp.reports import (
    HANDLES_ROUTE,
    JUDGE_ROUTE,
    REPORT_ROUTE,
    TOOLS_ROUTE,
    Judged,
    read_handle_request,
    read_listed,
    read_proposed,
    read_report,
)


def feature(_: Services) -> Feature:
    return Feature(handlers=[report_call, judge_call, use_handle, report_tools])


@post(REPORT_ROUTE)
async def report_call(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    body = await read_body(request, verdict_for=client)
    return json_response(await record_report(services, client, body, clock.now()))


@post(JUDGE_ROUTE)
async def judge_call(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    return json_response(await _judge(services, client, await read_body(request, verdict_for=client)))


@post(HANDLES_ROUTE)
async def use_handle(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    return json_response(await _use_handle(services, client, await read_body(request, verdict_for=client)))


@post(TOOLS_ROUTE)
async def report_tools(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    body = await read_body(request)
    listed = await offload(len(body), partial(read_listed, body))
    services.mcp_recorder(client, Vantage(listed.vantage)).note_tools(listed.server, listed.listing)
    return json_response(None)


async def _judge(services: Services, principal: Principal, body: bytes) -> Judged:
    """A denial does not wait for the database, or a slow one would let the tool run. Its sender reports it back."""
    proposed = await offload(len(body), partial(read_proposed, body))
    call = proposed.call
    recorder = services.mcp_recorder(principal, Vantage(proposed.vantage))
    await recorder.judge(call)
    if not call.is_denied:
        await recorder.record_start(call, clock.timestamp())
    decision = b64encode(msgspec.msgpack.encode(call.decision)).decode()
    return Judged(call.decision, f"{decision}.{_signature(services, principal, call, decision)}", call.budget)


async def _use_handle(services: Services, principal: Principal, body: bytes) -> Json:
    asked = await offload(len(body), partial(read_handle_request, body))
    scope = scope_of(services, principal, Vantage.IN_PROCESS, asked.server)
    calls, found = StoredCalls(services, principal, scope, scope), list[KnownCall]()
    if asked.action == "remember":
        await calls.remember(ToolRequest(id=asked.execution_id, server="", tool=""), [asked.handle])
    elif asked.action == "find":
        found = await calls.find(asked.handle)
    elif call := await calls.claim(asked.handle):
        found = [KnownCall(call)]
    for known in found:
        known.call.arguments = None  # a client's token does not read the ledger
    return msgspec.to_builtins(found)


async def _stored_input(services: Services, principal: Principal, call: ToolRequest) -> Json:
    async with services.database.transaction() as connection:
        found = await served_calls(connection, principal.workspace, principal.user, [call.id])
    return found[0].input if found else None


async def record_report(
    services: Services, principal: Principal, body: bytes, at: datetime, *, late: bool = False
) -> Json:
    """Returns what the model is to get in the place of the result, if anything. A `late` report was spooled at `at`."""
    reported = await offload(len(body), partial(read_report, body))
    recorder, completion = services.mcp_recorder(principal, Vantage(reported.vantage)), reported.completion
    call, completion.at = completion.call, max(at.timestamp() - reported.age, 0)
    if reported.event == "withdrawal":
        return await recorder.withdraw(call)
    if call.is_restored:
        call.arguments, call.decision = await _stored_input(services, principal, call), None
    else:
        call.decision = _decision_in_ticket(services, principal, call) or await recorder.decide(call, late=True)
    if reported.event == "start" or call.is_denied:
        return await recorder.record_start(call, completion.at)
    return await (recorder.record_late(completion) if late else recorder.record_report(completion))


def _signature(services: Services, principal: Principal, call: ToolRequest, decision: str) -> str:
    signed = hash_of(principal.workspace, principal.user, call.id, call.server, call.tool, decision)
    return hmac.digest(services.auth.secret("ticket"), signed, "sha256").hex()


def _decision_in_ticket(services: Services, principal: Principal, call: ToolRequest) -> Decision | None:
    decision, _, signature = (call.ticket or "").partition(".")
    if not (signature.isascii() and hmac.compare_digest(signature, _signature(services, principal, call, decision))):
        return None
    return msgspec.msgpack.decode(b64decode(decision), type=Decision)
