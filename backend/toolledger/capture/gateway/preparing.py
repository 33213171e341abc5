"""Turns a request that has ended into the row and the bodies that are stored for it."""

import hashlib
import logging
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from operator import add, attrgetter
from typing import Any

from msgspec import Struct

from toolledger.capture.gateway.model_request import ModelRequest
from toolledger.capture.gateway.parts import media_bytes
from toolledger.capture.gateway.scanned_request import ScannedRequest, ends_of
from toolledger.capture.gateway.upstream import ProviderRequest
from toolledger.capture.prices import Prices
from toolledger.common import jsondoc
from toolledger.common.hashing import hash_of
from toolledger.common.jsonfields import member, string
from toolledger.common.offload import offload
from toolledger.record.ledger import Ledger
from toolledger.record.ledger.labels import RequestLabels
from toolledger.record.ledger.requests import PreparedRequest
from toolledger.record.ledger.stored_sightings import Missing
from toolledger.rules.scanning import Finding, ScanFailed, Spread
from toolledger.store.bodies import Body
from toolledger.store.tables.requests import Purpose, Status
from toolledger.wires.dialogue import Reply
from toolledger.wires.response import Response
from toolledger.wires.table import Action

ERROR_CHARACTERS = 1000

_SHORT_LABELS = 1000
_TOKEN_KINDS = ("input", "output", "cache_read", "cache_write", "reasoning")
_TOKEN_COLUMNS = tuple(f"{kind}_tokens" for kind in _TOKEN_KINDS)
_KNOWN_AT_END = ("output_tokens", "reasoning_tokens", "cost_microdollars")
_tokens_of = attrgetter(*_TOKEN_KINDS)
_TOKEN_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

log = logging.getLogger(__name__)


class RelayResult(Struct, kw_only=True):
    """How relaying a request ended, and what came back."""

    status: Status
    provider: str
    outgoing: ProviderRequest | None = None
    http_status: int | None = None
    error: str | None = None
    response: Response | None = None
    first_byte_at: datetime | None = None


