"""Opening and recording a report that waited, sealed to this server's key."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Literal

import msgspec
from nacl.exceptions import CryptoError
from nacl.public import PrivateKey, SealedBox

from toolledger.capture import devices, hooks, reports, usage
from toolledger.capture.laptop_rules import decided_alone
from toolledger.common.errors import BadInput, NotFound
from toolledger.common.offload import offload
from toolledger.common.principal import Principal
from toolledger.laptop.spool.device import DEVICES_ROUTE
from toolledger.laptop.usage.reports import USAGE_ROUTE
from toolledger.web.services import Services
from toolledger.wires.mcp.reports import REPORT_ROUTE


class _Envelope(msgspec.Struct):
    route: str
    event: str | None
    at: Annotated[float, msgspec.Meta(ge=0)]
    nonce: Annotated[str, msgspec.Meta(min_length=1)]
    ruling: tuple[Literal["deny", "ask"], str] | None = None


def _key(services: Services) -> PrivateKey:
    return PrivateKey(services.auth.secret("spool"))


def public_key(services: Services) -> str:
    return bytes(_key(services).public_key).hex()


async def record_sealed(services: Services, principal: Principal, sealed: bytes) -> None:
    envelope, body = await offload(len(sealed), partial(_unseal, _key(services), sealed))
    at = datetime.fromtimestamp(min(envelope.at, datetime.now(UTC).timestamp()), UTC)
    if envelope.route.startswith(hooks.PREFIX):
        client = envelope.route.removeprefix(hooks.PREFIX)
        try:
            nonce = envelope.nonce.encode()
            decided = envelope.ruling and decided_alone(services.ledger.chain.rules, *envelope.ruling)
            await hooks.record_hook(
                services, principal, client, body, envelope.event, at, nonce=nonce, late=True, decided=decided
            )
        except NotFound as error:  # a 404 would tell the sender that this is another server, and to keep the report
            raise BadInput(str(error)) from None
    elif envelope.route == REPORT_ROUTE:
        await reports.record_report(services, principal, body, at, late=True)
    elif envelope.route == USAGE_ROUTE:
        await usage.record_usage(services, principal, body)
    elif envelope.route == DEVICES_ROUTE:
        await devices.record_status(services, principal, body, at)
    else:
        raise BadInput("the report is for a route that takes none")


def _unseal(key: PrivateKey, sealed: bytes) -> tuple[_Envelope, bytes]:
    try:
        head, _, body = SealedBox(key).decrypt(sealed).partition(b"\n")
        return msgspec.json.decode(head, type=_Envelope), body
    except (CryptoError, msgspec.DecodeError, UnicodeError, RecursionError):
        raise BadInput("the report is damaged, or was sealed for another server") from None
