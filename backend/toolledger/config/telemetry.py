"""Where calls are exported as OpenTelemetry spans. Nowhere, by default."""

from typing import Annotated

from msgspec import Meta

from toolledger.common.settings import Section


class TelemetrySettings(Section):
    endpoint: Annotated[str, Meta(pattern=r"^https?://[^/?#@\s]+[^?#\s]*$")]
    """The root of an OTLP/HTTP receiver, to which /v1/traces is appended."""
    headers_env: str | None = None
    content: bool = False
    settle_seconds: Annotated[float, Meta(ge=0, le=86400)] = 30
    """How long a call has to stay unchanged, so that its span has what every vantage point saw."""