class Preparer:
    def __init__(self, ledger: Ledger, prices: Prices, payload_cap: Callable[[], int]) -> None:
        self._ledger, self._prices, self._cap = ledger, prices, payload_cap
        self._remembered_labels = lru_cache(4096)(ledger.screen.labels)

    async def prepare(
        self, scanned: ScannedRequest, relayed: RelayResult, thread: str, ended_at: datetime, spread: Spread
    ) -> PreparedRequest:
        request, response = scanned.request, relayed.response
        row = await self._identity(request, relayed) | {
            "thread": thread,
            "prompt": scanned.prompt,
            "brings_notice": scanned.brings_notice,
            "status": relayed.status,
            "http_status": relayed.http_status,
            "tool_call_count": len(response.intents) if response else 0,
            "message_count": len(scanned.messages),
            "first_byte_ms": relayed.first_byte_at and _milliseconds(request.at, relayed.first_byte_at),
            "latency_ms": _milliseconds(request.at, ended_at),
            "request_bytes": len(request.body),
            "request_sha256": scanned.raw.sha256,
        }
        if error := relayed.error:
            row["error"] = await offload(len(error), lambda: self._clean(error, spread))
        bodies, messages = await self._keep_request(scanned, relayed.outgoing, row)
        row["purpose"] = _purpose(scanned, has_tools=row["offered_digest"] is not None)
        findings, earlier = scanned.findings() if relayed.status is not Status.REJECTED else ([], [])
        prepared_request = PreparedRequest(
            row=row,
            bodies=bodies,
            messages=messages,
            turn_ends=scanned.turn_ends,
            findings=findings,
            earlier_findings=earlier,
            is_late_answer=request.endpoint.action is Action.COLLECT,
        )
        if response and relayed.outgoing:
            row |= await self._usage(request, relayed.outgoing, response)
            kept, prepared_request.response_findings = await offload(
                response.content_size, lambda: self._keep_response(response, row, spread)
            )
            bodies += kept
        return prepared_request

    async def _identity(self, request: ModelRequest, relayed: RelayResult) -> dict[str, Any]:
        reply = relayed.response.reply if relayed.response else Reply()
        texts = RequestLabels(
            session_id=request.session.session_id,
            agent_id=request.session.agent_id,
            parent_session_id=request.session.parent_session_id,
            path=request.path,
            model=request.model,
            served_model=reply.model,
            stop_reason=reply.stop_reason,
        )._asdict()
        size = sum(map(len, filter(None, texts.values())))
        if size < _SHORT_LABELS:
            label = self._remembered_labels(*texts.values())
        else:
            label = await offload(size, lambda: self._ledger.screen.labels(*texts.values()))
        is_held = request.endpoint.wire.is_held(request.parts.settings)
        return {column: label[text] for column, text in texts.items()} | {
            "workspace": request.principal.workspace,
            "id": request.id,
            "user_name": request.principal.user,
            "client": request.client,
            "trace_id": request.trace_id,
            "wire": request.endpoint.wire.name,
            "provider": relayed.provider,
            "streamed": request.streams,
            "continued_as": hash_of(request.principal.user, reply.id) if is_held and reply.id else None,
        }

    def _clean(self, error: str, spread: Spread) -> str:
        try:
            scanned = self._ledger.screen.keep(error, spread).value
        except ScanFailed as failure:
            scanned = str(failure)
        return jsondoc.printable(scanned[:ERROR_CHARACTERS])

    async def _keep_request(
        self, scanned: ScannedRequest, outgoing: ProviderRequest | None, row: dict[str, Any]
    ) -> tuple[list[Body], list[Body]]:
        """Fills in the row. Returns the bodies that are likely to be new, and the body of each message."""
        offered = prepared = None
        try:
            offered = await scanned.offered_tools()
            if outgoing and outgoing.translation:
                tools = outgoing.translation.prepared_tools
                prepared = await scanned.keep(tools) if tools else None
            elif outgoing:
                prepared = offered
            columns, bodies, messages = scanned.stored(self._cap())
        except ScanFailed:
            columns, bodies, messages = {"request_missing": Missing.SCAN_FAILED}, [], []
        row |= {"system_digest": None} | columns
        row |= {"offered_digest": offered and offered.digest, "prepared_digest": prepared and prepared.digest}
        if outgoing:
            is_same = outgoing.translation is None and not outgoing.is_rewritten
            row["prepared_sha256"] = scanned.raw.sha256 if is_same else hashlib.sha256(outgoing.body).digest()
        return list({body.digest: body for body in (*bodies, offered, prepared) if body}.values()), messages

    def _keep_response(
        self, response: Response, row: dict[str, Any], spread: Spread
    ) -> tuple[list[Body], list[Finding]]:
        row |= {"response_bytes": response.size, "response_sha256": response.sha256}
        try:
            document, body, findings = self._ledger.screen.keep(response.document, spread)
        except ScanFailed as error:
            log.error("a response was refused: %s", error)
            row["response_missing"] = Missing.SCAN_FAILED
            return [], []
        if response_id := string(document, "id", "responseId"):
            row["response_id"] = jsondoc.printable(response_id)
        size = len(body.data) if response.was_assembled else response.size - media_bytes(response.size, body)
        if size > self._cap():
            row["response_missing"], body = Missing.TOO_LARGE, ends_of(body.data)
        row["response_digest"] = body.digest
        return [body], list(findings)

    async def _usage(
        self, request: ModelRequest, outgoing: ProviderRequest, response: Response
    ) -> dict[str, int | None]:
        usage = response.reply.usage
        if usage is None:
            return {}
        model = outgoing.model if outgoing.translation else response.reply.model or outgoing.model
        totals = _tokens_of(usage)
        cost = await self._prices.microdollars(outgoing.provider, outgoing.root, model, usage, request.at)
        for other, used in response.reply.usage_of_others:
            totals = tuple(map(add, totals, _tokens_of(used)))
            more = await self._prices.microdollars(outgoing.provider, outgoing.root, other, used, request.at)
            cost = None if cost is None or more is None else cost + more
        columns = dict(zip(_TOKEN_COLUMNS, totals, strict=True), cost_microdollars=cost)
        # A stream tells its input at the start, and its output only at the end.
        return columns if response.is_whole else columns | dict.fromkeys(_KNOWN_AT_END)


def _purpose(scanned: ScannedRequest, *, has_tools: bool) -> Purpose:
    request = scanned.request
    settings = request.parts.settings
    limits = (*map(settings.get, _TOKEN_LIMITS), member(settings.get("generationConfig"), "maxOutputTokens"))
    if request.endpoint.action is Action.COUNT or 1 in limits:
        return Purpose.PROBE
    is_lone_question = request.session.session_id and not (has_tools or scanned.turn_ends or request.continues)
    return Purpose.SIDE if request.endpoint.action is Action.UTILITY or is_lone_question else Purpose.TURN


def _milliseconds(start: datetime, end: datetime) -> float:
    return max((end - start).total_seconds() * 1000, 0)
