"""`POST /otlp/v1/traces` and `/otlp/v1/logs`: OTLP over HTTP. All is scanned and committed before the answer."""

from functools import partial
from itertools import islice

from litestar import Response, post

from toolledger.capture.decoding import decompressed_body
from toolledger.capture.telemetry import otlp
from toolledger.capture.telemetry.dialects import Reading, read_batch
from toolledger.capture.telemetry.signals import Batch
from toolledger.capture.usage import record_reports
from toolledger.common import clock
from toolledger.common.errors import BadInput
from toolledger.common.offload import offload
from toolledger.common.principal import Principal
from toolledger.common.sightings import HookEvent
from toolledger.laptop.transcripts.entries import MAX_BATCH_ENTRIES
from toolledger.laptop.usage.reports import UsageReport
from toolledger.record.ledger import Report
from toolledger.record.ledger.already_reported import without_repeats
from toolledger.web.exchange import EXCHANGE
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request, read_body
from toolledger.web.services import Services

PREFIX = "/otlp/v1/"


def feature(_: Services) -> Feature:
    return Feature(handlers=[export_traces, export_logs, export_metrics])


@post(PREFIX + "traces")
async def export_traces(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    return await _export("traces", request, services, client)


@post(PREFIX + "logs")
async def export_logs(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    return await _export("logs", request, services, client)


@post(PREFIX + "metrics")
async def export_metrics(request: Request, client: InjectedPrincipal) -> Response[bytes]:
    """They are dropped. An SDK sends them to the same address unless told not to, and would log each refusal."""
    media_type = _media_type(request)
    await read_body(request, parsed=False)
    return Response(otlp.answer_to("logs", media_type, 0, ""), status_code=200, media_type=media_type)


async def _export(export: otlp.Export, request: Request, services: Services, principal: Principal) -> Response[bytes]:
    services.ledger.require_available()
    media_type = _media_type(request)
    body = await decompressed_body(request.state[EXCHANGE], await read_body(request, parsed=media_type == otlp.JSON))
    facts, rejections = await offload(len(body), partial(_read, services, export, media_type, body))
    events = [fact for fact in facts if isinstance(fact, HookEvent)]
    waiting = iter(await without_repeats(services.database, services.ledger.screen, principal, events))
    while part := list(islice(waiting, MAX_BATCH_ENTRIES)):
        await services.ledger.record(principal, Report(events=part), size=len(body) * len(part) // len(events))
    if reports := [fact for fact in facts if isinstance(fact, UsageReport)]:
        await record_reports(services, principal, reports)
    answer = otlp.answer_to(export, media_type, len(rejections), rejections[0] if rejections else "")
    return Response(answer, status_code=200, media_type=media_type)


def _media_type(request: Request) -> str:
    media_type = request.content_type[0]
    if media_type not in (otlp.PROTOBUF, otlp.JSON):
        raise BadInput(f"content-type must be {otlp.PROTOBUF} or {otlp.JSON}")
    return media_type


def _read(services: Services, export: otlp.Export, media_type: str, body: bytes) -> Reading:
    return read_batch(Batch(otlp.signals_in(export, media_type, body), clock.now(), services.server_names))
