"""OpenTelemetry as a vantage point: `otlp` decodes a request, and the `dialects` find calls and usage in it."""

from toolledger.capture.telemetry.routes import feature

__all__ = ["feature"]
