"""`POST /reports`: the SDK and `mcp wrap` ask whether a call may run, and tell how it ended."""

import hmac
import time
from base64 import b64decode, b64encode
from datetime import UTC, datetime
from functools import partial

import msgspec

from toolledger.auth import require
from toolledger.errors import NotFound, WrongMethod
from toolledger.hashing import hash_of
from toolledger.jsondoc import Json
from toolledger.principal import Principal, Role
from toolledger.sightings import Decision, Vantage
from toolledger.web.exchange import Exchange
from toolledger.web.feature import Feature
from toolledger.web.runs import Runs
from toolledger.web.services import Services
from toolledger.wires.mcp.calls import ToolRequest
from toolledger.wires.mcp.reports import JUDGE_ROUTE, REPORT_ROUTE, Judged, read_proposed, read_report


def feature(services: Services) -> Feature:
    return Feature(raw_handlers={REPORT_ROUTE: partial(_handle, services)})


async def _handle(services: Services, exchange: Exchange) -> None:
    principal = services.auth.identify(exchange.headers)
    require(principal, Role.CLIENT)
    if exchange.path not in (REPORT_ROUTE, JUDGE_ROUTE):
        raise NotFound("no such route")
    if exchange.method != "POST":
        raise WrongMethod("reports are sent with POST")
    exchange.awaits_verdict_for(principal)
    body = await exchange.body()
    if exchange.path == JUDGE_ROUTE:
        await exchange.answer_json(200, await _judge(services, principal, body))
    else:
        await exchange.answer_json(200, await record_report(services, principal, body, datetime.now(UTC)))


async def _judge(services: Services, principal: Principal, body: bytes) -> Judged:
    """A denial does not wait for the database, or a slow one would let the tool run. Its sender reports it back."""
    proposed = await services.ledger.compute(len(body), partial(read_proposed, body))
    call = proposed.call
    runs = Runs(services, principal, Vantage(proposed.vantage))
    await runs.judge(call)
    if not call.is_denied:
        await runs.record_start(call, time.time())
    decision = b64encode(msgspec.msgpack.encode(call.decision)).decode()
    return Judged(call.decision, f"{decision}.{_signature(services, principal, call, decision)}", call.budget)


async def record_report(
    services: Services, principal: Principal, body: bytes, at: datetime, *, late: bool = False
) -> Json:
    """Returns what the model is to get in the place of the result, if anything. A `late` report was spooled at `at`."""
    reported = await services.ledger.compute(len(body), partial(read_report, body))
    runs, completion = Runs(services, principal, Vantage(reported.vantage)), reported.completion
    call, completion.at = completion.call, max(at.timestamp() - reported.age, 0)
    if reported.event == "withdrawal":
        return await runs.withdraw(call)
    call.decision = _decision_in_ticket(services, principal, call) or await runs.decide(call, late=True)
    if reported.event == "start" or call.is_denied:
        return await runs.record_start(call, completion.at)
    return await (runs.record_late(completion) if late else runs.record_report(completion))


def _signature(services: Services, principal: Principal, call: ToolRequest, decision: str) -> str:
    signed = hash_of(principal.workspace, principal.user, call.id, call.server, call.tool, decision)
    return hmac.digest(services.auth.secret("ticket"), signed, "sha256").hex()


def _decision_in_ticket(services: Services, principal: Principal, call: ToolRequest) -> Decision | None:
    decision, _, signature = (call.ticket or "").partition(".")
    if not (signature.isascii() and hmac.compare_digest(signature, _signature(services, principal, call, decision))):
        return None
    return msgspec.msgpack.decode(b64decode(decision), type=Decision)
