"""What each kind of sender means by its spans and log records. A new dialect is one file and one line in DIALECTS."""

from typing import NamedTuple

from toolledger.capture.telemetry.dialects import claude_code, codex, copilot, gemini_cli, gen_ai, open_inference
from toolledger.capture.telemetry.signals import Batch, Dialect, Fact
from toolledger.common.errors import BadInput

DIALECTS = (
    # A Collector may hand our exported calls back to us.
    Dialect(lambda signal: "toolledger.call.id" in signal.attributes, lambda signal, batch: None),
    claude_code.DIALECT,
    codex.DIALECT,
    gemini_cli.DIALECT,
    copilot.DIALECT,
    open_inference.DIALECT,
    gen_ai.DIALECT,
)


class Reading(NamedTuple):
    facts: list[Fact]
    rejections: list[str]


def read_batch(batch: Batch) -> Reading:
    reading = Reading([], [])
    for number, signal in enumerate(batch.signals, 1):
        dialect = next((dialect for dialect in DIALECTS if dialect.recognises(signal)), None)
        try:
            if dialect and (fact := dialect.read(signal, batch)):
                reading.facts.append(fact)
        except BadInput as error:
            reading.rejections.append(f"{'log record' if signal.is_log_record else 'span'} {number}: {error}")
    return reading
