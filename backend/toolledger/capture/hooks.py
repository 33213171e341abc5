"""`POST /hooks/{client}`: a client's hook reports an event, and before a tool runs it waits for the verdict."""

import hashlib
from datetime import UTC, datetime
from functools import partial

from toolledger import jsondoc
from toolledger.auth import require
from toolledger.clients import client_named, read_hook
from toolledger.errors import ToolledgerError, WrongMethod
from toolledger.ledger import Report
from toolledger.principal import Principal, Role
from toolledger.sightings import HookEvent, Kind, Verdict
from toolledger.spool.report import DELIVERY_HEADER, EVENT_HEADER
from toolledger.web.exchange import Exchange
from toolledger.web.feature import Feature
from toolledger.web.services import Services

PREFIX = "/hooks/"


def feature(services: Services) -> Feature:
    return Feature(raw_handlers={PREFIX: partial(_handle, services)})


async def _handle(services: Services, exchange: Exchange) -> None:
    principal = services.auth.identify(exchange.headers)
    require(principal, Role.CLIENT)
    if exchange.method != "POST":
        raise WrongMethod("hooks are sent with POST")
    client, event_header = exchange.path.removeprefix(PREFIX), exchange.headers.get(EVENT_HEADER)
    payload, nonce = await exchange.body(), exchange.headers.get(DELIVERY_HEADER, "").encode()
    verdict = await record_hook(services, principal, client, payload, event_header, datetime.now(UTC), nonce=nonce)
    await exchange.answer_json(200, verdict)


async def record_hook(
    services: Services,
    principal: Principal,
    client: str,
    payload: bytes,
    event_header: str | None,
    at: datetime,
    *,
    nonce: bytes = b"",
    late: bool = False,
) -> jsondoc.Json:
    """Record one hook payload, and return the answer: a deny or `{}`. An allow would skip the user's own prompt.

    A `nonce` tells a repeated delivery from a new event with the same bytes. A `late` call has long since run.
    """
    ledger, deny = services.ledger, client_named(client).deny

    def read() -> HookEvent:
        delivery = nonce or hashlib.sha256(payload).digest()
        value, servers = jsondoc.loads(payload), services.server_names
        event = read_hook(client, value, event_header=event_header, at=at, delivery=delivery, servers=servers)
        event.delivery = nonce or event.delivery
        return event

    event = await ledger.compute(len(payload), read)
    answer = {}
    if (start := event.sighting) and start.kind is Kind.START:
        start.decision = await ledger.judge(principal, start, size=len(payload), late=late)
        if start.decision.verdict is Verdict.DENY:
            answer = deny(start.decision.reason or "denied")
    try:
        await ledger.record(principal, Report(events=[event]), size=len(payload), persistent=bool(answer))
    except ToolledgerError:
        if not answer:  # clients run the tool on any error status, so a deny goes out even unrecorded
            raise
    return answer
