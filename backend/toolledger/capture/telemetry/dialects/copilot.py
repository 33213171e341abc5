"""Copilot CLI follows the GenAI conventions, and adds the name of an MCP tool's server."""

from toolledger.capture.telemetry.dialects import gen_ai
from toolledger.capture.telemetry.signals import Batch, Dialect, Fact, Signal

_CLIENT = "copilot"


def _read(span: Signal, batch: Batch) -> Fact | None:
    return gen_ai.read(span, batch, _CLIENT, span.text("github.copilot.tool.parameters.mcp_server_name"))


DIALECT = Dialect(lambda signal: signal.scope == "github.copilot" and not signal.is_log_record, _read)
