"""OpenInference, the usual instrumentation of the OpenAI Agents SDK and of LangChain."""

import re
from collections.abc import Iterator
from itertools import islice

from toolledger.capture.telemetry.signals import Batch, Dialect, Fact, Input, Signal, input_in, usage_of
from toolledger.common.jsondoc import Json
from toolledger.common.jsonfields import array, member, member_at, parsed, string, string_at
from toolledger.common.sightings import Channel, HookEvent, Outcome
from toolledger.laptop.usage.reports import UsageReport

_KIND = "openinference.span.kind"
_HIDDEN = "__REDACTED__"
_REQUESTED_ID = re.compile(r"(llm\.output_messages\.\d+\.message\.tool_calls\.\d+\.tool_call\.)id")
_SEARCHED_SPANS = 64


def _read(span: Signal, batch: Batch) -> Fact | None:
    kind = span.text(_KIND)
    return _call(span, batch) if kind == "TOOL" else _usage(span, batch) if kind == "LLM" else None


def _sent(span: Signal, key: str) -> Json:
    value = span.attributes.get(key)
    return None if value == _HIDDEN else value


def _call(span: Signal, batch: Batch) -> HookEvent:
    name, input = span.text("tool.name") or span.name, input_in(_sent(span, "input.value"))
    call_id, result, failure = span.text("tool.id", "tool_call.id"), _sent(span, "output.value"), span.failure
    if member(message := parsed(result), "type") == "tool" and "content" in (member(message, "data") or ()):
        message = message["data"]  # LangChain wraps a result in a message
        call_id, result = call_id or string(message, "tool_call_id"), member(message, "content")
        failure = "" if failure is None and member(message, "status") == "error" else failure
    if not isinstance(input.value, dict) and not input.is_partial:
        call_id, input = _as_requested(span, batch, name, input) or (call_id, input)
    # A span without output may also be that of a call that waits for an approval.
    unless_failed = Outcome.SUCCEEDED if "output.value" in span.attributes else None
    return batch.call(
        span,
        name,
        input,
        call_id=call_id,
        outcome=unless_failed if failure is None else Outcome.FAILED,
        result=(failure or None) if result is None else result,
        channel=Channel.OPEN_INFERENCE,
    )


def _as_requested(span: Signal, batch: Batch, name: str, input: Input) -> tuple[str | None, Input] | None:
    """LangChain reports a sole argument without its name. Its parent span, or the model's, has the whole call."""
    for id, requested_name, arguments in _requests_before(span, batch):
        if requested_name == name and isinstance(arguments, dict) and input.value in map(str, arguments.values()):
            return id, Input(arguments, False)
    return None


def _requests_before(span: Signal, batch: Batch) -> Iterator[tuple[str | None, str | None, Json]]:
    for parent in islice(batch.ancestry_of(span), 1, 2):
        for request in array({"calls": parsed(parent.text("input.value"))}, "calls"):
            yield string(request, "id"), string(request, "name"), member(request, "args")
    for earlier in islice(batch.ended_before(span), _SEARCHED_SPANS):
        for found in filter(None, map(_REQUESTED_ID.fullmatch, earlier.attributes)):
            arguments = parsed(earlier.text(f"{found[1]}function.arguments"))
            yield earlier.text(found[0]), earlier.text(f"{found[1]}function.name"), arguments


def _usage(span: Signal, batch: Batch) -> UsageReport | None:
    def tokens(name: str) -> int | None:
        return span.count(f"llm.token_count.{name}")

    if tokens("prompt") is None and tokens("completion") is None:
        return None
    counts = usage_of(
        prompt=tokens("prompt") or 0,
        output=tokens("completion") or 0,
        cache_read=tokens("prompt_details.cache_read") or 0,
        cache_write=tokens("prompt_details.cache_write") or 0,
    )
    response_id, provider = _response_id(parsed(span.text("output.value"))), span.text("llm.provider", "llm.system")
    return batch.usage(span, counts, response_id=response_id, provider=provider, model=span.text("llm.model_name"))


def _response_id(output: Json) -> str | None:
    """In the provider's own response, or in LangChain's account of it."""
    choices = next(iter(array(output, "generations")), None)
    first = choices[0] if isinstance(choices, list) and choices else None
    return string(output, "id") or string_at(member_at(first, "message", "kwargs"), "response_metadata", "id")


DIALECT = Dialect(lambda signal: _KIND in signal.attributes and not signal.is_log_record, _read)
