"""Emptying the spools on this machine, as no further hook may come to bring them."""

import asyncio
import logging
import math
from collections.abc import MutableMapping
from contextlib import suppress

from cachetools import TTLCache

from toolledger.auth import require
from toolledger.capture.devices import record_status
from toolledger.capture.spool.sealed import public_key, record_sealed
from toolledger.common import clock
from toolledger.common.errors import BadInput, Forbidden, TooLarge, Unauthenticated, Unavailable
from toolledger.common.principal import Role
from toolledger.laptop.spool import Connection, Spool
from toolledger.laptop.spool.device import device_status
from toolledger.laptop.spool.offer import REGISTER_DIRECTORY
from toolledger.web.services import Services

COLLECT_SECONDS = 2
RETRY_FAULTY_SECONDS = 300

log = logging.getLogger(__name__)


async def collect_forever(services: Services) -> None:
    faulty: TTLCache[str, bool] = TTLCache(math.inf, RETRY_FAULTY_SECONDS)
    while True:
        await collect(services, faulty)
        await asyncio.sleep(COLLECT_SECONDS)


async def collect(services: Services, faulty: MutableMapping[str, bool]) -> None:
    for link in (services.data_dir / REGISTER_DIRECTORY).glob("*"):
        connection = Connection.load(str(link))
        if connection and connection.public_key == public_key(services):
            with suppress(Unauthenticated, Forbidden, Unavailable, OSError):
                await _collect(services, connection, faulty)


async def _collect(services: Services, connection: Connection, faulty: MutableMapping[str, bool]) -> None:
    principal, spool = services.auth.claims(connection.token).principal, Spool(connection.spool)
    require(principal, Role.CLIENT)
    if (claim := await asyncio.to_thread(spool.claim)) is None:
        return
    with claim:
        names = [name for name in await asyncio.to_thread(spool.waiting) if name not in faulty]
        for name in names:
            try:
                await record_sealed(services, principal, await asyncio.to_thread(spool.read, name))
            except (BadInput, TooLarge):
                await asyncio.to_thread(spool.remove, name, lost=True)
            except (Unavailable, OSError):
                raise
            except Exception as error:
                faulty[name] = True
                log.error("A spooled report could not be recorded, and stays in the spool", exc_info=error)
            else:
                await asyncio.to_thread(spool.remove, name)
    if names:
        status = await asyncio.to_thread(device_status, connection)
        await record_status(services, principal, status.encode(), clock.now())
