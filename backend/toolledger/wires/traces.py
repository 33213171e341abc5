"""W3C trace context."""

import re

_TRACEPARENT = re.compile(r"(?!ff)[0-9a-f]{2}-(?!0{32})([0-9a-f]{32})-(?!0{16})([0-9a-f]{16})-[0-9a-f]{2}(?:-|$)")


def trace_and_span_of(traceparent: str | None) -> tuple[str | None, str | None]:
    valid = _TRACEPARENT.match(traceparent or "")
    return (valid[1], valid[2]) if valid else (None, None)
