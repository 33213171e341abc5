"""`/spool`: what a connecting client needs to know, and the reports that waited while the server was away."""

from functools import partial

from toolledger.auth import require
from toolledger.capture.spool.collecting import collect_forever
from toolledger.capture.spool.offering import offer_for
from toolledger.capture.spool.sealed import record_sealed
from toolledger.errors import NotFound
from toolledger.principal import Role
from toolledger.spool.delivery import SPOOL_ROUTE
from toolledger.spool.storage import MAX_SEALED_BYTES
from toolledger.web.exchange import Exchange
from toolledger.web.feature import Feature
from toolledger.web.services import Services, in_background


def feature(services: Services) -> Feature:
    # Not a job: each node has a data directory of its own.
    return Feature(
        raw_handlers={SPOOL_ROUTE: partial(_handle, services)},
        lifespan=lambda: in_background(collect_forever(services)),
    )


async def _handle(services: Services, exchange: Exchange) -> None:
    principal = services.auth.identify(exchange.headers)
    require(principal, Role.CLIENT)
    if exchange.path != SPOOL_ROUTE:
        raise NotFound("no such route")
    if exchange.method == "POST":
        await record_sealed(services, principal, await exchange.body(MAX_SEALED_BYTES, parsed=False))
        await exchange.answer_json(200, {})
    else:
        await exchange.answer_json(200, offer_for(services, principal, exchange))
