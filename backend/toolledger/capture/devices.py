"""`POST /devices`, and the same status in a hook's header: what a machine says of itself."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

import msgspec
from litestar import Response, post

from toolledger.common import clock
from toolledger.common.errors import BadInput, Unavailable
from toolledger.common.principal import Principal
from toolledger.laptop.spool.device import DEVICES_ROUTE
from toolledger.laptop.spool.report import DEVICE_HEADER
from toolledger.record.followers.devices.saving import save_notes, save_waiting_notes
from toolledger.web.device_notes import DeviceNote, DeviceStatus
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request, json_response, read_body
from toolledger.web.services import Services, in_background

SAVE_SECONDS = 1
MAX_STATUS_BYTES = 16 * 1024

_decode = msgspec.json.Decoder(DeviceStatus).decode
_UNREADABLE = (msgspec.DecodeError, UnicodeError, RecursionError)

log = logging.getLogger(__name__)


def feature(services: Services) -> Feature:
    # Saving is no job, which only one node would run: each process has notes of its own.
    return Feature(handlers=[report_status], lifespan=lambda: in_background(_keep_saving(services)))


@post(DEVICES_ROUTE)
async def report_status(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    await record_status(services, client, await read_body(request, MAX_STATUS_BYTES), clock.now())
    return json_response({})


async def record_status(services: Services, principal: Principal, body: bytes, at: datetime) -> None:
    try:
        status = _decode(body)
    except _UNREADABLE as error:
        raise BadInput(f"not a device's status: {error}") from None
    note = DeviceNote(user=principal.user, at=at, machine=status.machine, status=status)
    await save_notes(services, principal.workspace, [note])


def status_in(headers: Mapping[str, str]) -> DeviceStatus | None:
    """One that cannot be read is no reason to refuse a hook."""
    with suppress(*_UNREADABLE):
        return _decode(told) if (told := headers.get(DEVICE_HEADER)) else None
    return None


async def _keep_saving(services: Services) -> None:
    while True:
        await asyncio.sleep(SAVE_SECONDS)
        try:
            await save_waiting_notes(services)
        except Exception as error:
            if not isinstance(error, Unavailable):
                log.error("What devices told of themselves was not saved", exc_info=error)
