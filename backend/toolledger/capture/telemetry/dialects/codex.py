"""Codex. Its counts of tokens name no response, so they could not be told from those in its transcripts."""

from toolledger.capture.telemetry.signals import Batch, Dialect, Fact, Signal, input_in
from toolledger.common.sightings import Outcome

_CLIENT = "codex"


def _read(record: Signal, batch: Batch) -> Fact | None:
    if record.name == "codex.user_prompt" and (text := record.text("prompt")) and text != "[REDACTED]":
        return batch.prompt(record, _CLIENT, text)
    if record.name != "codex.tool_result":
        return None
    server = record.text("mcp_server")
    # A command that fails, or is still running, is a success here. The words around its output say more.
    succeeded = Outcome.SUCCEEDED if server else Outcome.UNKNOWN
    return batch.call(
        record,
        record.required_text("tool_name"),
        input_in(record.text("arguments")),
        client=_CLIENT,
        server=server,
        namespace=record.text("tool_namespace"),
        call_id=record.text("call_id"),
        outcome=succeeded if record.is_true("success") else Outcome.FAILED,
        result=record.attributes.get("output"),
        result_is_partial=record.is_true("output_truncated"),
    )


DIALECT = Dialect(lambda signal: signal.scope.startswith("codex") or signal.name.startswith("codex."), _read)
