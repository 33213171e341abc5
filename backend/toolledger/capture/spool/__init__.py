"""`/spool`: what a connecting client needs to know, and the reports that waited while the server was away."""

from litestar import Response, get, post

from toolledger.capture.spool.collecting import collect_forever
from toolledger.capture.spool.offering import offer_for
from toolledger.capture.spool.sealed import record_sealed
from toolledger.laptop.spool.delivery import SPOOL_ROUTE
from toolledger.laptop.spool.storage import MAX_SEALED_BYTES
from toolledger.web.feature import Feature
from toolledger.web.handlers import InjectedPrincipal, InjectedServices, Request, json_response, read_body
from toolledger.web.services import Services, in_background


def feature(services: Services) -> Feature:
    # Collecting is no job, which only one node would run: each node has a data directory of its own.
    return Feature(
        handlers=[show_offer, record_spooled],
        lifespan=lambda: in_background(collect_forever(services)),
    )


@get(SPOOL_ROUTE)
async def show_offer(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    return json_response(offer_for(services, client, request))


@post(SPOOL_ROUTE)
async def record_spooled(request: Request, services: InjectedServices, client: InjectedPrincipal) -> Response[bytes]:
    await record_sealed(services, client, await read_body(request, MAX_SEALED_BYTES, parsed=False))
    return json_response({})
