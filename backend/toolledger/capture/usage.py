"""`POST /usage`: what model requests used, as a client's own records tell it. One report a line."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from operator import attrgetter
from uuid import UUID

import msgspec
from litestar import Response, post
from msgspec.structs import astuple

from toolledger.capture.prices import list_price
from toolledger.common import clock
from toolledger.common.errors import NotFound, TooLarge
from toolledger.common.ids import conversation_id
from toolledger.common.offload import offload
from toolledger.common.places import Place
from toolledger.common.principal import Principal
from toolledger.laptop.transcripts.entries import MAX_BATCH_ENTRIES, ImportReceipt
from toolledger.laptop.usage.reports import USAGE_ROUTE, RequestUsage, UsageReport
from toolledger.record.ledger.labels import labelled
from toolledger.record.ledger.revision import revision_of
from toolledger.record.ledger.usage import Source, UsageRecord, keep_usage, milliseconds_of, moment_of, usage_key
from toolledger.rules.clients import client_named
from toolledger.rules.clients.places import place_in
from toolledger.web.device_notes import DeviceNote
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request, json_response, read_body
from toolledger.web.services import Services

MAX_USAGE_BYTES = 2 * 1024 * 1024

_tokens_of = attrgetter("input", "output", "cache_read", "cache_write")
_decode = msgspec.json.Decoder(UsageReport).decode


def feature(_: Services) -> Feature:
    return Feature(handlers=[report_usage])


@post(USAGE_ROUTE)
async def report_usage(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    services.ledger.require_available()
    return json_response(await record_usage(services, client, await read_body(request, MAX_USAGE_BYTES)))


async def record_usage(services: Services, principal: Principal, body: bytes) -> ImportReceipt:
    reports, refused = await offload(len(body), partial(_read, body))
    return ImportReceipt(0, refused, new_requests=await record_reports(services, principal, reports))


async def record_reports(services: Services, principal: Principal, reports: Sequence[UsageReport]) -> int:
    """Returns how many of their requests are new."""
    names: set[str | None] = {one.model for report in reports for one in report.requests}
    names.update(*((report.client, report.session_id) for report in reports))
    placed = [(report, place) for report in reports if report.requests and (place := place_in(report.place))]
    names.update(*(astuple(place) for _, place in placed))
    label = await offload(sum(map(len, filter(None, names))), lambda: services.ledger.screen.labels(*names))
    now = milliseconds_of(clock.now())

    def record_of(report: UsageReport, request: RequestUsage) -> UsageRecord:
        at = min(request.at, now)
        client, session_id = label[report.client] or "", label[report.session_id] or ""
        source = Source(client, session_id, label[request.model], request.is_response_id)
        key = usage_key(principal.workspace, principal.user, request.id)
        return UsageRecord(key, at, source, *_measured(request, at), min(report.session_until, now))

    def first_report(report: UsageReport, place: Place) -> tuple[UUID, datetime, Place]:
        at = moment_of(min(now, *(request.at for request in report.requests)))
        return conversation_id(principal.user, label[report.session_id] or ""), at, labelled(place, label)

    records = await asyncio.to_thread(list, (record_of(one, request) for one in reports for request in one.requests))
    async with revision_of(services.database, principal.workspace, principal.user) as revision:
        new_requests = await keep_usage(revision, records)
        await revision.note_places([first_report(report, place) for report, place in placed])
    for report, place in placed:
        if report.client_version and place.machine:
            at = moment_of(min(now, max(request.at for request in report.requests)))
            note = DeviceNote(
                user=principal.user,
                at=at,
                machine=place.machine,
                client=report.client,
                client_version=report.client_version,
            )
            services.device_notes.add(principal, note)
    return new_requests


def _read(body: bytes) -> tuple[list[UsageReport], list[tuple[int, str]]]:
    lines = body.rstrip().split(b"\n", MAX_BATCH_ENTRIES)
    if len(lines) > MAX_BATCH_ENTRIES or len(body) > MAX_USAGE_BYTES:
        raise TooLarge(f"a batch holds at most {MAX_BATCH_ENTRIES} reports and {MAX_USAGE_BYTES >> 20} MiB")
    reports, refused = [], []
    for place, line in enumerate(lines):
        try:
            client_named((report := _decode(line)).client)
            reports.append(report)
        except (msgspec.DecodeError, UnicodeError, RecursionError, NotFound) as error:
            refused.append((place, f"not a report of usage: {error}"))
    return reports, refused


def _measured(request: RequestUsage, at_ms: int) -> tuple[tuple[int | None, ...], int | None]:
    """Its tokens and its cost. Where our list has no price, the client's own list may."""
    if request.usage is None:
        return (None,) * 4, None
    at, used = moment_of(at_ms), [(request.model, request.usage), *request.usage_of_others]
    costs = [list_price(request.provider, None, model, usage, at) for model, usage in used]
    tokens = tuple(map(sum, zip(*(_tokens_of(usage) for _, usage in used), strict=True)))
    return tokens, request.stated_microdollars if None in costs else sum(filter(None, costs))
