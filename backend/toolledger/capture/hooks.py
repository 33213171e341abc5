"""`POST /hooks/{client}`: a client's hook reports an event, and before a tool runs it waits for the verdict."""

import hashlib
import os
from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial

from toolledger.auth import require
from toolledger.capture.devices import status_in
from toolledger.capture.laptop_rules import rules_for
from toolledger.common import clock, jsondoc, jsonparts
from toolledger.common.errors import BadInput, ToolledgerError, WrongMethod
from toolledger.common.jsondoc import Json
from toolledger.common.offload import offload
from toolledger.common.places import NOWHERE
from toolledger.common.principal import Principal, Role
from toolledger.common.sightings import Decision, HookEvent, Kind, Sighting, Vantage
from toolledger.laptop.spool.kept_rules import RULES_KEY
from toolledger.laptop.spool.report import DELIVERY_HEADER, EVENT_HEADER, RULES_HEADER
from toolledger.record.ledger import Report
from toolledger.rules.clients import answer_to, can_ask, client_named, hook_sender, read_hook, version_of
from toolledger.web.device_notes import DeviceNote
from toolledger.web.exchange import MAX_BODY_BYTES, Exchange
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
    exchange.awaits_verdict_for(principal)
    payload, nonce = await exchange.body(), exchange.headers.get(DELIVERY_HEADER, "").encode()
    kept = exchange.headers.get(RULES_HEADER)
    # A hook command that keeps no rules is of an earlier release, and takes a question for no objection.
    relays_ask = bool(kept or not nonce)
    verdict = await record_hook(
        services,
        principal,
        client,
        payload,
        event_header,
        clock.now(),
        nonce=nonce,
        relays_ask=relays_ask,
        headers=exchange.headers,
    )
    if (
        kept
        and (rules := rules_for(services.ledger.chain.rules, principal.workspace, principal.user))["edition"] != kept
    ):
        verdict = verdict | {RULES_KEY: rules}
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
    relays_ask: bool = False,
    decided: Decision | None = None,
    headers: Mapping[str, str] = {},
) -> Json:
    """Record one hook payload, and return the answer: a deny, a question for the user, or `{}`.

    A `nonce` tells a repeated delivery from a new event with the same bytes. A `late` call has long since run,
    unless the hook command `decided` on it by itself.
    """
    ledger = services.ledger
    client_named(client)
    has_prompt, version = False, None

    def event_in(value: Json) -> HookEvent:
        nonlocal has_prompt, version
        sender = hook_sender(client, value)
        own_nonce = b"" if client_named(sender).may_repeat(value) else nonce
        delivery, servers = own_nonce or hashlib.sha256(payload).digest(), services.server_names
        has_prompt, version = relays_ask and can_ask(sender, value), version_of(sender, headers, value)
        event = read_hook(sender, value, event_header=event_header, at=at, delivery=delivery, servers=servers)
        event.delivery = delivery if nonce else event.delivery
        return event

    event, proposed = await offload(len(payload), partial(_read, payload, nonce, event_in))
    answer: Json = {}
    if (start := event.sighting) and proposed and start.kind is Kind.START:
        start.decision = decided or await ledger.judge(
            principal, proposed, size=len(payload), late=late, can_ask=has_prompt
        )
        answer = {} if late else answer_to(event.client, start.decision)
    try:
        await ledger.record(principal, Report(events=[event]), size=len(payload), persistent=bool(answer))
    except ToolledgerError:
        if not answer:  # clients run the tool on any error status, so a deny goes out even unrecorded
            raise
    services.device_notes.add(principal, _device_note(principal.user, event, version, headers))
    return answer


def _device_note(user: str, event: HookEvent, version: str | None, headers: Mapping[str, str]) -> DeviceNote:
    status = status_in(headers)
    return DeviceNote(
        user=user,
        at=event.at,
        machine=status.machine if status else (event.place or NOWHERE).machine,
        client=event.client,
        vantage=Vantage.HOOK,
        client_version=version,
        status=status,
        session_id=event.session_id,
    )


def _read(payload: bytes, nonce: bytes, event_in: Callable[[Json], HookEvent]) -> tuple[HookEvent, Sighting | None]:
    """The event to record and the sighting to judge. They differ where a part of the payload is past a limit."""
    marker = jsonparts.marker_of(nonce or os.urandom(16))
    try:
        value, is_cut = jsondoc.loads(payload), marker.rstrip().encode() in payload  # by the hook command
    except jsondoc.PastLimit:
        value, is_cut = jsondoc.loads(jsonparts.within_limits(payload, marker, MAX_BODY_BYTES)), True
    except BadInput:  # the call will run all the same, so it needs its row and its verdict
        value, is_cut = jsondoc.loads_mended(payload), False
    event = event_in(value)
    if not is_cut:
        return event, event.sighting
    whole, event = event.sighting, event_in(jsonparts.without_stand_ins(value, marker))
    if whole and (kept := event.sighting):
        kept.cut_parts += ("input",) if kept.tool.input != whole.tool.input else ()
        kept.cut_parts += ("result",) if kept.result != whole.result else ()
        whole.cut_parts = kept.cut_parts
    return event, whole
