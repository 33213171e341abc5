"""One attempt to hand a message to a destination. Its address is in no answer, log line or error."""

import asyncio
import binascii
import os
import re
from base64 import b64decode
from datetime import UTC, datetime
from http import HTTPStatus
from typing import NamedTuple

import aiohttp
from standardwebhooks import Webhook
from yarl import URL

from toolledger.common.errors import BadInput
from toolledger.config.alerts import AlertSettings
from toolledger.web.proxies import proxy_for

TIMEOUT_SECONDS = 10
SHORTEST_SECRET_BYTES = 16

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_FAULTS = (
    (TimeoutError, f"No answer within {TIMEOUT_SECONDS} s"),
    (aiohttp.ClientSSLError, "The TLS handshake failed"),
    (aiohttp.ClientConnectorDNSError, "The host's name is not known"),
    (aiohttp.ClientConnectorError, "No connection could be made"),
    (aiohttp.ClientError, "The connection broke off"),
)


class Answer(NamedTuple):
    is_accepted: bool
    words: str
    retry_after_seconds: int = 0


class Receiver:
    """Raises BadInput if the environment lacks what the settings name."""

    def __init__(self, settings: AlertSettings) -> None:
        self._url = _url_in(settings.url_env)
        self._signer = Webhook(_secret_in(settings.secret_env)) if settings.secret_env else None

    async def send(self, session: aiohttp.ClientSession, id: str, body: bytes) -> Answer:
        """A redirect is not followed, as only the operator says where alerts go."""
        headers, proxy = self._headers(id, body), proxy_for(str(self._url))
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                session.post(self._url, data=body, headers=headers, proxy=proxy, allow_redirects=False) as response,
            ):
                status, wait = response.status, response.headers.get("retry-after", "")
        except (aiohttp.ClientError, TimeoutError) as error:
            return Answer(False, next(words for fault, words in _FAULTS if isinstance(error, fault)))
        seconds = int(wait) if re.fullmatch("[0-9]{1,9}", wait) else 0
        return Answer(status // 100 == 2, f"{status} {_PHRASES.get(status, '')}".strip(), seconds)

    def _headers(self, id: str, body: bytes) -> dict[str, str]:
        now = datetime.now(UTC)
        headers = {"content-type": "application/json", "user-agent": "toolledger", "webhook-id": id}
        if self._signer:
            headers["webhook-timestamp"] = str(int(now.timestamp()))
            headers["webhook-signature"] = self._signer.sign(id, now, body)
        return headers


def _url_in(variable: str) -> URL:
    try:
        url = URL(os.environ.get(variable, "").strip())
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise BadInput(f"alerts.url_env names {variable}; set it to the receiver's http:// or https:// address")
    return url


def _secret_in(variable: str) -> bytes:
    encoded = os.environ.get(variable, "").strip().removeprefix("whsec_").rstrip("=")
    try:
        secret = b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except (binascii.Error, ValueError):
        secret = b""
    if len(secret) < SHORTEST_SECRET_BYTES:
        raise BadInput(
            f"alerts.secret_env names {variable}; set it to `whsec_` and at least {SHORTEST_SECRET_BYTES} bytes in "
            "base64, as from: echo whsec_$(openssl rand -base64 32)"
        )
    return secret
