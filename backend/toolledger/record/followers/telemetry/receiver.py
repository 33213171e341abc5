"""The OTLP/HTTP receiver that spans go to."""

import asyncio
import logging
import os
import re
from contextlib import suppress
from urllib.parse import unquote

import aiohttp
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from toolledger.common.errors import BadInput, Unavailable
from toolledger.config.telemetry import TelemetrySettings

TIMEOUT_SECONDS = 30
_PROTOBUF = "application/x-protobuf"

log = logging.getLogger(__name__)


class Receiver:
    def __init__(self, settings: TelemetrySettings) -> None:
        self._url = f"{settings.endpoint.rstrip('/').removesuffix('/v1/traces')}/v1/traces"
        self._headers = (_headers_in(settings.headers_env) if settings.headers_env else {}) | {
            "content-type": _PROTOBUF
        }

    async def send(self, session: aiohttp.ClientSession, request: bytes) -> None:
        """Any refusal is worth another try: what OTLP calls final, such as a 401, is the operator's to mend."""
        try:
            async with (
                asyncio.timeout(TIMEOUT_SECONDS),
                session.post(self._url, data=request, headers=self._headers, allow_redirects=False) as response,
            ):
                answer = await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise Unavailable(f"{self._url} does not answer ({type(error).__name__})") from error
        if response.status // 100 != 2:
            raise Unavailable(f"{self._url} answers {response.status}")
        with suppress(DecodeError):
            if (partly := ExportTraceServiceResponse.FromString(answer).partial_success).rejected_spans:
                log.warning("%s dropped %d spans: %s", self._url, partly.rejected_spans, partly.error_message)


def _headers_in(variable: str) -> dict[str, str]:
    """The form is that of OTEL_EXPORTER_OTLP_HEADERS."""
    pairs = [
        re.fullmatch(r"\s*([\w-]+)\s*=([ -~]+)", unquote(pair)) for pair in os.environ.get(variable, "").split(",")
    ]
    if not all(pairs):
        raise BadInput(f"telemetry.headers_env names {variable}; set it to `name=value`, with commas between headers")
    return {pair[1].lower(): pair[2].strip() for pair in pairs if pair}
